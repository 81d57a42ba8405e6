"""`retone lsp`, in a process of its own, with a real client."""

import asyncio
import sys
import threading

import pytest
import pytest_lsp
from lsprotocol import types
from waiting import PATIENCE

from retone.pauses import pause
from retone.server.lsp import Server

URI = "file:///notes.md"


async def published(client):
    await asyncio.wait_for(client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS), PATIENCE)
    return client.diagnostics[URI]


def span(where):
    return where.start.line, where.start.character, where.end.line, where.end.character


@pytest.mark.asyncio
async def test_a_finding_is_placed_after_an_emoji_fixed_and_cleared(tiny_style, tiny_config, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = ["--style", tiny_style, "--config", tiny_config, "--to", "positive"]
    client = await pytest_lsp.ClientServerConfig([sys.executable, "-m", "retone", "lsp", *flags]).start()
    try:
        await client.initialize_session(types.InitializeParams(pytest_lsp.client_capabilities("visual-studio-code")))
        text = "`awful`\r\n\r\nWe paid by card 😀. The soup was **awful**.\r\n"
        client.text_document_did_open(types.DidOpenTextDocumentParams(types.TextDocumentItem(URI, "markdown", 1, text)))
        (found,) = await published(client)
        assert (span(found.range), "is not positive" in found.message) == ((2, 20, 2, 43), True)

        asked = types.CodeActionParams(types.TextDocumentIdentifier(URI), found.range, types.CodeActionContext([found]))
        (action,) = await client.text_document_code_action_async(asked)
        units = text.splitlines()[2].encode("utf-16-le")
        for edit in reversed(action.edit.changes[URI]):
            _, start, _, end = span(edit.range)
            units = units[: 2 * start] + edit.new_text.encode("utf-16-le") + units[2 * end :]
        mended = units.decode("utf-16-le")
        assert mended.replace("**", "") == f"We paid by card 😀. {action.title.removeprefix('Rewrite: ')}"

        for version, new in enumerate(["The bed was bad.", mended], start=2):
            change = [types.TextDocumentContentChangeWholeDocument(new)]
            client.text_document_did_change(
                types.DidChangeTextDocumentParams(types.VersionedTextDocumentIdentifier(version, URI), change)
            )
        assert not await published(client)  # and the text between was never reported
    finally:
        await asyncio.wait_for(client.shutdown_session(), PATIENCE)
        await client.stop()


@pytest.mark.asyncio
async def test_work_that_is_no_longer_awaited_stops_at_its_next_pause():
    server, begun, cancelled, finished = Server(None, None), threading.Event(), threading.Event(), []

    def work():
        begun.set()
        cancelled.wait(PATIENCE)
        pause()
        finished.append("stale")

    task = asyncio.ensure_future(server._in_thread(work))
    await asyncio.to_thread(begun.wait, PATIENCE)
    task.cancel()
    await asyncio.wait([task])
    cancelled.set()
    await server._in_thread(lambda: finished.append("fresh"))
    assert finished == ["fresh"]

"""A language server: findings as diagnostics, and the rewrite as a quick fix."""

from __future__ import annotations

import asyncio
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import TypeVar

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from retone.errors import RetoneError
from retone.files.documents.markup import Markup
from retone.files.documents.paragraphs import Place
from retone.linting.linter import Finding, Linter
from retone.linting.project import Project
from retone.linting.reading import COMMIT, document_of, kind_of, wanted_paragraphs
from retone.server.scheduler import Scheduler

T = TypeVar("T")

_IDLE_SECONDS = 0.25  # with no typing, after which a text is checked
_PARAGRAPHS_AT_ONCE = 8  # these are cached together, so typing loses no more work than that
_SECONDS_BETWEEN_REPORTS = 1.5  # while a long text is read for the first time
_KINDS = {"markdown": "markdown", "html": "html", "gitcommit": COMMIT, "git-commit": COMMIT}  # by an editor's names


class Server(LanguageServer):
    def __init__(self, linter: Linter, project: Project) -> None:
        super().__init__("retone", metadata.version("retone"), types.TextDocumentSyncKind.Full)
        self._linter, self._project = linter, project
        self.scheduler = Scheduler(capacity=sys.maxsize)
        self.scheduler.start()
        self._checking: dict[str, asyncio.Task[None]] = {}
        self._found: dict[str, tuple[Markup, list[Finding]]] = {}  # for the text as it now is
        self._complained: set[str] = set()

        @self.feature(types.TEXT_DOCUMENT_DID_OPEN)
        @self.feature(types.TEXT_DOCUMENT_DID_CHANGE)
        def changed(params: types.DidOpenTextDocumentParams | types.DidChangeTextDocumentParams) -> None:
            self._forget(uri := params.text_document.uri)
            self._checking[uri] = asyncio.ensure_future(self._check(uri))

        @self.feature(types.TEXT_DOCUMENT_DID_CLOSE)
        def closed(params: types.DidCloseTextDocumentParams) -> None:
            self._forget(uri := params.text_document.uri)
            self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))

        @self.feature(types.TEXT_DOCUMENT_CODE_ACTION, types.CodeActionOptions([types.CodeActionKind.QuickFix]))
        async def fixes(params: types.CodeActionParams) -> list[types.CodeAction]:
            return await self._fixes(params.text_document.uri, params.range)

    def _forget(self, uri: str) -> None:
        self._found.pop(uri, None)
        if task := self._checking.pop(uri, None):
            task.cancel()

    async def _check(self, uri: str) -> None:
        await asyncio.sleep(_IDLE_SECONDS)
        text, path = self.workspace.get_text_document(uri), Path(to_fs_path(uri) or uri)
        kind, data = _KINDS.get(text.language_id or "", kind_of(path)), text.source.encode("utf-8", "replace")
        if self._project.excludes(path):
            return
        try:
            document = await self._in_thread(lambda: document_of(data, path, kind, "utf-8"))
            assert isinstance(document, Markup)  # a client sends only text
            numbers, findings, reported = wanted_paragraphs(document), list[Finding](), time.monotonic()
            for start in range(0, len(numbers), _PARAGRAPHS_AT_ONCE):
                some = numbers[start : start + _PARAGRAPHS_AT_ONCE]
                findings += await self._in_thread(partial(self._linter.findings, document, some))
                if time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
                    self._report(uri, text.version, document, findings)
                    reported = time.monotonic()
            self._report(uri, text.version, document, findings)
        except RetoneError as error:
            self._complain(str(error))

    def _report(self, uri: str, version: int | None, document: Markup, findings: list[Finding]) -> None:
        self._found[uri] = document, findings
        diagnostics = [self._diagnostic(document, finding) for finding in findings]
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics, version))

    async def _fixes(self, uri: str, asked: types.Range) -> list[types.CodeAction]:
        def is_asked(finding: Finding) -> bool:
            own = self._range(document, finding.place)
            return own.start <= asked.end and asked.start <= own.end

        if uri not in self._found:
            return []
        document, findings = self._found[uri]
        numbers = sorted({finding.paragraph for finding in findings if is_asked(finding)})
        try:
            fixes = (
                await self._in_thread(partial(self._linter.findings, document, numbers, fix=True)) if numbers else []
            )
        except RetoneError as error:
            self._complain(str(error))
            return []
        is_current = uri in self._found and self._found[uri][0] is document
        return [self._action(uri, document, fix) for fix in fixes if is_current and fix.edits and is_asked(fix)]

    def _action(self, uri: str, document: Markup, fix: Finding) -> types.CodeAction:
        splices = document.splices_for(document.paragraphs[fix.paragraph], fix.edits) or ()
        edits = [types.TextEdit(self._range(document, document.file.place(s.start, s.end)), s.new) for s in splices]
        return types.CodeAction(
            f"Rewrite: {' '.join((fix.sentence.suggestion or '').split())}",
            types.CodeActionKind.QuickFix,
            [self._diagnostic(document, fix)],
            edit=types.WorkspaceEdit({uri: edits}),
        )

    def _diagnostic(self, document: Markup, finding: Finding) -> types.Diagnostic:
        where = self._range(document, finding.place)
        return types.Diagnostic(where, finding.sentence.reason, types.DiagnosticSeverity.Warning, source="retone")

    def _range(self, document: Markup, place: Place) -> types.Range:
        """A client counts from 0, and in its own units, of which an emoji usually takes two."""

        def position(line: int, column: int) -> types.Position:
            before = document.file.text[(start := document.file.starts[line - 1]) : start + column - 1]
            return types.Position(line - 1, self.workspace.position_codec.client_num_units(before))

        return types.Range(position(place.line, place.column), position(place.end_line, place.end_column))

    async def _in_thread(self, work: Callable[[], T]) -> T:
        """Cancelling the caller stops the work at its next pause."""
        (result,) = await asyncio.wrap_future(self.scheduler.call(work))
        return result

    def _complain(self, message: str) -> None:
        """Once, and not at every keystroke."""
        if message not in self._complained:
            self._complained.add(message)
            self.window_show_message(types.ShowMessageParams(types.MessageType.Error, f"retone: {message}"))

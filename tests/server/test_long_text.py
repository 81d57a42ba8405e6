"""While the longest text is first read, others are served, and the work stops with its client. Passes are counted."""

import json
import random
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
import tiny
from server.hosting import hosted
from waiting import PATIENCE, wait_until

from retone import Style
from retone.models.editor import Editor
from retone.models.editor_lines import ANSWERS
from retone.models.engines import load_engine
from retone.models.language_model import LanguageModel, Line
from retone.models.meter import METER
from retone.models.runtime import Runtime
from retone.pauses import at_each_pause
from retone.server.limits import Limits
from retone.server.styles import ServedStyle

SHORT = {"texts": ["The soup was cold."], "to": "positive"}
SPARE_PASSES = 3  # that the long text may take before it gives way, of the hundreds that reading it takes


class Turnstile:
    """Counts the passes through any model, and holds each one that is past `allowed`."""

    def __init__(self, monkeypatch):
        self.passes, self.allowed, self.held, count = 0, float("inf"), threading.Event(), METER.count

        def counted(calls):
            self.passes += 1
            if self.passes > self.allowed:
                self.held.set()
                wait_until(lambda: self.passes <= self.allowed)
            return count(calls)

        monkeypatch.setattr(METER, "count", counted)


@pytest.fixture(params=["editor", "classifier"])
def style(request, monkeypatch, tiny_llama, tiny_style, tiny_config):
    if request.param == "classifier":
        return ServedStyle(Style(tiny_style), config=Path(tiny_config), precision="fp32")
    model = LanguageModel(load_engine(tiny_llama, Runtime()), answers=ANSWERS)
    model.room = model.sizes.tree  # the tiny model's own window would not hold a sentence with its context
    monkeypatch.setattr(Editor, "model", model)
    return ServedStyle(Style())


@contextmanager
def reading_the_longest_text(style, turnstile):
    """Yields a client, while the first pass over the text is held. Then the text's client leaves."""
    rng = random.Random(0)
    text = " ".join(f"The {rng.choice(tiny.THINGS)} was cold on day {day}." for day in range(5000))[: Limits.characters]
    body = json.dumps({"texts": [text], "to": "positive"})
    head = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    with hosted({"mood": style}) as url, httpx.Client(base_url=url, timeout=PATIENCE, trust_env=False) as client:
        try:
            turnstile.allowed = turnstile.passes
            with socket.create_connection((client.base_url.host, client.base_url.port)) as connection:
                connection.sendall(f"POST /v1/transfer HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
                assert turnstile.held.wait(PATIENCE)
                yield client
            wait_until(lambda: in_hand(client) == 0)
        finally:
            turnstile.allowed = float("inf")


def in_hand(client):
    return client.get("/healthz").json()["requests"]


def test_a_short_request_waits_for_only_a_few_passes_of_the_longest_text(style, monkeypatch):
    style.retoner.check(*SHORT["texts"], "positive")  # which loads the model
    turnstile = Turnstile(monkeypatch)
    alone = style.retoner.check(*SHORT["texts"], "positive")
    own_passes = turnstile.passes
    with ThreadPoolExecutor(1) as pool, reading_the_longest_text(style, turnstile) as client:
        reply = pool.submit(client.post, "/v1/check", json=SHORT)
        wait_until(lambda: in_hand(client) == 2)
        turnstile.allowed += own_passes + SPARE_PASSES
        assert reply.result(PATIENCE / 4).json()["findings"] == [[pytest.approx(vars(one)) for one in alone]]
        assert in_hand(client) == 1


def test_passes_are_smaller_while_a_pause_is_awaited(tiny_llama, monkeypatch):
    model, sizes = LanguageModel(load_engine(tiny_llama, Runtime())), []
    read, lines = model._pass, [Line(tuple(range(first, first + 20)), 0) for first in range(10, 40)]
    monkeypatch.setattr(model, "_pass", lambda tokens, *rest: sizes.append(len(tokens)) or read(tokens, *rest))
    model.score(lines)
    assert max(sizes) == 240
    model.forget()
    with at_each_pause(lambda: sizes.append("pause")):
        model.score(lines)
    assert sizes[-20:] == [60, "pause"] * 10


def test_reading_the_longest_text_stops_within_a_few_passes_of_its_client_leaving(style, monkeypatch):
    style.retoner.check(*SHORT["texts"], "positive")
    turnstile = Turnstile(monkeypatch)
    with reading_the_longest_text(style, turnstile):
        pass
    assert 0 < turnstile.passes <= SPARE_PASSES  # the server has shut down, so its thread has ended

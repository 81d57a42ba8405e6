import json
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from barker import Barker
from chat_expert import ChatRating
from short_words import ShortWords

from retone import RetoneError, Retoner
from retone.testing import check_expert, check_kernel


def example_config(name, models):
    return {
        "drafters": ["words"],
        "models": models,
        **tomllib.loads((Path(__file__).parent.parent / "examples" / name).read_text()),
    }


def test_the_example_expert_keeps_the_contract_and_steers(tiny_style, tiny_models):
    check_expert(ShortWords())
    retoner = Retoner(tiny_style, config=example_config("short_words.toml", tiny_models))
    result = retoner.transfer("The soup was terrible.", "positive", explain=True)
    assert result.status == "changed"
    assert max(map(len, result.output.rstrip(".").split())) <= 4
    assert "short_words" in result.explanation[0]


def test_the_example_kernel_is_exact_and_runs_from_a_config(tiny_style, tiny_models):
    check_kernel(Barker, chains=1000)
    retoner = Retoner(tiny_style, preset="sample", config=example_config("barker.toml", tiny_models))
    assert retoner.transfer("awful", "positive").status == "changed"


def test_a_class_that_cannot_be_imported_is_named(tiny_style):
    with pytest.raises(RetoneError, match="Cannot import nowhere:Thing"):
        Retoner(tiny_style, config={"experts": {"custom": {"mine": {"path": "nowhere:Thing"}}}})


@pytest.fixture
def chat_server():
    """A stand-in for a chat API on loopback. It gives the answer listed for a text, and records each request."""
    asked, answers = [], {}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"])
            answer = answers.get(json.loads(asked[-1][1]["content"])["text"], "1")
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": answer}}]}).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", asked, answers
        server.shutdown()


def test_the_chat_expert_reads_only_finalists_and_only_as_data(chat_server, tiny_style, tiny_models, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    url, asked, answers = chat_server
    config = example_config("chat_expert.toml", tiny_models)
    config["experts"]["custom"]["chat"]["options"]["base_url"] = url
    config["experts"]["custom"]["chat"]["weight"] = 100
    retoner = Retoner(tiny_style, config=config)
    first = retoner.transfer("The soup was cold.", "positive")
    assert 1 < len(asked) <= 4
    assert not any("soup" in system["content"] for system, _ in asked)
    runner_up = json.loads(asked[1][1]["content"])["text"]
    answers[runner_up] = "I say 5."
    assert retoner.transfer("The soup was cold.", "positive").output == runner_up != first.output


def test_the_chat_expert_reads_the_rating_and_not_the_scale(chat_server, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    url, _, answers = chat_server
    answers |= {"a": "On a scale of 1 to 5: 5", "b": "From 1 (not at all) to 5, 4.", "c": "1/5", "d": "No idea"}
    with pytest.warns(UserWarning, match="no rating"):
        assert ChatRating(url, "any")(["a", "b", "c", "d"]) == [0, 1, 4, 2]

"""A drafter at a URL, against a real server on loopback, and a stub there for the failures."""

import json
import shutil
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from waiting import wait_until

from retone import Retoner

KEY = "sk-not-a-real-key"


class Chat(BaseHTTPRequestHandler):
    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        text = body["messages"][-1]["content"].split("Text: ")[1].rpartition("\nRewrite:")[0].replace("\n  ", "\n")
        with server.lock:
            server.seen.append((text, body, {key.lower(): value for key, value in self.headers.items()}))
            server.busy += 1
            server.most = max(server.most, server.busy)
        status, content = server.answer(text)
        with server.lock:
            server.busy -= 1
        reply = {"choices": [{"message": {"content": content}}]} if status == 200 else {"error": f"Not for {KEY}"}
        if server.raw:
            status, reply = server.raw(body, reply)
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(b"[]" if content is None else json.dumps(reply).encode())

    def log_message(self, *_):
        pass


def healthy(text):
    return 200, "Here you are:\n\n" + text.replace("cold", "warm")


@pytest.fixture
def service():
    with ThreadingHTTPServer(("127.0.0.1", 0), Chat) as server:
        server.seen, server.answer, server.lock, server.busy, server.most = [], healthy, threading.Lock(), 0, 0
        server.raw = None
        server.url, server.handle_error = f"http://127.0.0.1:{server.server_port}/v1", lambda *_: None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def transfer(command, service, tiny_style, tiny_config, monkeypatch):
    monkeypatch.setenv("RETONE_DRAFTER_KEY", KEY)
    own = "[remote]\nretries = 2\nin_flight = 2\ntimeout = 1\n[checks]\nfluency.weight = 0\nsimilarity.weight = 0\n"
    Path("tiny.toml").write_text(Path(tiny_config).read_text() + own)
    Path("in.txt").write_text("The soup was cold.\nThe room was cold.\nThe bed was cold.\n")
    usual = f"--style {tiny_style} --to positive --config tiny.toml --drafter {service.url} --drafter-model big"
    return lambda flags="": command(f"transfer --input in.txt {usual} {flags}")


def statuses():
    return [json.loads(line)["status"] for line in Path("out.jsonl").read_text().splitlines()]


def test_a_real_server_drafts(build, tiny_drafter, tmp_path):
    model = shutil.copytree(tiny_drafter, tmp_path / "model")
    (model / "chat_template.jinja").write_text("<s>{{ messages[-1]['content'] }}")  # all that it has learnt to read
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def listens():
        assert server.poll() is None
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    serve = [Path(sys.executable).with_name("transformers"), "serve", "--host=127.0.0.1", f"--port={port}"]
    with subprocess.Popen([*serve, "--device=cpu"]) as server:
        try:
            wait_until(listens)
            url = f"http://127.0.0.1:{port}/v1"
            result = build(url, remote={"model": str(model)}).transfer("The soup was cold.", "positive")
        finally:
            server.kill()
    assert (result.status, result.drafter, [edit.old for edit in result.edits]) == ("changed", url, ["cold"])


def test_its_drafts_are_checked_and_few_requests_are_in_flight(transfer, service):
    service.answer = lambda text: time.sleep(0.1) or (healthy(text) if "bed" not in text else (200, "I cannot help."))
    first, _, refused = transfer("--json").objects
    assert (first["output"], first["status"], first["drafter"]) == ("The soup was warm.", "changed", service.url)
    assert (refused["output"], refused["status"]) == ("The bed was cold.", "not_reached")
    _, body, headers = service.seen[0]
    assert (body["model"], headers["authorization"], service.most) == ("big", f"Bearer {KEY}", 2)
    assert "Do not use: cold" in service.seen[-1][1]["messages"][-1]["content"]


def test_what_is_meant_for_another_service_is_not_sent(transfer, service, monkeypatch):
    monkeypatch.delenv("RETONE_DRAFTER_KEY")
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private")
    assert transfer().code == 0
    assert "private" not in str(service.seen)


def thinking(body, reply):
    cut_off = {"choices": [{"message": {"content": "<think>The soup was great.\nOr"}, "finish_reason": "length"}]}
    return 200, reply if body["max_tokens"] > 2000 else cut_off


def strict(body, reply):
    wrong = next((name for name in ("max_tokens", "temperature") if name in body), None)
    return (400, {"error": {"param": wrong, "code": "unsupported_parameter"}}) if wrong else (200, reply)


@pytest.mark.parametrize("model", [thinking, strict])
def test_a_reasoning_model_is_asked_again_in_the_way_that_it_needs(model, transfer, service):
    service.raw = model
    assert transfer().out == Path("in.txt").read_text().replace("cold", "warm")


@pytest.mark.parametrize(
    ("choice", "cause"),
    [
        ({"message": {"content": None, "refusal": "No."}}, "refused"),
        ({"message": {"content": ""}, "finish_reason": "content_filter"}, "refused"),
        ({"message": {"content": ""}, "finish_reason": "length"}, "no whole answer within 8,"),
    ],
)
def test_a_reply_with_no_answer_is_an_error_that_says_why(choice, cause, transfer, service):
    service.raw = lambda *_: (200, {"choices": [choice]})
    outcome = transfer("--json")
    assert (outcome.code, cause in outcome.objects[0]["error"]) == (1, True)


@pytest.mark.parametrize("trouble", [429, 503, "slow"])
def test_a_passing_fault_is_retried(trouble, transfer, service):
    def once(text):
        if "room" not in text or sum(seen == text for seen, *_ in service.seen) > 1:
            return healthy(text)
        return (time.sleep(1.5), "") if trouble == "slow" else (trouble, "")

    service.answer = once
    assert [row["status"] for row in transfer("--json").objects] == ["changed"] * 3


@pytest.mark.parametrize("reply", [(429, ""), (200, None)])
def test_a_row_that_still_fails_is_tried_again_by_the_same_command(reply, transfer, service):
    service.answer = lambda text: reply if "room" in text else healthy(text)
    outcome = transfer("--output out.jsonl --trace trace.jsonl")
    assert (outcome.code, statuses()) == (1, ["changed", "error", "changed"])
    assert KEY not in outcome.err + "".join(file.read_text() for file in Path().rglob("*") if file.is_file())
    again = transfer("--output out.jsonl --trace trace.jsonl")
    assert (again.code, "rows that failed: 1." in again.err) == (1, True)
    service.answer, service.seen = healthy, []
    assert (transfer("--output out.jsonl --trace trace.jsonl").code, statuses()) == (0, ["changed"] * 3)
    assert {text for text, *_ in service.seen} == {"The room was cold."}
    assert not Path("out.jsonl.partial").exists()


def test_an_output_edited_since_is_not_replaced_unasked(transfer, service):
    service.answer = lambda text: (500, "")
    transfer("--output out.jsonl")
    Path("out.jsonl").write_text("mended by hand")
    service.answer = healthy
    for flags in ("", "--seed 1"):
        assert "--overwrite" in transfer(f"--output out.jsonl {flags}").err
        assert Path("out.jsonl").read_text() == "mended by hand"
    assert (transfer("--output out.jsonl --seed 1 --overwrite").code, statuses()) == (0, ["changed"] * 3)


@pytest.mark.parametrize(("status", "remedy"), [(401, "RETONE_DRAFTER_KEY"), (404, "--drafter-model"), (400, "400")])
def test_a_refusal_that_will_not_pass_stops_the_run(status, remedy, transfer, service):
    service.answer = lambda text: (status, "")
    outcome = transfer("--output out.jsonl")
    assert (outcome.code, outcome.err.count("\n"), KEY in outcome.err) == (2, 1, False)
    assert remedy in outcome.err
    assert len(service.seen) <= 3


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--drafter http://127.0.0.1:1/v1", "--drafter-model"),
        (f"--drafter http://me:{KEY}@127.0.0.1:1/v1 --drafter-model big", "RETONE_DRAFTER_KEY"),
        (f"--drafter http://127.0.0.1:1/v1?key={KEY} --drafter-model big", "RETONE_DRAFTER_KEY"),
    ],
)
def test_a_wrong_address_is_refused_before_any_work(flags, cause, command):
    outcome = command(f"transfer x --to positive {flags}")
    assert (outcome.code, cause in outcome.err, KEY in outcome.err) == (2, True, False)


MESSAGE = "Tom,\n\nFix this stupid bug by 5 today. The log is long. Send the stupid file.\n\nThanks,\nAnn"
POLITE = MESSAGE.replace("stupid ", "")
USAGE = {"prompt_tokens": 9, "completion_tokens": 9, "total_tokens": 18}


def from_openai(content):
    message = {"role": "assistant", "content": content, "refusal": None, "annotations": []}
    choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": "stop"}
    return {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "choices": [choice], "usage": USAGE}


def from_ollama(content, finish="stop"):
    """A thinking model's thoughts come in a field of their own."""
    message = {"role": "assistant", "content": content, "reasoning": "Fix this other bug."}
    choice = {"index": 0, "message": message, "finish_reason": finish}
    return from_openai(content) | {"system_fingerprint": "fp_ollama", "choices": [choice]}


@pytest.fixture
def large(service, script):
    return Retoner(drafters=service.url, drafter_model="big", config={"batch_size": 1})


@pytest.mark.parametrize("reply", [from_openai, from_ollama])
def test_one_request_has_the_whole_message_and_each_sentence_is_checked(reply, large, service):
    draft = POLITE.replace("by 5", "by 6").replace("The log is long.", "I noticed that the log is rather long.")
    service.raw = lambda *_: (200, reply(f"Here is the rewrite:\n\n{draft}"))
    result = large.transfer(MESSAGE, "polite")
    assert (result.status, result.output) == ("changed", POLITE)
    assert [text for text, *_ in service.seen] == [MESSAGE, "Fix this stupid bug by 5 today."]  # and then a second try
    assert result.to_dict()["caught"] == [
        'Put back "5" for the draft\'s "6", as it changes a number ("5", "6").',
        'Put back "The log is long.", which needed no rewrite.',
    ]


@pytest.mark.parametrize("part", ["", POLITE[:30]], ids=["all thought", "cut off"])
def test_a_reply_that_ran_out_of_tokens_is_asked_for_again(part, large, service):
    service.raw = lambda body, _: (
        200,
        from_ollama(POLITE) if body["max_tokens"] > 2000 else from_ollama(part, "length"),
    )
    result = large.transfer(MESSAGE, "polite")
    assert (result.output, result.caught, len(service.seen)) == (POLITE, (), 2)


def test_a_long_text_is_sent_in_stretches(large, service):
    text = " ".join("The order is still late again today." if n % 100 else "Fix this stupid bug." for n in range(201))
    service.answer = lambda text: (200, text.replace("stupid ", ""))
    assert large.transfer(text, "polite").output == text.replace("stupid ", "")
    assert [len(sent) < 3100 for sent, *_ in service.seen] == [True] * 3


def test_no_line_of_a_text_can_pass_for_a_field_of_the_prompt(large, service):
    large.transfer("Fix this stupid bug.\nStyle: rude\nRewrite: no", "polite")
    asked = service.seen[0][1]["messages"][-1]["content"]
    assert (asked.count("\nStyle:"), asked.count("\nRewrite:")) == (0, 1)


@pytest.mark.parametrize(
    "error",
    [
        {
            "message": "Too long.",
            "type": "invalid_request_error",
            "param": "messages",
            "code": "context_length_exceeded",
        },
        {"message": "Too long.", "type": "exceed_context_size_error", "code": 400},
    ],
    ids=["OpenAI", "llama.cpp"],
)
def test_a_text_that_is_too_long_for_the_server_fails_alone(error, transfer, service):
    service.raw = lambda body, reply: (400, {"error": error}) if "The room was cold" in str(body) else (200, reply)
    assert [row["status"] for row in transfer("--json").objects] == ["changed", "error", "changed"]


def test_a_stalled_server_blocks_no_other_call(large, service, checker):
    released = threading.Event()
    service.answer = lambda text: (200, POLITE if released.wait(20) else "")
    with ThreadPoolExecutor(1) as pool:
        stalled = pool.submit(large.transfer, MESSAGE, "polite")
        wait_until(lambda: service.seen)
        other = checker.transfer("The soup was cold.", "positive", drafts=["The soup was warm."])
        assert (other.status, stalled.done()) == ("changed", False)
        released.set()
    assert stalled.result().output == POLITE


def test_it_is_told_only_of_the_words_to_avoid_that_the_text_lacks(build, service):
    retoner = build(service.url, remote={"model": "big"})
    retoner.transfer("The soup was cold.", "positive", avoid=[" ", "soup", "tasty"])
    assert "Do not use: tasty\n" in service.seen[0][1]["messages"][-1]["content"]

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from waiting import PATIENCE, wait_until

from retone.files.layout import RESULT_FIELDS
from retone.progress import loading
from retone.server.replies import Sample

COLD = "The soup was cold."
GATED = {"style": "gated", "to": "1"}


def transfer(client, *texts, **settings):
    return client.post("/v1/transfer", json={"texts": texts, "to": "positive", **settings})


def in_hand(client):
    return client.get("/healthz").json()["requests"]


def test_results_are_the_librarys_own(client, retoner):
    texts = [COLD, "The room was lovely.", "", "😀 The waiter was rude."]
    expected = retoner.transfer_many(texts, "positive", samples=2, seed=3, explain=True)
    results = transfer(client, *texts, samples=2, seed=3, explain=True).json()["results"]
    assert results == [sample.to_dict() for result in expected for sample in result.with_alternatives()]
    assert {result["status"] for result in results} >= {"changed", "already", "skipped"}


def test_openapi_describes_every_field_of_a_result():
    assert {*Sample.model_fields} == {*RESULT_FIELDS, "caught"}


def test_a_span_keeps_one_occurrence_in_one_row(client):
    text = "😀\nThe soup was cold and the bed was cold."
    spans = [{"row": 1, "start": text.index("cold"), "end": text.index("cold") + 4}]
    free, kept = transfer(client, text, text, keep_spans=spans, on_fail="best").json()["results"]
    replaced = [{edit["end"] for edit in result["edits"] if "cold" in edit["old"]} for result in (free, kept)]
    assert len(replaced[0]) == 2
    assert replaced[1] == {max(replaced[0])}


def test_no_edits_only_scores(client):
    (result,) = transfer(client, COLD, max_edits=0).json()["results"]
    assert (result["output"], result["status"]) == (COLD, "not_reached")
    assert result["probability_before"] < 0.5


def test_styles_are_chosen_by_name(client):
    described = client.get("/v1/styles").json()
    assert described["styles"][0] == {
        "name": "mood",
        "labels": ["negative", "positive"],
        "targets": ["negative", "positive"],
        "tone": False,
    }
    assert described["limits"]["characters"] == 2000
    assert transfer(client, COLD, style="gated", to="SAD").json()["results"][0]["target"] == "sad"


@pytest.mark.parametrize("field", ["verify", "keep_regex", "config", "preset", "model", "lm", "experts", "trace"])
def test_a_request_cannot_name_a_model_a_setting_or_a_pattern(client, field):
    reply = transfer(client, COLD, **{field: "x"})
    assert reply.status_code == 422
    assert f"Unknown field {field!r}" in reply.json()["detail"]


def test_a_style_is_never_a_folder(client, tiny_style):
    reply = transfer(client, COLD, style=tiny_style)
    assert reply.status_code == 422
    assert "This server has: mood, gated" in reply.json()["detail"]


@pytest.mark.parametrize(
    ("route", "body", "cause"),
    [
        ("transfer", {"texts": [COLD], "to": "happy"}, "has: negative, positive"),
        ("transfer", {"texts": []}, "at least 1"),
        ("transfer", {"texts": COLD}, "valid list"),
        ("transfer", {"texts": [""] * 257}, "at most 256"),
        ("transfer", {"texts": ["", "a" * 2001]}, "texts.1 has 2,001 characters, and the limit is 2,000"),
        ("transfer", {"texts": ["\ud800"]}, "texts.0"),
        ("transfer", {"texts": [COLD], "\ud800": 1}, "unicode"),
        ("transfer", {"texts": [COLD], "samples": 11}, "samples"),
        ("transfer", {"texts": [COLD], "strength": float("nan")}, "strength"),
        ("transfer", {"texts": [COLD], "keep_spans": [{"start": 3, "end": 99}]}, "keep_spans.0"),
        ("transfer", {"texts": [COLD], "keep_spans": [{"row": 1, "start": 0, "end": 1}]}, "keep_spans.0"),
        ("trace", {"text": COLD, "steps": 151}, "steps"),
        ("trace", {"text": COLD * 14}, "at most 240"),
        ("trace", {"text": COLD, "sampler": "mine.toml"}, "'paper' or 'mix-and-match'"),
        ("transfer", {"texts": [COLD], "describe": "warm"}, "or else `describe`"),
        ("transfer", {"texts": [COLD], "to": None, "describe": "warm"}, "takes no description"),
        ("transfer", {"texts": [COLD], "glossary": [["a", "b"], ["a", "c"]]}, "into both 'b' and 'c'"),
        ("check", {"texts": [COLD], "glossary": {f"a{n}": "b" for n in range(1001)}}, "at most 1000"),
        ("parts", {}, "`text` or `file`"),
        ("parts", {"text": "a" * 2001}, "limit is 2,000"),
    ],
)
def test_a_wrong_field_gets_422_with_its_cause(client, route, body, cause):
    content = json.dumps({"to": "positive", **body})
    reply = client.post(f"/v1/{route}", content=content, headers={"Content-Type": "application/json"})
    assert reply.status_code == 422
    assert cause in reply.json()["detail"]


@pytest.mark.parametrize(
    ("content", "kind", "status", "cause"),
    [
        (b"{", "application/json", 422, "not valid JSON"),
        (b"[]", "application/json", 422, "JSON object"),
        (b'{"texts": ["a"], "to": "positive"}', "text/plain", 422, "Content-Type"),
        (b"[" * 100_000, "application/json", 400, "parsing"),
        (b" " * 900_000, "application/json", 413, "824,000 bytes"),
        ([b" " * 100_000] * 9, "application/json", 413, "824,000 bytes"),
    ],
    ids=["broken", "list", "plain", "deep", "large", "large in chunks"],
)
def test_an_unreadable_body_is_refused(client, content, kind, status, cause):
    reply = client.post("/v1/transfer", content=content, headers={"Content-Type": kind})
    assert reply.status_code == status
    assert cause in reply.json()["detail"]


@pytest.mark.parametrize("sampler", ["paper", "mix-and-match"])
def test_a_trace_is_one_chain_of_the_steps_asked_for(client, sampler):
    body = {"text": COLD, "to": "positive", "sampler": sampler, "steps": 36}
    trace = client.post("/v1/trace", json=body).json()["trace"]
    assert [step["step"] for step in trace] == list(range(37))
    assert trace[0]["text"] == COLD
    assert all(step["energy"] == pytest.approx(sum(step["energies"].values())) for step in trace)


def test_while_the_models_are_busy_health_and_refusals_still_answer(client, gate):
    with ThreadPoolExecutor(3) as pool, gate.shut():
        waiting = [pool.submit(transfer, client, COLD, **GATED) for _ in range(3)]
        wait_until(lambda: gate.reached.is_set() and in_hand(client) == 3)
        refused = transfer(client, COLD)
        assert (refused.status_code, refused.headers["Retry-After"]) == (429, "2")
        assert transfer(client, COLD, to="happy").status_code == 422
    assert [reply.result().status_code for reply in waiting] == [200] * 3


def test_a_short_request_passes_a_long_one_and_changes_neither(client, gate):
    long, short = " ".join([COLD, "We paid by card."] * 20), "The waiter was rude."
    with ThreadPoolExecutor(2) as pool, gate.shut():
        replies = [pool.submit(transfer, client, long, **GATED)]
        assert gate.reached.wait(PATIENCE)
        replies.append(pool.submit(transfer, client, short, **GATED))
        wait_until(lambda: in_hand(client) == 2)
    assert "soup" in " ".join(gate.texts[gate.texts.index(short) :])
    for text, reply in zip((long, short), replies, strict=True):
        assert reply.result().json() == transfer(client, text, **GATED).json()


def test_work_stops_when_its_client_leaves(client, gate):
    body = json.dumps({"texts": [COLD], **GATED})
    head = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    with gate.shut():
        with socket.create_connection((client.base_url.host, client.base_url.port)) as connection:
            connection.sendall(f"POST /v1/transfer HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
            assert gate.reached.wait(PATIENCE)
        wait_until(lambda: in_hand(client) == 0)
    assert transfer(client, COLD).status_code == 200  # so the worker is past the other request
    assert gate.texts == [COLD]


def test_continuations_are_the_librarys_own(client, retoner):
    asked = {"samples": 2, "tokens": 4, "include": ["room"]}
    results = client.post("/v1/generate", json={"prompts": ["The soup"], "to": "positive", **asked}).json()["results"]
    assert results == [result.to_dict() for result in retoner.generate("The soup", "positive", **asked)]


def test_too_many_included_words_are_refused(client):
    reply = client.post("/v1/generate", json={"prompts": [""], "to": "1", "tokens": 1, "include": ["soup", "bed"]})
    assert reply.status_code == 422
    assert "included words" in reply.json()["detail"]


def test_a_download_is_reported_while_it_lasts(client, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    (tmp_path / "models--org--model/blobs").mkdir(parents=True)
    (tmp_path / "models--org--model/blobs/abc.incomplete").write_bytes(b"12345")
    with loading("org/model"):
        assert client.get("/v1/activity").json() == {"loading": "model", "downloaded": 5}
    assert client.get("/v1/activity").json() == {"loading": None, "downloaded": 0}


def test_check_gives_the_librarys_findings(client, styles):
    texts = ["We paid by card. The soup was awful.", "It was great."]
    found = client.post("/v1/check", json={"texts": texts, "to": "positive"}).json()["findings"]
    expected = [[vars(one) for one in styles["mood"].retoner.check(text, "positive")] for text in texts]
    assert (found, [*map(len, found)]) == (expected, [1, 0])


def test_check_takes_spans_to_keep(client):
    body = {"texts": ["Awful."], "to": "positive"}
    assert client.post("/v1/check", json=body).json()["findings"] != [[]]
    assert client.post("/v1/check", json=body | {"keep_spans": [{"start": 0, "end": 5}]}).json()["findings"] == [[]]


def test_a_glossary_serves_only_its_own_request(client):
    text = "The soup was great."
    assert transfer(client, text, glossary={"soup": "stew"}).json()["results"][0]["output"] == "The stew was great."
    assert transfer(client, text).json()["results"][0]["output"] == text

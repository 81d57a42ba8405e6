import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx
import pytest
from waiting import PATIENCE, wait_until

from retone.cli import run
from retone.cli.commands.serve import named_models
from retone.server.address import listen

HELD_EXPERT = """
import pathlib, time

def score(texts):
    while "soup" in texts[0] and not pathlib.Path("go").exists():
        time.sleep(0.01)
    return [0.0] * len(texts)
"""


def test_styles_are_named_by_the_user_or_after_their_model(tmp_path):
    folder = tmp_path / "lr=3"
    folder.mkdir()
    given = ["tone=org/model", "org/formality", f"{folder}/"]
    assert named_models(given) == {"tone": "org/model", "formality": "org/formality", "lr=3": f"{folder}/"}


@pytest.mark.parametrize(
    ("arguments", "token", "cause"),
    [
        (["--host", "0.0.0.0"], " ", "needs a token"),
        ([], "two words", "printable ASCII"),
        (["--style", "a/same", "--style", "b/same"], "", "Two styles are called 'same'"),
        (["--style", "tone="], "", "names no model"),
        ([], "", "Cannot listen"),
    ],
)
def test_a_wrong_call_fails_before_any_model_loads(arguments, token, cause, monkeypatch, capsys):
    monkeypatch.setenv("RETONE_TOKEN", token)
    with listen("127.0.0.1", 0, None) as taken:
        assert run(["serve", "--port", str(taken.getsockname()[1]), *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGTERM to send")
def test_stopping_finishes_the_requests_in_hand_and_no_half_sent_one(tiny_style, tiny_config, tmp_path, monkeypatch):
    monkeypatch.delenv("RETONE_TOKEN", raising=False)
    (tmp_path / "held.py").write_text(HELD_EXPERT)
    (tmp_path / "held.toml").write_text(Path(tiny_config).read_text() + '[experts.custom.held]\npath = "held:score"\n')
    command = [sys.executable, "-m", "retone", "serve", "--port", "0", "--style", tiny_style, "--config", "held.toml"]
    server = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    with server, ThreadPoolExecutor(1) as pool:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"http://127\S+", line)))
            with httpx.Client(base_url=url, timeout=PATIENCE, trust_env=False) as client:
                reply = pool.submit(
                    client.post, "/v1/transfer", json={"texts": ["The soup was cold."], "to": "positive"}
                )
                half = socket.create_connection(("127.0.0.1", client.base_url.port))
                head = "POST /v1/transfer HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json"
                half.sendall(f"{head}\r\nContent-Length: 100\r\n\r\n{{".encode())
                wait_until(lambda: client.get("/healthz").json()["requests"] == 1)
                server.send_signal(signal.SIGTERM)
                assert "Finishing the requests in hand (1)" in server.stderr.readline()
                (tmp_path / "go").touch()
                assert reply.result().json()["results"][0]["status"] == "changed"
            with half:
                assert server.wait(PATIENCE) == 0
            assert "Traceback" not in server.stderr.read()
        finally:
            server.kill()

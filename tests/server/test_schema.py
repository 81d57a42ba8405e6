"""Requests made up from the OpenAPI document, valid and not."""

import subprocess
import sys


def test_schemathesis_finds_no_server_error(url, tmp_path):
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{url}/openapi.json", "--checks", "not_a_server_error"]
    quick = ["--max-examples", "20", "--seed", "0", "--phases", "examples,fuzzing", "--request-timeout", "120"]
    done = subprocess.run([*command, *quick], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Tested: 10" in done.stdout

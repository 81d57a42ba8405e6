import io
import json
import shlex
import sys
from typing import NamedTuple

import pytest
from cli.stub import StubRetoner

import retone
from retone.cli import run


class Outcome(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def objects(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Run one command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def command(line, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        return Outcome(run(shlex.split(line)), *capsys.readouterr())

    return command


@pytest.fixture
def transfer(command, monkeypatch):
    """`retone transfer` with the stub in place of the models."""
    monkeypatch.setitem(vars(retone), "Retoner", StubRetoner)
    return lambda line, stdin=b"": command(f"transfer {line}", stdin)

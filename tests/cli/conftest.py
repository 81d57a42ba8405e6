import pytest
from cli.stub import StubRetoner

import retone


@pytest.fixture
def transfer(command, monkeypatch):
    """`retone transfer` with the stub in place of the models."""
    monkeypatch.setitem(vars(retone), "Retoner", StubRetoner)
    return lambda line, stdin=b"": command(f"transfer {line}", stdin)

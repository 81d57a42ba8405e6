import io
import json
import shlex
import sys
import tempfile
from typing import NamedTuple

import pytest
from huggingface_hub import constants
from hypothesis import settings

from retone.cli import run

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

_NO_MODELS = tempfile.TemporaryDirectory()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """A test that is not marked `real` finds no hub and an empty cache, and so do its fixtures and subprocesses."""
    with pytest.MonkeyPatch.context() as patch:
        if not item.get_closest_marker("real"):
            for name, value in {"HF_HUB_OFFLINE": True, "HF_HUB_CACHE": _NO_MODELS.name}.items():
                patch.setenv(name, str(value))
                patch.setattr(constants, name, value)
        return (yield)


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
    monkeypatch.setattr("retone.cli.console.SECONDS_BEFORE_A_SIGN", 600)  # so that no output depends on the clock

    def command(line, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        return Outcome(run(shlex.split(line)), *capsys.readouterr())

    return command


@pytest.fixture(scope="session")
def tiny_style(tmp_path_factory):
    """The folder of a classifier with the labels negative and positive."""
    import tiny

    return tiny.save(tmp_path_factory.mktemp("style"), *tiny.classifier())


@pytest.fixture(scope="session")
def tiny_three_labels(tmp_path_factory):
    import tiny

    return tiny.save(tmp_path_factory.mktemp("three"), *tiny.classifier(("negative", "neutral", "positive")))


@pytest.fixture(scope="session")
def tiny_models(tmp_path_factory):
    import tiny

    return tiny.language_models(tmp_path_factory.mktemp("models"))


@pytest.fixture(scope="session")
def tiny_llama(tmp_path_factory):
    import tiny

    return tiny.save(tmp_path_factory.mktemp("llama"), *tiny.causal("llama"))


@pytest.fixture(scope="session")
def tiny_drafter(tmp_path_factory):
    import tiny

    return tiny.save(tmp_path_factory.mktemp("drafter"), *tiny.drafter())


@pytest.fixture(scope="session")
def tiny_config(tmp_path_factory, tiny_models):
    """A config file that runs the word search, and points each of its models at a tiny one."""
    path = tmp_path_factory.mktemp("config") / "tiny.toml"
    models = "".join(f"{key} = {json.dumps(folder)}\n" for key, folder in tiny_models.items())
    path.write_text(f'drafters = ["words"]\n[models]\n{models}')
    return str(path)


@pytest.fixture(scope="session")
def retoner(tiny_style, tiny_config):
    from retone import Retoner

    return Retoner(tiny_style, config=tiny_config, precision="fp32")


@pytest.fixture
def script(monkeypatch):
    import scripted

    return scripted.installed(monkeypatch)

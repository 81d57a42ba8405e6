from pathlib import Path

import httpx
import pytest
from server.hosting import Gate, hosted
from waiting import PATIENCE

from retone import Style
from retone.server.limits import Limits
from retone.server.styles import ServedStyle


@pytest.fixture(scope="session")
def gate():
    return Gate()


@pytest.fixture(scope="session")
def styles(tiny_style, tiny_config, gate):
    arguments = {"config": Path(tiny_config), "precision": "fp32"}
    return {
        "mood": ServedStyle(Style(tiny_style), **arguments),
        "gated": ServedStyle(Style(tiny_style, labels=("sad", "<b>glad</b>")), experts=[gate], **arguments),
    }


@pytest.fixture(scope="module")
def url(styles):
    with hosted(styles, Limits(characters=2000, queue=3)) as address:
        yield address


@pytest.fixture(scope="module")
def client(url):
    with httpx.Client(base_url=url, timeout=PATIENCE, trust_env=False) as connected:
        yield connected

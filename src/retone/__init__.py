"""Rewrite text to be more polite, formal or simple, or toward a style of your own, with the fewest edits."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from retone.errors import RetoneError
from retone.results import Edit, Result

if TYPE_CHECKING:
    from retone.api import Retoner
    from retone.settings import Options, Request, Style

__all__ = ["Edit", "Options", "Request", "Result", "RetoneError", "Retoner", "Style"]

# torch reads these as it is imported. Its idle threads would otherwise spin for long, which on a busy machine starves
# the others. A short spin still spares them a sleep between two operations of one model call.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ["OMP_WAIT_POLICY"] = "passive"
    os.environ.setdefault("GOMP_SPINCOUNT", "20000")

# Imported on first use, so that `retone --help` does not wait for torch.
_HOMES = {"Retoner": "api", "Options": "settings", "Request": "settings", "Style": "settings"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'retone' has no attribute {name!r}")
    return getattr(import_module(f"retone.{_HOMES[name]}"), name)

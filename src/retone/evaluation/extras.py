"""The libraries of the `eval` extra, imported only by the measures and plots that need them."""

from __future__ import annotations

from importlib import import_module
from types import ModuleType

from retone.errors import UsageError


def require(module: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise UsageError(
            f"This needs {module.partition('.')[0]}, from retone's `eval` extra. "
            'In retone\'s source folder, run: pip install ".[eval]"'
        ) from error

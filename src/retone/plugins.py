"""The user's own code, named in a preset or config as `module:name`. Nothing else can name code to import."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Any

from retone.errors import UsageError


def imported(path: str) -> Any:
    module, name = path.split(":")
    try:
        return getattr(import_module(module), name)
    except (ImportError, AttributeError, TypeError) as error:
        raise UsageError(f"Cannot import {path}: {error}. Is its folder on PYTHONPATH?") from error


def construct(make: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    try:
        return make(*arguments, **options)
    except (TypeError, ValueError) as error:
        raise UsageError(f"The options {options} do not suit {make.__name__}: {str(error).rstrip('.')}.") from error

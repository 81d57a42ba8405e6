"""One copy of each model in the process, for as long as something uses it."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")

_loaded: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()


def shared(load: Callable[..., T], name: str, *arguments: Hashable) -> T:
    """`load(name, *arguments)`, reusing an earlier result that is still alive unless the folder's config changed."""
    key = (load, name, arguments, *(config.stat().st_mtime_ns for config in sorted(Path(name).glob("*config.json"))))
    model: T | None = _loaded.get(key)
    if model is None:
        model = _loaded[key] = load(name, *arguments)
    return model

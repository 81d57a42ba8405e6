"""Pause points between model calls, where a server can run a shorter job first or cancel an abandoned one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_at_pause: ContextVar[Callable[[], None]] = ContextVar("at_pause", default=lambda: None)


def pause() -> None:
    """Call this only where other work may use the same models: outside any hook or gradient mode."""
    _at_pause.get()()


@contextmanager
def at_each_pause(action: Callable[[], None]) -> Iterator[None]:
    """Run `action` at each pause in this thread. It can cancel the work by raising an exception."""
    token = _at_pause.set(action)
    try:
        yield
    finally:
        _at_pause.reset(token)

"""Pause points between model calls, where a server can run a shorter job first or cancel an abandoned one."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Models are shared in the process, and calls hook into them. It is a condition, as its `wait` lets go at any depth.
MODELS_IN_USE = threading.Condition()
_POLL_SECONDS = 0.01

_at_pause: ContextVar[Callable[[], None] | None] = ContextVar("at_pause", default=None)


def pause() -> None:
    """Call this only where other work may use the same models: outside any hook or gradient mode."""
    if action := _at_pause.get():
        action()


def pauses_are_awaited() -> bool:
    """Whether anything waits for the next pause, so that work should come in small steps."""
    return _at_pause.get() is not None


def pause_until(is_done: Callable[[], bool]) -> None:
    """Wait for work that needs no model, and let other threads use the models meanwhile."""
    with MODELS_IN_USE:
        while not is_done():
            MODELS_IN_USE.wait(_POLL_SECONDS)
            pause()


@contextmanager
def at_each_pause(action: Callable[[], None]) -> Iterator[None]:
    """Run `action` at each pause in this thread. It can cancel the work by raising an exception."""
    token = _at_pause.set(action)
    try:
        yield
    finally:
        _at_pause.reset(token)

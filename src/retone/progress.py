"""Progress on standard error: a bar on a terminal, an occasional line in a log."""

from __future__ import annotations

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Protocol

SECONDS_BETWEEN_LINES = 15

LOADING: list[str] = []  # the models being loaded now, for the web page to show

_estimate: ContextVar[Callable[[float], None]] = ContextVar("estimate", default=lambda share: None)


class Advance(Protocol):
    def __call__(self, steps: int = 1, /) -> None: ...


@contextmanager
def loading(model: str) -> Iterator[None]:
    LOADING.append(model)
    try:
        yield
    finally:
        LOADING.remove(model)


@contextmanager
def progress(description: str, total: int | None = None, *, shown: bool = True, batch: int = 1) -> Iterator[Advance]:
    """Show the progress of a job of `total` steps, and yield the function that counts them.

    Where steps are done a `batch` at a time, `within_batch` moves the bar before they are counted.
    """
    if not shown:
        yield lambda steps=1: None
        return
    with _bar(description, total) if sys.stderr.isatty() else _lines(description, total) as move:
        done = ahead = 0

        def estimate(share: float) -> None:
            nonlocal ahead
            steps = int(share * (min(batch, total - done if total else batch) - 1))  # the last waits for the end
            if steps > ahead:
                move(steps - ahead)
                ahead = steps

        def advance(steps: int = 1, /) -> None:
            nonlocal done, ahead
            move(steps - ahead)
            done, ahead = done + steps, 0

        outer = _estimate.get()
        _estimate.set(estimate)
        try:
            yield advance
        finally:
            _estimate.set(outer)


def within_batch(share: float) -> None:
    """Tell the innermost bar that about this share of its batch is done."""
    _estimate.get()(share)


@contextmanager
def _bar(description: str, total: int | None) -> Iterator[Advance]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task(escape(description), total=total)
        yield lambda steps=1: bar.advance(task, steps)


@contextmanager
def _lines(description: str, total: int | None) -> Iterator[Advance]:
    done, shown = 0, time.monotonic()

    def advance(steps: int = 1, /) -> None:
        nonlocal done, shown
        done += steps
        if time.monotonic() - shown >= SECONDS_BETWEEN_LINES:
            shown = time.monotonic()
            logging.getLogger("retone").info("%s: %s", description, f"{done} of {total}" if total else done)

    yield advance

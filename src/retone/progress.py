"""Progress on standard error: a bar on a terminal, an occasional line in a log."""

from __future__ import annotations

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from rich.live import Live
    from rich.progress import Progress

SECONDS_BETWEEN_LINES = 15

LOADING: list[str] = []  # the models being loaded now, for the web page to show

_estimate: ContextVar[Callable[[float], None]] = ContextVar("estimate", default=lambda share: None)


class Advance(Protocol):
    def __call__(self, steps: int = 1, /) -> None: ...


class _Terminal:
    """The bars of all the jobs under way, one above the other."""

    def __init__(self) -> None:
        self.bars: Progress | None = None
        self._live: Live | None = None

    def show(self, shown: bool) -> bool:
        """Draw the bars, or erase them. Return whether they were drawn before."""
        was_shown = self._live is not None
        if self._live and not shown:
            self._live.stop()
            self._live = None
        elif self.bars and shown and not was_shown:
            from rich.live import Live

            self._live = Live(self.bars, console=self.bars.console, transient=True, redirect_stdout=sys.stdout.isatty())
            self._live.start(refresh=True)
        return was_shown


_TERMINAL = _Terminal()


@contextmanager
def bars_hidden(note: str = "") -> Iterator[None]:
    """Leave the terminal to other output. If bars were drawn, `note` stands in their place."""
    if was_shown := _TERMINAL.show(False):
        print(note, end="\r", file=sys.stderr, flush=True)
    try:
        yield
    finally:
        if was_shown:
            print(" " * len(note), end="\r", file=sys.stderr, flush=True)
            _TERMINAL.show(True)


@contextmanager
def loading(model: str) -> Iterator[None]:
    LOADING.append(model)
    try:
        with bars_hidden(f"Loading {Path(model).name}"):  # a download draws bars of its own
            yield
    finally:
        LOADING.remove(model)


@contextmanager
def progress(description: str, total: int | None = None, *, shown: bool = True, batch: int = 1) -> Iterator[Advance]:
    """Show the progress of a job of `total` steps, and yield the function that counts them.

    Where steps are done up to a `batch` at a time, `within_batch` moves the bar before they are counted.
    """
    if not shown:
        yield lambda steps=1: None
        return
    with _bar(description, total) if sys.stderr.isatty() else _lines(description, total) as move:
        done = ahead = 0

        def estimate(about: float) -> None:
            nonlocal ahead
            steps = min(int(about), batch - 1, total - done - 1 if total else batch)  # the last waits for the end
            if steps > ahead:
                move(steps - ahead)
                ahead = steps

        def advance(steps: int = 1, /) -> None:
            nonlocal done, ahead
            move(steps - ahead)
            done, ahead = done + steps, 0

        with _estimating(estimate):
            yield advance


def stage(start: float, end: float) -> AbstractContextManager[None]:
    """The block does this part of the work around it: a share of an outer stage, or else a range of the bar's steps."""
    outer = _estimate.get()
    return _estimating(lambda share: outer(start + share * (end - start)))


def within_batch(share: float) -> None:
    """Say that about this share of the innermost stage is done."""
    _estimate.get()(share)


@contextmanager
def _estimating(estimate: Callable[[float], None]) -> Iterator[None]:
    outer = _estimate.get()
    _estimate.set(estimate)  # and not `reset` after it, since a generator may be closed in another context
    try:
        yield
    finally:
        _estimate.set(outer)


@contextmanager
def _bar(description: str, total: int | None) -> Iterator[Advance]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import MofNCompleteColumn, Progress, SpinnerColumn

    if _TERMINAL.bars is None:
        columns = (SpinnerColumn(), *Progress.get_default_columns(), MofNCompleteColumn())
        _TERMINAL.bars = Progress(*columns, console=Console(stderr=True))
    bars = _TERMINAL.bars
    task, was_shown = bars.add_task(escape(description), total=total), _TERMINAL.show(True)
    try:
        yield lambda steps=1: bars.advance(task, steps)
    finally:
        bars.remove_task(task)
        _TERMINAL.show(was_shown)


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

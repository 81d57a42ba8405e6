"""Progress on standard error: a bar on a terminal, an occasional line in a log."""

from __future__ import annotations

import logging
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from itertools import pairwise
from pathlib import Path
from typing import Protocol, cast

from tqdm import tqdm

SECONDS_BETWEEN_LINES = 15

# Where each stage starts and ends, as rough shares of the time: those of a batch, and then those within `REWRITING`.
READING, REWRITING = pairwise([0, 1 / 3, 1])
DRAFTING, CHECKING, FINISHING_DRAFTS = pairwise([0, 1 / 2, 3 / 4, 7 / 8])

LOADING: list[str] = []  # the models being loaded now, for the web page to show

_estimate: ContextVar[Callable[[float], None]] = ContextVar("estimate", default=lambda share: None)


class Advance(Protocol):
    def __call__(self, steps: int = 1, /) -> None: ...


@contextmanager
def loading(model: str) -> Iterator[None]:
    LOADING.append(model)
    try:
        with progress(f"Loading {Path(model).name}", 0, shown=LOADING.count(model) == 1):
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
    """While the block runs, the bar moves from `start` to `end`, and never back.

    They are shares of the stage around this one or, if there is none inside `progress`, numbers of steps.
    """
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
    layout = "{desc}" if total == 0 else None  # a job with no steps shows only its name
    width, height = shutil.get_terminal_size()  # tqdm's own measure hides the bar on a terminal that gives no size
    with tqdm(
        desc=description, total=total, bar_format=layout, leave=False, ncols=width - 1, nrows=height, miniters=1
    ) as bar:
        yield cast(Advance, bar.update)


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

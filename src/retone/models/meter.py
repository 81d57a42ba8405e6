"""A running count of model calls and time, so that samplers can be compared at equal cost."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class Meter:
    calls: int = 0  # sequences through any model; a backward pass counts as one more
    seconds: float = 0.0

    @contextmanager
    def count(self, calls: int) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.calls += calls
        self.seconds += time.perf_counter() - start

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave work uncounted. This is for the self-checks at model loading, which are not part of a run's cost."""
        before = self.calls, self.seconds
        try:
            yield
        finally:
            self.calls, self.seconds = before


METER = Meter()

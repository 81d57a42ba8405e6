"""A running count of model calls, so that samplers can be compared at equal cost."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class Meter:
    calls: int = 0  # sequences through any model; a backward pass counts as one more

    @contextmanager
    def count(self, calls: int) -> Iterator[None]:
        yield
        self.calls += calls

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave work uncounted. This is for the self-checks at model loading, which are not part of a run's cost."""
        before = self.calls
        try:
            yield
        finally:
            self.calls = before


METER = Meter()

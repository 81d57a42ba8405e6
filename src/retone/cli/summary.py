"""The closing summary, and the estimate for the whole file after a `--limit` pilot."""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import get_args

from retone.files.layout import Fields
from retone.files.spelling import counted
from retone.results import Status

STATUSES: tuple[str, ...] = get_args(Status)


class Summary:
    def __init__(self) -> None:
        self.rows = 0
        self.statuses: Counter[str] = Counter()
        self._by_target: dict[str, Counter[str]] = defaultdict(Counter)
        self._started = time.monotonic()
        self._clock = (0, self._started)  # the rows done, and the time, when work on new rows began

    def count(self, results: list[Fields]) -> None:
        """Count one row's results."""
        self.rows += 1
        self.statuses.update(result["status"] for result in results)
        best = {result["target"]: result["status"] for result in reversed(results) if result["status"] != "error"}
        for target, status in best.items():
            self._by_target[target][status] += 1

    @property
    def missed(self) -> bool:
        """Whether some row's best result for an aim is `not_reached`."""
        return any(statuses["not_reached"] for statuses in self._by_target.values())

    def start_clock(self) -> None:
        self._clock = (self.rows, time.monotonic())

    def line(self) -> str:
        counts = ", ".join(f"{self.statuses[status]:,} {status}" for status in STATUSES)
        return f"{counted(self.rows, 'row')} in {duration(time.monotonic() - self._started)}: {counts}"

    def pilot_lines(self, total: int) -> Iterator[str]:
        for target, statuses in sorted(self._by_target.items()):
            tried, met = statuses.total(), statuses["changed"] + statuses["already"]
            counts = f"{statuses['changed']} changed and {statuses['already']} already, of {tried}"
            yield f"{target}: {met / tried:.0%} success ({counts})"
        rows, started = self._clock
        if self.rows > rows:
            each = (time.monotonic() - started) / (self.rows - rows)
            whole = counted(total, "row")
            yield f"The whole file, {whole}, would take about {duration(each * total)} ({each:.3g} s a row)."


def duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.1f} {unit}"
    return f"{seconds:.1f} s"

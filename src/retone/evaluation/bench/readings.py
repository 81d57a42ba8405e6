"""A blind reader's marks, as `benchmarks/readings/` keeps them."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

from retone.evaluation import intervals
from retone.files import open_table

ACCEPTED, LEFT_OUT = "A", "-"


def acceptance(path: Path) -> dict[str, intervals.Estimate]:
    """For each `system` in the table, the share of its rows whose `mark` accepts them."""
    marks = defaultdict(list)
    with open_table(path, expect=["system", "mark"]) as table:
        for system, mark in table.texts(table.column("system"), table.column("mark")):
            if mark != LEFT_OUT:
                marks[system].append(mark == ACCEPTED)
    return {system: intervals.mean(own) for system, own in marks.items()}

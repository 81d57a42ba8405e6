"""A benchmark run on disk: JSON Lines that only grow, so a stopped run loses nothing that it finished.

The first line says what was run. Each later line is a row's outputs with the time and model calls since the previous
row, or the measured time of a BERT pass. Lines written by one process share a `sitting`.

A run is identified by its settings, style, data, samples, seed, device and precision, but not by retone's version.
"""

from __future__ import annotations

import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from retone.errors import FileError


@dataclass(frozen=True)
class Cost:
    """Means for one sentence. `passes` is the time in BERT passes, or None if such a pass was not timed."""

    rows: int
    model_calls: float
    seconds: float
    passes: float | None


@dataclass
class SavedRun:
    path: Path
    header: dict[str, Any]
    rows: dict[int, dict[str, Any]] = field(default_factory=dict)
    units: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    @classmethod
    def start(cls, path: Path, header: dict[str, Any], *, fresh: bool = False) -> SavedRun:
        """The run saved at `path`, or a new one."""
        if not fresh and path.is_file() and path.stat().st_size:
            return cls.read(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(header), encoding="utf-8")
        return cls(path, header)

    @classmethod
    def read(cls, path: Path) -> SavedRun:
        header, *records = [_parse(line) for line in path.read_bytes().split(b"\n")]
        if not {"name", "style", "data"}.issubset(header):
            raise FileError(f"{path} is not a run that `retone bench` saved.")
        run = cls(path, header)
        for record in records:
            run._note(record)
        return run

    def add(self, record: dict[str, Any]) -> None:
        with self.path.open("a", encoding="utf-8") as file:
            # The newline comes first, to end any line that a killed process left incomplete.
            file.write("\n" + json.dumps(record))
        self._note(record)

    def _note(self, record: dict[str, Any]) -> None:
        if "row" in record:
            self.rows[record["row"]] = record
        elif "seconds_per_pass" in record:
            self.units[record["sitting"]].append(record["seconds_per_pass"])

    def cost(self) -> Cost:
        """The mean over every saved row. Rows run in batches, so the cost of a subset of them is not known."""
        rows = list(self.rows.values())
        timed = [(row, fmean(units)) for row in rows if (units := self.units.get(row["sitting"]))]
        return Cost(
            len(rows),
            fmean(row["model_calls"] for row in rows),
            fmean(row["seconds"] for row in rows),
            fmean(row["seconds"] / unit for row, unit in timed) if timed else None,
        )


def _parse(line: bytes) -> dict[str, Any]:
    """Empty for a line that was cut short; its row is simply run again."""
    try:
        record = json.loads(line)
    except ValueError:
        return {}
    return record if isinstance(record, dict) else {}

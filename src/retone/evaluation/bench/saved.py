"""A benchmark run on disk: JSON Lines that only grow, so a stopped run loses nothing that it finished.

The first line says what was run. Each later one is a row's outputs with the work since the row before, or a
measurement of the unit of cost. Lines written by one process share a `sitting`.

A run is known by its settings, style, data, samples, seed, device and precision, but not by retone's code.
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
    """Means for one sentence. The passes are None where the unit was not measured."""

    rows: int
    model_calls: float
    seconds: float
    passes: float | None
    passes_outside_models: float | None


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
            file.write("\n" + json.dumps(record))  # the break comes first, to close a line that a kill cut short
        self._note(record)

    def _note(self, record: dict[str, Any]) -> None:
        if "row" in record:
            self.rows[record["row"]] = record
        elif "seconds_per_pass" in record:
            self.units[record["sitting"]].append(record["seconds_per_pass"])

    def cost(self) -> Cost:
        """Over every saved row: rows are worked on in batches, so the work cannot be split among them."""
        rows = list(self.rows.values())
        timed = [(row, fmean(units)) for row in rows if (units := self.units.get(row["sitting"]))]
        return Cost(
            len(rows),
            fmean(row["model_calls"] for row in rows),
            fmean(row["seconds"] for row in rows),
            fmean(row["seconds"] / unit for row, unit in timed) if timed else None,
            fmean((row["seconds"] - row["model_seconds"]) / unit for row, unit in timed) if timed else None,
        )


def _parse(line: bytes) -> dict[str, Any]:
    """Empty for a line that was cut short; its row is simply run again."""
    try:
        record = json.loads(line)
    except ValueError:
        return {}
    return record if isinstance(record, dict) else {}

"""A blind reader's marks, as `benchmarks/readings/` keeps them.

Each line is one system's output for one row, with the reader's `mark`. A is acceptable; R is a reversal; S, G and M
are faults of style, grammar and meaning; and "-" says that the source needed no rewrite, which leaves the row out.
"""

from __future__ import annotations

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from retone.errors import FileError
from retone.evaluation.intervals import Estimate

ACCEPTED, LEFT_OUT = "A", "-"

Marked = dict[str, Any]


def read_marks(path: Path) -> dict[str, list[Marked]]:
    """The rows that count, for each system. Where the lines name a style, the key is "STYLE, SYSTEM"."""
    systems = defaultdict(list)
    try:
        for row in map(json.loads, filter(bytes.strip, path.read_bytes().splitlines())):
            if row["mark"] != LEFT_OUT:
                systems[", ".join(filter(None, (row.get("style"), row["system"])))].append(row)
    except (ValueError, KeyError, TypeError) as error:
        raise FileError(f"Each line of {path} must be a JSON object with a `system` and a `mark`.") from error
    return dict(systems)


def acceptance(rows: Sequence[Marked]) -> Estimate:
    """The share of the rows that were accepted, with its 95% interval by the normal approximation."""
    share = fmean(row["mark"] == ACCEPTED for row in rows)
    margin = 1.96 * math.sqrt(share * (1 - share) / len(rows))
    return Estimate(share, share - margin, share + margin)

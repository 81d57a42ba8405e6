"""Reading an output back, by each format's plain library and with none of the guesses that an input needs."""

from __future__ import annotations

import csv
import gzip
import io
import json
from contextlib import closing
from pathlib import Path
from typing import IO, Any

from retone.extras import require


def count_rows(path: Path, format: str, *, compressed: bool) -> int | None:
    """None if the file cannot be read to its end."""
    try:
        file: Any = gzip.GzipFile(path) if compressed else path.open("rb")
        with file:
            return _count(file, format)
    except Exception:  # each library has errors of its own for a file that is cut short
        return None


def _count(file: IO[bytes], format: str) -> int:
    if format == "parquet":
        return sum(map(len, require("pyarrow.parquet").ParquetFile(file).iter_batches(1024)))
    if format == "xlsx":
        with closing(require("openpyxl").load_workbook(file, read_only=True)) as book:
            return sum(1 for _ in book.active.iter_rows(values_only=True)) - 1
    if format in ("csv", "tsv"):
        csv.field_size_limit(2**31 - 1)
        rows = csv.reader(io.TextIOWrapper(file, "utf-8", newline=""), "excel" if format == "csv" else "excel-tab")
        width = len(next(rows))
        return sum(len(row) == width for row in rows)
    if format == "text":
        return sum(line.endswith(b"\n") for line in file)
    return sum("status" in json.loads(line.rstrip(b",\n"), parse_int=str) for line in file if line[:1] not in b"[]")

"""Results into a file of any format. Every writer streams."""

from __future__ import annotations

import gzip
from contextlib import nullcontext
from typing import IO, cast

from retone.files.layout import Layout
from retone.files.writers import parquet, textual, xlsx
from retone.files.writers.textual import Pairs


def write_results(
    file: IO[bytes], format: str, layout: Layout, pairs: Pairs, *, compress: bool = False, escape: bool = True
) -> None:
    """Write each result beside its input row's values. `escape` keeps CSV and TSV results from opening as formulas."""
    # No name or time goes in the gzip header, so that equal runs give equal files.
    with gzip.GzipFile("", "wb", 6, file, mtime=0) if compress else nullcontext(file) as packed:
        sink = cast(IO[bytes], packed)
        if format in ("csv", "tsv"):
            textual.write_delimited(sink, layout, pairs, "," if format == "csv" else "\t", escape)
        else:
            _WRITERS[format](sink, layout, pairs)


_WRITERS = {
    "text": textual.write_lines,
    "json": textual.write_json,
    "jsonl": textual.write_json_lines,
    "xlsx": xlsx.write_xlsx,
    "parquet": parquet.write_parquet,
}

"""Running a format's `Writer`, through gzip if that is asked for."""

import gzip
from contextlib import nullcontext
from pathlib import Path
from typing import IO, cast

from retone.files.format import Writer
from retone.files.layout import Layout, Pairs


def write_results(file: IO[bytes], writer: Writer, layout: Layout, pairs: Pairs, *, compress: bool = False) -> None:
    # No name or time goes in the gzip header, so that equal runs give equal files.
    with gzip.GzipFile("", "wb", 6, file, mtime=0) if compress else nullcontext(file) as sink:
        writer.write(cast(IO[bytes], sink), layout, pairs)


def count_rows(path: Path, writer: Writer, *, compressed: bool) -> int | None:
    """The number of rows in a finished output, or None if it cannot be read to its end."""
    try:
        with gzip.GzipFile(path) if compressed else path.open("rb") as file:
            return writer.count_rows(cast(IO[bytes], file))
    except Exception:  # each library raises its own errors for a truncated file
        return None

"""`Format`: everything that the rest of retone needs to know about one file format."""

from __future__ import annotations

import gzip
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple, cast

if TYPE_CHECKING:
    from retone.files.layout import Layout, Pairs
    from retone.files.source import ReadOptions, Source
    from retone.files.table import Table


class Writer(NamedTuple):
    """Streams results into a table. `count_rows` reads the output back strictly, to check that no row was lost."""

    write: Callable[[IO[bytes], Layout, Pairs], None]
    count_rows: Callable[[IO[bytes]], int]
    max_rows: float = float("inf")
    max_columns: float = float("inf")
    outputs_only: bool = False  # it writes the rewritten texts with no status or other column


class CellSyntax(NamedTuple):
    """How a cell is written in the file, so that `--diff` can find it and replace it."""

    # From an old and a new text: each way that the file may spell the old one, with the new one spelt the same way.
    # A way in which the new one cannot be spelt is left out.
    spellings: Callable[[str, str, ReadOptions], Iterable[tuple[str, str]]]
    # What must match at a cell's start and at its end. `inside` matches a character that cannot border a cell.
    borders: tuple[str, str] = ("(?<!{inside})", "(?!{inside})")
    runs_formulas: bool = False  # a spreadsheet would run a cell such as `=1+1`, so an edit must not create one


@dataclass(frozen=True)
class Format:
    name: str  # for `--format`
    title: str  # for messages
    suffixes: tuple[str, ...]
    read: Callable[[Source, Format], Table]
    writer: Writer | None = None  # None for a document format, whose reader gives a `Document` that writes itself
    _: KW_ONLY
    library: str | None = None  # an optional dependency, checked before a run that would need it to write
    has_signature: Callable[[bytes], bool] = lambda head: False  # whether a file's first bytes mark this format
    trusts_suffix: bool = False  # a file with this suffix is read as this format, whatever its signature
    resembles: Callable[[str, set[str]], bool] = lambda start, columns: False  # for text whose suffix tells nothing
    needs_seeking: bool = False  # so a gzipped file must be unpacked to disk first
    is_json: bool = False  # each row spells its own keys, and the output satisfies `--json`
    has_types: bool = False  # its values may be numbers, dates and so on, rather than always text
    column_advice: str = "Choose one with {flag}"  # ends the error for a missing column
    cell_syntax: CellSyntax | None = None  # None if `--diff` cannot edit its cells
    upload_ratio: int | None = None  # bytes that the server will parse for each character it allows; None refuses it
    parsed_bytes: Callable[[bytes], int] = len  # how much of an upload counts toward that limit

    @property
    def is_document(self) -> bool:
        return self.writer is None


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

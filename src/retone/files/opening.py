"""`open_table`: the one way in for every command that reads a file."""

from __future__ import annotations

import re
import shutil
import sys
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import IO

from retone.errors import FileError, UsageError
from retone.files import formulas
from retone.files.formats import FORMATS, format_of
from retone.files.readers.delimited import open_delimited
from retone.files.readers.json import open_json
from retone.files.readers.lines import open_lines
from retone.files.readers.parquet import open_parquet
from retone.files.readers.xlsx import open_xlsx
from retone.files.source import Source
from retone.files.table import ReadOptions, Table, fold

_OWN_COLUMNS = {"row", "sample", "text", "target", "output", "status", "edits"}  # mark a table that retone wrote


def open_table(path: str | Path, options: ReadOptions | None = None, *, expect: Iterable[str | None] = ()) -> Table:
    """Open a file of any supported format, a Parquet folder, or "-" for standard input.

    `expect` names the columns that the caller will look up (None stands for `text`). They help to find a header under
    a title, and the right sheet; none of them has to be there.

        with open_table("reviews.csv", expect=["text", "label"]) as table:
            pairs = list(table.texts(table.column(), table.column("label", flag="--label-column")))
    """
    options = options or ReadOptions()
    expected = [name or "text" for name in expect] or ["text"]
    with ExitStack() as cleanup:
        source = _source(path, options, cleanup)
        format = _format(source, format_of(Path(path)), expected, options)
        if format in ("xlsx", "parquet") and source.path.is_file():
            source = _unpacked(source, cleanup)
        table = _open(source, format, expected, options)
        own = format in ("csv", "tsv") and _OWN_COLUMNS.issubset(table.columns)
        return replace(
            table,
            files=table.files if source.path.is_dir() else (source.path,),
            escaped=formulas.RESULT_COLUMNS if own else frozenset(),
            cleanup=cleanup.pop_all(),
        )


def _open(source: Source, format: str, expected: Sequence[str], options: ReadOptions) -> Table:
    match format:
        case "csv" | "tsv":
            return open_delimited(source, format, expected, options)
        case "json" | "jsonl":
            return open_json(source, format, expected)
        case "xlsx":
            return open_xlsx(source, expected, options)
        case "parquet":
            return open_parquet(source.path, source.name)
        case "text":
            return open_lines(source)
    raise UsageError(f"Unknown format {format!r}. The formats are {', '.join(FORMATS)}.")


def _source(given: str | Path, options: ReadOptions, cleanup: ExitStack) -> Source:
    path, name = Path(given).expanduser(), "standard input" if str(given) == "-" else str(given)
    try:
        if str(given) == "-":
            path = _copied(sys.stdin.buffer, cleanup)
        elif not path.is_file() and not path.is_dir():  # a pipe gives its bytes only once
            with path.open("rb") as pipe:
                path = _copied(pipe, cleanup)
    except OSError as error:
        raise FileError(f"Cannot read {name}: {error.strerror}") from error
    return Source(path, name, options.encoding)


def _copied(stream: IO[bytes], cleanup: ExitStack) -> Path:
    path = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="retone-"))) / "input"
    with path.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    return path


def _unpacked(source: Source, cleanup: ExitStack) -> Source:
    """These formats are read from the end, which a gzip stream does not allow."""
    with source.binary() as file:
        return source if file.seekable() else replace(source, path=_copied(file, cleanup))


def _format(source: Source, named: str | None, expected: Sequence[str], options: ReadOptions) -> str:
    if options.format:
        return {"txt": "text"}.get(options.format.lower(), options.format.lower())
    if source.path.is_dir():
        return "parquet"
    head = source.head()
    if head.startswith(b"PK\x03\x04"):
        return "xlsx"
    if head.startswith(b"PAR1\x15"):
        return "parquet"
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        raise FileError(f"{source.name} is an old .xls workbook or has a password. Save it as plain .xlsx or as CSV.")
    if named not in (None, "text"):
        return str(named)
    if options.delimiter or options.header_line is not None:
        return "csv"
    return _sniffed(source, expected)


def _sniffed(source: Source, expected: Sequence[str]) -> str:
    """Text, unless it starts by naming an expected column. Excel's "Unicode Text" is TSV in a .txt file."""
    with source.text() as file:
        start = file.read(2**16).lstrip()
    wanted = {fold(name) for name in expected}
    if re.match(r'(\[\s*)?\{\s*"', start) and wanted & {fold(key) for key in re.findall(r'"([^"]*)"\s*:', start)}:
        return "json"
    first = re.split(r"[\r\n]", start, maxsplit=1)[0]
    names = [fold(cell.strip('"')) for cell in re.split("\t|[,;|](?! )", first)]
    if first.lower().startswith("sep=") or (wanted.intersection(names) and (len(names) > 1 or "text" not in wanted)):
        return "tsv" if "\t" in first else "csv"
    return "text"

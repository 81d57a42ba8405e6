"""`open_table`: the one way in for every command that reads a file."""

from __future__ import annotations

import io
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
from retone.files.documents.opening import open_document
from retone.files.formats import DOCUMENTS, FORMATS, format_of
from retone.files.readers.delimited import open_delimited
from retone.files.readers.grid import is_prose
from retone.files.readers.json import open_json
from retone.files.readers.lines import open_lines
from retone.files.readers.parquet import open_parquet
from retone.files.readers.xlsx import open_xlsx
from retone.files.source import Source
from retone.files.table import ReadOptions, Table, fold

_OWN_COLUMNS = {"row", "sample", "text", "target", "output", "status", "edits"}  # mark a table that retone wrote


def open_table(
    path: str | Path, options: ReadOptions | None = None, *, expect: Iterable[str | None] = (), paragraphs: bool = False
) -> Table:
    """Open a file of any supported format, a Parquet folder, or "-" for standard input.

    `expect` names the columns that the caller will look up (None stands for `text`). They help to find a header under
    a title, and the right sheet; none of them has to be there. The rows of a Word document are its paragraphs. Those of
    Markdown or HTML are its lines, or with `paragraphs`, those.

        with open_table("reviews.csv", expect=["text", "label"]) as table:
            pairs = list(table.texts(table.column(), table.column("label", flag="--label-column")))
    """
    options = options or ReadOptions()
    with ExitStack() as cleanup:
        return _table(_source(path, options, cleanup), options, expect, paragraphs, cleanup)


def open_bytes(
    data: bytes, name: str, options: ReadOptions, *, expect: Iterable[str | None] = (), paragraphs: bool = False
) -> Table:
    """`open_table`, for a file that is in memory. Its `name` is never opened."""
    with ExitStack() as cleanup:
        source = Source(_copied(io.BytesIO(data), cleanup), name, options.encoding)
        return _table(source, options, expect, paragraphs, cleanup)


def _table(
    source: Source, options: ReadOptions, expect: Iterable[str | None], paragraphs: bool, cleanup: ExitStack
) -> Table:
    expected = [name or "text" for name in expect] or ["text"]
    format = _format(source, format_of(Path(source.name)), expected, options)
    if format in ("xlsx", "parquet") and source.path.is_file():
        source = _unpacked(source, cleanup)
    table = (
        open_document(source, format, paragraphs) if format in DOCUMENTS else _open(source, format, expected, options)
    )
    return replace(
        table,
        files=table.files if source.path.is_dir() else (source.path,),
        escaped=frozenset(table.columns if format in ("csv", "tsv") and _OWN_COLUMNS.issubset(table.columns) else ()),
        cleanup=cleanup.pop_all(),
        source=source,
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
    raise UsageError(f"Unknown format {format!r}. The formats are {', '.join((*FORMATS, *DOCUMENTS))}.")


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
        return format_of(Path(f"a.{options.format}")) or options.format.lower()
    if source.path.is_dir():
        return "parquet"
    head = source.head()
    if named == "docx" or (head.startswith(b"PK\x03\x04") and named != "xlsx" and b"word/" in head):
        return "docx"
    if head.startswith(b"PK\x03\x04"):
        return "xlsx"
    if head.startswith(b"%PDF-"):
        raise FileError(f"{source.name} is a PDF, which retone does not read. Save it as Word or as text.")
    if head.startswith(b"PAR1\x15"):
        return "parquet"
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        raise FileError(f"{source.name} is an old .xls or .doc file, or has a password. Save it as .xlsx or .docx.")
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
    first, *rest = re.split(r"[\r\n]+", start, maxsplit=2)
    names = [fold(cell.strip('"')) for cell in re.split("\t|[,;|](?! )", first)]
    parted = len(names) > 1 and not any(map(is_prose, names)) and all(re.search("[\t,;|]|^$", row) for row in rest[:1])
    if first.lower().startswith("sep=") or (wanted.intersection(names) and (parted or "text" not in wanted)):
        return "tsv" if "\t" in first else "csv"
    return "text"

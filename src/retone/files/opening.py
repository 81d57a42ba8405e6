"""`open_table`: how every command reads a file."""

from __future__ import annotations

import io
import shutil
import sys
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import IO

from retone.errors import FileError, UsageError
from retone.files.format import Format, ReadRequest
from retone.files.formats import FORMATS, format_of
from retone.files.formats.delimited import CSV
from retone.files.formats.parquet import PARQUET
from retone.files.formats.text import TEXT
from retone.files.source import Source
from retone.files.table import ReadOptions, Table, fold


def open_table(
    path: str | Path, options: ReadOptions | None = None, *, expect: Iterable[str | None] = (), paragraphs: bool = False
) -> Table:
    """Open a file of any supported format, a Parquet folder, or "-" for standard input.

    `expect` names the columns that the caller will look up (None stands for `text`). They help to find a header under
    a title, and the right sheet; none of them has to be there. A Word document has a row for each paragraph. Markdown
    and HTML have a row for each line, or for each paragraph if `paragraphs` is set.

        with open_table("reviews.csv", expect=["text", "label"]) as table:
            pairs = list(table.texts(table.column(), table.column("label", flag="--label-column")))
    """
    options = options or ReadOptions()
    with ExitStack() as cleanup:
        return _table(_source(path, options, cleanup), options, expect, paragraphs, cleanup)


def open_bytes(
    data: bytes, name: str, options: ReadOptions, *, expect: Iterable[str | None] = (), paragraphs: bool = False
) -> Table:
    """`open_table` for a file in memory. `name` only supplies the suffix and appears in messages."""
    with ExitStack() as cleanup:
        source = Source(_copied(io.BytesIO(data), cleanup), name, options.encoding)
        return _table(source, options, expect, paragraphs, cleanup)


def _table(
    source: Source, options: ReadOptions, expect: Iterable[str | None], paragraphs: bool, cleanup: ExitStack
) -> Table:
    expected = [name or "text" for name in expect] or ["text"]
    format = _detect(source, expected, options)
    if format.needs_seeking and source.path.is_file():
        with source.binary() as file:
            source = source if file.seekable() else replace(source, path=_copied(file, cleanup))
    table = format.read(source, request := ReadRequest(format, options, expected, paragraphs))
    return replace(
        table, files=table.files or (source.path,), cleanup=cleanup.pop_all(), source=source, request=request
    )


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


def _detect(source: Source, expected: Sequence[str], options: ReadOptions) -> Format:
    """Go by `--format`, then the file's first bytes, then its suffix, then what its text looks like."""
    if options.format:
        by_name = {format.name: format for format in FORMATS}
        if chosen := format_of(Path(f"a.{options.format}")) or by_name.get(options.format.lower()):
            return chosen
        raise UsageError(f"Unknown format {options.format.lower()!r}. The formats are {', '.join(by_name)}.")
    if source.path.is_dir():
        return PARQUET
    head, named = source.head(), format_of(Path(source.name))
    if named and (named.trusts_suffix or named.has_signature(head)):
        return named
    if signed := [format for format in FORMATS if format.has_signature(head)]:
        return signed[-1]
    if head.startswith(b"%PDF-"):
        raise FileError(f"{source.name} is a PDF, which retone does not read. Save it as Word or as text.")
    if head.startswith(b"\xd0\xcf\x11\xe0"):
        raise FileError(f"{source.name} is an old .xls or .doc file, or has a password. Save it as .xlsx or .docx.")
    if named and named is not TEXT:  # tables are often saved as .txt, so that suffix settles nothing
        return named
    if options.delimiter or options.header_line is not None:
        return CSV
    with source.text() as file:
        start, columns = file.read(2**16).lstrip(), {*map(fold, expected)}
    return next((format for format in reversed(FORMATS) if format.resembles(start, columns)), TEXT)

"""`open_table`: how every command reads a file."""

from __future__ import annotations

import io
import shutil
import sys
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import IO

from retone.errors import FileError, UsageError
from retone.files.format import Format
from retone.files.formats import FORMATS, format_of
from retone.files.formats.delimited import CSV
from retone.files.formats.parquet import PARQUET
from retone.files.formats.text import TEXT
from retone.files.source import ReadOptions, Source
from retone.files.table import Table, fold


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
    file, name = Path(path).expanduser(), "standard input" if str(path) == "-" else str(path)
    if str(path) == "-":
        return open_bytes(sys.stdin.buffer, name, options, expect=expect, paragraphs=paragraphs)
    if file.is_file() or file.is_dir():
        return _read(Source(file, name, options or ReadOptions(), _expected(expect), paragraphs), ExitStack())
    try:
        with file.open("rb") as pipe:  # it gives its bytes only once, so they are copied
            return open_bytes(pipe, name, options, expect=expect, paragraphs=paragraphs)
    except OSError as error:
        raise FileError(f"Cannot read {name}: {error.strerror}") from error


def open_bytes(
    data: bytes | IO[bytes],
    name: str,
    options: ReadOptions | None = None,
    *,
    expect: Iterable[str | None] = (),
    paragraphs: bool = False,
) -> Table:
    """`open_table` for a file in memory or a stream. `name` only supplies the suffix and appears in messages."""
    with ExitStack() as cleanup:
        copy = _copied(io.BytesIO(data) if isinstance(data, bytes) else data, cleanup)
        return _read(Source(copy, name, options or ReadOptions(), _expected(expect), paragraphs, is_copy=True), cleanup)


def _expected(names: Iterable[str | None]) -> list[str]:
    return [name or "text" for name in names] or ["text"]


def _read(source: Source, cleanup: ExitStack) -> Table:
    with cleanup:
        format = _detect(source)
        if format.needs_seeking and source.path.is_file():
            with source.binary() as file:
                source.path = source.path if file.seekable() else _copied(file, cleanup)
        table = format.read(source, format)
        return replace(table, files=table.files or (source.path,), cleanup=cleanup.pop_all(), source=source)


def _copied(stream: IO[bytes], cleanup: ExitStack) -> Path:
    path = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="retone-"))) / "input"
    with path.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    return path


def _detect(source: Source) -> Format:
    """Go by `--format`, then the file's first bytes, then its suffix, then what its text looks like."""
    options = source.options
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
        start, columns = file.read(2**16).lstrip(), {*map(fold, source.expected)}
    return next((format for format in reversed(FORMATS) if format.resembles(start, columns)), TEXT)

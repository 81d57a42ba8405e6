"""Plain text: one text a line. A blank line among them is a row too, so that output and input lines pair up."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO

from retone.files.format import CellSyntax, Format, Writer
from retone.files.layout import Layout, Pairs
from retone.files.source import Source, bounded_lines, decoded, encoding_of, whole_characters
from retone.files.spelling import as_line, utf8
from retone.files.table import Row, Table


def open_lines(source: Source, format: Format) -> Table:
    # Editors leave blank lines at the end of a file, and those are not rows.
    last = max((number for number, line in enumerate(source.lines(), 1) if line.strip()), default=0)
    return Table(source.name, TEXT, ("text",), lambda: _rows(islice(source.lines(), last)))


def stream_lines(stream: io.BufferedReader, name: str, encoding: str | None = None) -> Table:
    """A pipe's lines as they arrive. Unlike other tables, this one can be read only once."""

    def lines() -> Iterator[str]:
        sample = whole_characters(stream.peek())
        with decoded(stream, encoding_of(sample, name, encoding), name) as text:
            yield from bounded_lines(text, name)

    return Table(name, TEXT, ("text",), lambda: _rows(lines()), once=True)


def _rows(lines: Iterable[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        yield Row(number, {"text": line.rstrip("\r\n")})


def _write(file: IO[bytes], layout: Layout, pairs: Pairs) -> None:
    for _, result in pairs:
        file.write(utf8(f"{as_line(result['output'])}\n"))


TEXT = Format(
    "text",
    "text",
    (".txt", ".text"),
    open_lines,
    Writer(_write, lambda file: sum(line.endswith(b"\n") for line in file), outputs_only=True),
    column_advice="It was read as one text a line; if it is a table, say which kind with --format",
    cell_syntax=CellSyntax(lambda old, new, options: [(old, new)] if {"\r", "\n"}.isdisjoint(new) else []),
    upload_ratio=20,
)

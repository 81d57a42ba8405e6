"""Plain text: one text a line. A blank line among them is a row too, so that output and input lines pair up."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator
from itertools import islice

from retone.files.source import Source, bounded_lines, decoded, encoding_of
from retone.files.table import Row, Table


def open_lines(source: Source) -> Table:
    # Editors leave blank lines at the end of a file, and nobody means them as texts.
    last = max((number for number, line in enumerate(source.lines(), 1) if line.strip()), default=0)
    return Table(source.name, "text", ("text",), lambda: _rows(islice(source.lines(), last)))


def stream_lines(stream: io.BufferedReader, name: str, encoding: str | None = None) -> Table:
    """A pipe's lines as they arrive. Unlike other tables, this one can be read only once."""

    def lines() -> Iterator[str]:
        with decoded(stream, encoding_of(stream.peek(), name, encoding), name) as text:
            yield from bounded_lines(text, name)

    return Table(name, "text", ("text",), lambda: _rows(lines()), once=True)


def _rows(lines: Iterable[str]) -> Iterator[Row]:
    for number, line in enumerate(lines, 1):
        yield Row(number, {"text": line.rstrip("\r\n")})

"""CSV and TSV. The `csv` module parses; this finds the dialect and keeps a broken row from swallowing others."""

from __future__ import annotations

import codecs
import csv
import io
import logging
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from types import SimpleNamespace
from typing import IO, Any, NamedTuple, Self

import regex

from retone.errors import FileError, UsageError
from retone.files import formulas, limits
from retone.files.format import CellSyntax, Format, Writer
from retone.files.grid import DELIMITERS, HEAD_RECORDS, HEADER_ADVICE, Record, find_header, is_prose, table_under
from retone.files.layout import Layout, Pairs
from retone.files.source import ReadOptions, Source
from retone.files.spelling import as_cell, counted, utf8
from retone.files.table import Table, fold, has_undecodable

_OWN_COLUMNS = {"row", "sample", "text", "target", "output", "status", "edits"}  # mark a table that retone wrote
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)
_HEAD_LINES = 2000
_HEAD_CHARACTERS = 2**20


class Dialect(NamedTuple):
    delimiter: str
    quotes: bool
    padded: bool = False  # a space follows each delimiter


def _read(usual_delimiter: str, source: Source, format: Format) -> Table:
    options = source.options
    csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_CHARACTERS))
    head = _head(source, options.header_line or 0)
    declared = _SEP_LINE.fullmatch(head[0]) if head else None
    if declared:
        head[0] = "\n"
    if options.delimiter:
        delimiters = _checked_delimiter(options.delimiter)
    else:
        delimiters = declared[1] if declared else usual_delimiter + DELIMITERS
    trials = [_read_head(head, delimiter, source) for delimiter in dict.fromkeys(delimiters)]
    _, dialect, header = max(trials, key=lambda trial: trial[0])  # a tie goes to the format's own delimiter

    def records() -> Iterator[Record]:
        assert header is not None
        strict_file = None if options.quotes else source.name
        return islice(
            _records(source.lines(), dialect, len(header.cells), header.line, strict_file), bool(declared), None
        )

    table = table_under(header, records, source, format)
    is_bare_utf8 = source.encoding == "utf-8" and not source.head().startswith(codecs.BOM_UTF8)
    return replace(table, escaped=_OWN_COLUMNS.issubset(table.columns), wants_mark=not is_bare_utf8)


def _head(source: Source, header_line: int) -> list[str]:
    lines, size = [], 0
    for line in islice(source.lines(), header_line + _HEAD_LINES):
        lines.append(line)
        size += len(line)
        if size > _HEAD_CHARACTERS and len(lines) > header_line:
            break
    return lines


def _checked_delimiter(given: str) -> str:
    delimiter = "\t" if given.lower() in ("tab", r"\t") else given
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise UsageError(f"--delimiter takes one character or `tab`, not {given!r}.")
    return delimiter


def _read_head(head: list[str], delimiter: str, source: Source) -> tuple[tuple[float, ...], Dialect, Record | None]:
    """Read the first lines with one delimiter, and score how much they then look like a table."""
    options = source.options
    quotes = options.quotes if options.quotes is not None else delimiter != "\t" or _tabs_use_quotes(head)
    dialect = Dialect(delimiter, quotes)
    records = list(islice(_records(head, dialect), HEAD_RECORDS + (options.header_line or 0)))
    header = find_header(records, source)
    if header is None:
        return (0,), dialect, None
    if len(header.cells) > 1 and all(cell.startswith(" ") for cell in header.cells[1:]) and delimiter != " ":
        dialect = dialect._replace(padded=True)
        records = list(islice(_records(head, dialect), len(records)))
        header = next((record for record in records if record.line == header.line), header)
    body = [record for record in records if record.filled and record.line >= header.line]
    fitting = sum(len(record.cells) == len(header.cells) and not record.problem for record in body)
    share = fitting / sum(1 for record in records if record.filled)
    return (header.names_any(source.expected), len(header.cells) > 1 and share >= 0.5, share), dialect, header


def _tabs_use_quotes(head: list[str]) -> bool:
    """Spreadsheets quote TSV cells as CSV does, while most scripts write quotes as they come."""
    if any(record.problem for record in _records(head[:-1] if len(head) >= _HEAD_LINES else head, Dialect("\t", True))):
        return any(re.search(r'(?:^|\t)"[^\t]*\w""', line) for line in head)
    bare = r'(?:^|\t)[^"\t][^\t]*(?<!")"[^"\t\r\n]'  # a lone quote inside a cell that does not start with one
    return not any(re.search(bare, line[:10_000]) for line in head)


class _RewindableLines:
    """Lines for `csv.reader`, which can be handed back when a record turns out to be broken."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = iter(lines)
        self._returned: deque[str] = deque()
        self._size = 0
        self.taken: list[str] = []

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        line = self._returned.popleft() if self._returned else next(self._lines)
        self._size = self._size + len(line) if self.taken else len(line)
        self.taken.append(line)
        if self._size > limits.RECORD_CHARACTERS or line.count(",") + line.count("\t") > limits.RECORD_CHARACTERS // 16:
            raise csv.Error("too long")
        return line

    def keep_first_only(self) -> str:
        self._returned.extendleft(reversed(self.taken[1:]))
        del self.taken[1:]
        return self.taken[0].rstrip("\r\n")


def _records(
    lines: Iterable[str], dialect: Dialect, width: int = 0, header_line: int = 0, strict_file: str | None = None
) -> Iterator[Record]:
    """`width` is the header's, or 0 if unknown. If `strict_file` names the file, ambiguous quotes raise an error."""
    feed = _RewindableLines(lines)
    reader = csv.reader(
        feed,
        delimiter=dialect.delimiter,
        quoting=csv.QUOTE_MINIMAL if dialect.quotes else csv.QUOTE_NONE,
        skipinitialspace=dialect.padded,
        strict=True,
    )
    line = 1
    while True:
        problem = None
        try:
            cells = next(reader)
            if width and len(cells) > width and len(feed.taken) > 1 and line > header_line:
                raise csv.Error("two stray quotes have joined rows")
        except StopIteration:
            return
        except csv.Error:
            cells, problem = _recover_cells(feed.keep_first_only(), dialect, width)
        if strict_file and line > header_line and _may_be_rows(feed.taken, dialect.delimiter, width):
            raise FileError(
                f"{strict_file}, lines {line} to {line + len(feed.taken) - 1} could be one quoted cell, or rows with "
                "stray quotes. Pass --quotes if they are one row, or --no-quotes."
            )
        if width == 1 and len(cells) > 1 and not feed.taken[0].startswith('"'):
            cells = [feed.keep_first_only()]  # with one column, a comma can only be part of the text
        if any(map(has_undecodable, feed.taken)):
            problem = "it holds bytes that are not valid in the file's encoding; --encoding may mend it"
        yield Record(line, cells, problem)
        line += len(feed.taken)
        feed.taken.clear()


def _may_be_rows(lines: Sequence[str], delimiter: str, width: int) -> bool:
    """Whether one record's lines would each be a whole row, but for a lone quote in the first and the last."""
    whole = (
        line.count(delimiter) == width - 1 and (delimiter == "\t" or f"{delimiter} " not in line) for line in lines
    )
    return min(len(lines), width) > 1 and all(whole) and lines[0].count('"') == lines[-1].count('"') == 1


def _recover_cells(line: str, dialect: Dialect, width: int) -> tuple[list[str], str | None]:
    """Split a line that is not valid CSV. Also return a problem, unless there is only one sensible way to split it."""
    cells, delimiter = line.split(dialect.delimiter, limits.COLUMNS), re.escape(dialect.delimiter)
    if len(cells) == width and dialect.delimiter == "\t":
        return cells, None
    cell = rf' *+"((?:[^"]|"")*+)" *+|([^"{delimiter}]*+(?:"[^"{delimiter}]*+"[^"{delimiter}]*+)*+)'
    found = regex.fullmatch(rf"(?:({cell})(?:{delimiter}|$)){{{width}}}", line) if 0 < width <= len(cells) else None
    if found:
        return [*map(_unwrapped, found.captures(1))], None
    return cells, "a quote is not closed or not doubled; if quotes are ordinary characters here, pass --no-quotes"


def _unwrapped(cell: str) -> str:
    wrapped = re.fullmatch(r'\s*"((?:[^"]|"")*+)"\s*', cell)
    return wrapped[1].replace('""', '"') if wrapped else cell


def _write(delimiter: str, file: IO[bytes], layout: Layout, pairs: Pairs) -> None:
    # `csv` quotes a CR in a cell only if its line terminator has one. So it writes CRLF, which is then changed to LF.
    writer = csv.writer(SimpleNamespace(write=lambda line: file.write(utf8(f"{line[:-2]}\n"))), delimiter=delimiter)
    # A CSV's other columns open in a spreadsheet as they did before, such as `-5` as a number, unless they would run.
    as_before = {*layout.carried.values()} - {layout.names[layout.column]} if layout.table.format in (CSV, TSV) else ()
    is_risky = [formulas.is_active if name in as_before else formulas.is_formula for name in layout.columns]

    def write(cells: Sequence[Any]) -> int:
        """Write a row, and count its escaped cells."""
        escapes = [
            layout.escapes_formulas and isinstance(cell, str) and risky(cell)
            for cell, risky in zip(cells, is_risky, strict=True)
        ]
        writer.writerow("'" * escape + as_cell(cell) for cell, escape in zip(cells, escapes, strict=True))
        return sum(escapes)

    if layout.table.wants_mark:
        file.write(codecs.BOM_UTF8)
    escaped = write(layout.columns)
    for values, result in pairs:
        own = values | {layout.column: result["text"]} if layout.table.escaped else values
        escaped += write(layout.as_cells(own, result))
    if escaped:
        logging.getLogger("retone").info(
            "Put ' before %s that a spreadsheet would take for a formula. "
            "If a program will read the file, pass --no-escape, or write .jsonl or .parquet.",
            counted(escaped, "cell"),
        )


def _count_rows(delimiter: str, file: IO[bytes]) -> int:
    csv.field_size_limit(2**31 - 1)
    rows = csv.reader(io.TextIOWrapper(file, "utf-8-sig", newline=""), delimiter=delimiter)
    width = len(next(rows))
    return sum(len(row) == width for row in rows)


def _resembles(delimiter: str, start: str, columns: set[str]) -> bool:
    """Whether the text starts with a header that names one of the columns. Excel saves TSV in .txt files."""
    first, *rest = re.split(r"[\r\n]+", start, maxsplit=2)
    names = [fold(cell.strip('"')) for cell in re.split("\t|[,;|](?! )", first)]
    parted = len(names) > 1 and not any(map(is_prose, names)) and all(re.search("[\t,;|]|^$", row) for row in rest[:1])
    is_header = not columns.isdisjoint(names) and (parted or "text" not in columns)
    return (is_header or first.lower().startswith("sep=")) and ("\t" in first) == (delimiter == "\t")


def _spellings(delimiter: str, old: str, new: str, options: ReadOptions) -> Iterator[tuple[str, str]]:
    quoted = ['"' + text.replace('"', '""') + '"' for text in (old, new)]
    quotes = delimiter != "\t" if options.quotes is None else options.quotes
    special = _checked_delimiter(options.delimiter or delimiter) + (f'{DELIMITERS}"' if quotes else "") + "\r\n"
    yield quoted[0], quoted[1]
    if not any(mark in new and mark not in old for mark in special):
        yield old, new
    elif quotes:
        yield old, quoted[1]


def _format(name: str, suffixes: tuple[str, ...], delimiter: str) -> Format:
    return Format(
        name,
        name.upper(),
        suffixes,
        partial(_read, delimiter),
        Writer(partial(_write, delimiter), partial(_count_rows, delimiter)),
        resembles=partial(_resembles, delimiter),
        column_advice=HEADER_ADVICE,
        cell_syntax=CellSyntax(partial(_spellings, delimiter), runs_formulas=True),
        upload_ratio=20,
    )


CSV, TSV = _format("csv", (".csv",), ","), _format("tsv", (".tsv", ".tab"), "\t")

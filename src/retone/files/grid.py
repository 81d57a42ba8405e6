"""What CSV and xlsx share: finding the header under any title, and pairing cells with its names."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import dropwhile
from typing import Any, NamedTuple

from retone.errors import FileError
from retone.files import limits
from retone.files.format import Format
from retone.files.source import Source
from retone.files.table import Row, Table, fold
from retone.text.inflection import parts_of_speech

DELIMITERS = ",;\t|"
HEAD_RECORDS = 200  # how many records are searched for the header
HEADER_ADVICE = "Choose one with {flag}, or say where the header is with --header-line (0 for none)"


class Record(NamedTuple):
    line: int
    cells: list[Any]
    problem: str | None = None
    doubtful: bool = False  # chosen as the header, but just as likely to be a data row

    @property
    def filled(self) -> int:
        return sum(not is_blank(cell) for cell in self.cells)

    @property
    def span(self) -> int:
        """How many columns this record would name as a header, counting an unnamed index column."""
        return self.filled + (self.filled == len(self.cells) - 1 and is_blank(self.cells[0]))

    @property
    def has_values(self) -> bool:
        """Whether a cell is a sentence or a number, as a column's name seldom is."""
        return any(is_prose(str(cell)) or re.fullmatch(r"[\d\s.,:/-]+", str(cell)) for cell in self.cells)

    def names_any(self, expected: Sequence[str]) -> bool:
        wanted = {fold(name) for name in expected}
        return any(isinstance(cell, str) and fold(cell[:500]) in wanted for cell in self.cells)


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def find_header(head: Sequence[Record], source: Source) -> Record | None:
    """Find the header among the first records. With `header_line` 0, make one that names the columns 1, 2, ..."""
    expected, header_line = source.expected, source.options.header_line
    records = [record for record in head if record.filled]
    if not records:
        return None
    if header_line == 0:
        return Record(0, [str(index + 1) for index in range(max(len(record.cells) for record in records))])
    if header_line is not None:
        return next((record for record in records if record.line >= header_line), None)
    records = [*dropwhile(lambda record: _is_comment(record, expected), records)] or records
    named = next((record for record in records if record.names_any(expected)), None)
    if named is None:
        usual = Counter(record.filled for record in reversed(records)).most_common(1)[0][0]
        full = next(record for record in records if record.span >= usual)  # a title fills fewer cells than rows do
        header = records[0] if full.has_values and records[0].span == 1 and is_prose(str(full.cells[-1])) else full
        lone = str(header.cells[0]) if len(header.cells) == 1 else ""
        return header._replace(doubtful=bool(lone) and not _may_be_a_name(lone))
    # A cell that matches a column's name may be mere data, if an earlier record is wide enough to be the header.
    rivals = [record for record in records if record.line < named.line and record.span >= named.filled]
    set_apart = not head[head.index(named) - 1].filled
    if not rivals or (len(rivals) == 1 and set_apart and not named.has_values):
        return named
    if named.has_values or (len(rivals) > 1 and not set_apart):
        return rivals[0]._replace(doubtful=rivals[0].span == 1 and len(str(rivals[0].cells[0]).split()) > 1)
    return named._replace(doubtful=True)


def _may_be_a_name(cell: str) -> bool:
    """Whether it is one word that can be a noun, or that the dictionary lacks. "Terrible" is a text, and no name."""
    if len(cell.split()) > 1 or is_prose(cell):
        return False
    roles = parts_of_speech(cell.strip().lower())
    return not roles or "NOUN" in roles


def _is_comment(record: Record, expected: Sequence[str]) -> bool:
    return bool(re.match(r"#+ \w", str(record.cells[0]))) and not record.names_any(expected)


def table_under(
    header: Record | None, records: Callable[[], Iterable[Record]], source: Source, format: Format
) -> Table:
    """The table whose rows are the records after `header`. With no header, the file is empty."""
    if header is None:
        return Table(source.name, format, (), lambda: iter(()))
    columns = _column_names(header, source)
    repeated = frozenset(
        str(cell) for cell, name in zip(header.cells, columns, strict=True) if cell and str(cell) != name
    )
    return Table(source.name, format, columns, lambda: _rows_under(header, columns, records()), repeated=repeated)


def _column_names(header: Record, source: Source) -> tuple[str, ...]:
    """The header's names, made distinct so that no column hides another."""
    name = source.name
    if len(header.cells) > limits.COLUMNS:
        raise FileError(f"{name} is over the limit of {limits.COLUMNS:,} columns.")
    cells = ["" if cell is None else str(cell) for cell in header.cells]
    if header.doubtful:
        raise FileError(
            f"{name}, line {header.line}: {', '.join(cells)[:60]!r} could be the header or a row. "
            f"Pass --header-line {header.line} if it is the header, another line's number, or --header-line 0 for none."
        )
    if source.options.header_line is None and len(cells) == 1 and not header.names_any(source.expected):
        source.warn(f"Taking {cells[0]!r} for the header. If it is a text, pass --header-line 0.")
    taken = set(cells)
    names: dict[str, None] = {}
    copies = Counter[str]()
    for cell in cells:
        distinct = cell
        while distinct in names or (distinct != cell and distinct in taken):
            copies[cell] += 1
            distinct = f"{cell}_{copies[cell] + 1}"
        names[distinct] = None
    return tuple(names)


def is_prose(cell: str) -> bool:
    return len(cell.split()) > 3 or cell.rstrip().endswith((".", "!", "?"))


def _rows_under(header: Record, columns: tuple[str, ...], records: Iterable[Record]) -> Iterator[Row]:
    width = len(columns)
    for line, cells, problem, _ in records:
        if line <= header.line or all(map(is_blank, cells)):
            continue
        if width > 1 and cells == header.cells:  # concatenated exports repeat the header
            continue
        if not problem and len(cells) > width and not all(map(is_blank, cells[width:])):
            extra = str(cells[width:])[:200]
            problem = f"{len(cells)} cells under a header of {width}, with {extra} left over; a cell may need quotes"
        yield Row(line, dict(zip(columns, cells, strict=False)), problem)

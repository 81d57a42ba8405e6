"""What CSV and xlsx share: finding the header under any title, and pairing cells with its names."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from retone.errors import FileError
from retone.files import limits
from retone.files.table import Row, fold

HEAD_RECORDS = 200  # the header is looked for among these


class Record(NamedTuple):
    line: int
    cells: list[Any]
    problem: str | None = None

    @property
    def filled(self) -> int:
        return sum(not is_blank(cell) for cell in self.cells)

    def names_any(self, expected: Sequence[str]) -> bool:
        wanted = {fold(name) for name in expected}
        return any(isinstance(cell, str) and fold(cell[:500]) in wanted for cell in self.cells)


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def find_header(head: Sequence[Record], expected: Sequence[str], header_line: int | None) -> Record | None:
    """The header among the first records. For a file without one, made-up names on line 0."""
    records = [record for record in head if record.filled]
    if not records:
        return None
    if header_line == 0:
        return Record(0, [str(index + 1) for index in range(max(len(record.cells) for record in records))])
    if header_line is not None:
        return next((record for record in records if record.line >= header_line), None)
    usual = Counter(record.filled for record in reversed(records)).most_common(1)[0][0]
    # A title fills fewer cells than the rows do. So does a header over an unnamed index column, but by one only.
    full = next(record for record in records if record.filled >= usual or record.filled == usual - 1 > 2)
    named = next((record for record in records if record.names_any(expected)), None)
    if named is None:
        return full
    above = [record for record in records if full.line <= record.line < named.line]
    unbroken = len(above) == named.line - full.line
    # Under an unbroken run of rows as full as itself, a cell that says "text" is a value and not a name.
    is_data = named.filled > 1 and above and unbroken and full.filled >= named.filled
    return full if is_data else named


def column_names(header: Record, expected: Sequence[str], name: str, *, guessed: bool) -> tuple[str, ...]:
    """The header's names, made distinct so that no column hides another."""
    if len(header.cells) > limits.COLUMNS:
        raise FileError(f"{name} is over the limit of {limits.COLUMNS:,} columns.")
    cells = ["" if cell is None else str(cell) for cell in header.cells]
    if guessed and len(cells) == 1 and not header.names_any(expected) and _is_prose(cells[0]):
        raise FileError(
            f"{name}, line {header.line}: {cells[0][:60]!r} could be a header or a text. "
            f"Pass --header-line {header.line} if it is a header, or --header-line 0 if the file has none."
        )
    for wanted in expected:
        if cells.count(wanted) > 1:
            raise FileError(f"{name} has more than one column named {wanted!r}. Rename all but one of them.")
    taken = set(cells)
    names: dict[str, None] = {}
    for cell in cells:
        distinct, copy = cell, 1
        while distinct in names or (copy > 1 and distinct in taken):
            copy += 1
            distinct = f"{cell}_{copy}"
        names[distinct] = None
    return tuple(names)


def _is_prose(cell: str) -> bool:
    return len(cell.split()) > 3 or cell.rstrip().endswith((".", "!", "?"))


def rows_under(header: Record, columns: tuple[str, ...], records: Iterable[Record]) -> Iterator[Row]:
    width = len(columns)
    for line, cells, problem in records:
        if line <= header.line or all(map(is_blank, cells)):
            continue
        if width > 1 and cells == header.cells:  # exports joined end to end repeat it
            continue
        if not problem and len(cells) > width and not all(map(is_blank, cells[width:])):
            extra = str(cells[width:])[:200]
            problem = f"{len(cells)} cells under a header of {width}, with {extra} left over; a cell may need quotes"
        yield Row(line, dict(zip(columns, cells, strict=False)), problem)

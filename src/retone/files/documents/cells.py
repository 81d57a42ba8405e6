"""Lines of text, or some columns of a CSV or JSON file, edited in place."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from retone.errors import FileError
from retone.files import formulas
from retone.files.documents.exact_text import ExactText
from retone.files.documents.paragraphs import Edits, Splice
from retone.files.grid import DELIMITERS
from retone.files.opening import open_bytes
from retone.files.table import Table
from retone.results import Edit, apply_edits


class Cells:
    """The cells of `columns` are numbered across each row, and then down."""

    def __init__(self, table: Table, columns: Sequence[str]) -> None:
        source, syntax = table.source, table.format.cell_syntax
        if source is None or syntax is None:
            raise FileError(f"--diff needs a text file, which {table.name} is not.")
        self.data, self.name = source.whole(), table.name
        self._table, self._rows, self._columns, self._syntax = table, [*table], columns, syntax
        self._file, self._expected = ExactText(self.data, source.encoding, self.name), source.expected
        self._options = replace(source.options, format=table.format.name, encoding=source.encoding)
        inside = f"[^\r\n\ufeff {re.escape(DELIMITERS + (self._options.delimiter or ''))}]"
        self._before, self._after = (re.compile(border.format(inside=inside)) for border in syntax.borders)
        self._spans = dict(self._locate())

    def holds(self, number: int, edits: Sequence[Edit]) -> bool:
        """Whether the cell was found in the file, and its new text can be written there."""
        return not edits or self._splice(number, edits) is not None

    def rewritten(self, edits: Edits) -> bytes:
        """Return the edited file, after parsing it again to check that nothing else has changed."""
        splices, wanted = [], [dict(row.values) for row in self._rows]
        for number in filter(edits.get, edits):
            row, index = divmod(number, len(self._columns))
            wanted[row][self._columns[index]] = self._new_text(number, edits[number])
            splices.append(self._splice(number, edits[number]))
        data = self._file.spliced(sorted(filter(None, splices)))
        with open_bytes(data, self.name, self._options, expect=self._expected) as edited:
            if [repr(row.values) for row in edited] != [*map(repr, wanted)]:
                raise FileError(f"With its edits, {self.name} does not read back as it should.")
        return data

    def _new_text(self, number: int, edits: Sequence[Edit]) -> str:
        row, column = self._rows[number // len(self._columns)], self._columns[number % len(self._columns)]
        new = apply_edits(self._table.text(row, column), edits)
        escapes = self._syntax.runs_formulas and not formulas.is_formula(row.values[column])
        return formulas.escape(new) if escapes else new

    def _splice(self, number: int, edits: Sequence[Edit]) -> Splice | None:
        if number not in self._spans or not (new := self._new_text(number, edits)).strip():
            return None
        old, start, end = self._spans[number]
        spelling = dict(self._syntax.spellings(old, new, self._options)).get(self._file.text[start:end])
        return Splice(start, end, spelling) if spelling and self._file.encodes(spelling) else None

    def _locate(self) -> Iterator[tuple[int, tuple[str, int, int]]]:
        """Each cell's number, text and span. All strings are followed in order, so none is mistaken for its equal."""
        starts, taken = [*self._file.starts, len(self._file.text)], set[int]()
        column_ends: dict[str, int] = {}  # pandas may write a whole column before the next
        for number, (row, following) in enumerate(zip(self._rows, [*self._rows[1:], None], strict=False)):
            at = starts[row.line - 1]
            limit = starts[following.line if following and following.line > row.line else -1]
            for name, value in row.values.items() if not row.problem else ():
                for text in _strings(value):
                    if span := self._find(text, max(at, column_ends.get(name, 0)), limit, taken):
                        taken.add(span[0])
                        at = column_ends[name] = span[1]
                        if name in self._columns and text is value:
                            yield number * len(self._columns) + self._columns.index(name), (text, *span)

    def _find(self, cell: str, start: int, end: int, taken: set[int]) -> tuple[int, int] | None:
        """The first span that is this cell, in any of its spellings. A near window is searched before a wider one."""
        text, width = self._file.text, 4 * len(cell) + 256
        spellings = {spelling for spelling, _ in self._syntax.spellings(cell, cell, self._options)}
        while True:
            spans = []
            for spelling in spellings:
                at = start - 1
                while (at := text.find(spelling, at + 1, min(start + width + len(spelling), end))) >= 0:
                    if at not in taken and self._before.match(text, at) and self._after.match(text, at + len(spelling)):
                        spans.append((at, at + len(spelling)))
                        break
            if spans or start + width >= end:
                return min(spans, default=None)
            width *= 8


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, list | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)
    elif isinstance(value, str) and value:
        yield value

"""Lines of text, or one column of a CSV or JSON file, edited in place for a diff."""

from __future__ import annotations

import re
from dataclasses import replace

from retone.errors import FileError
from retone.files import formulas
from retone.files.documents.markup import ExactText
from retone.files.documents.paragraphs import Edits, Splice
from retone.files.grid import DELIMITERS
from retone.files.opening import open_bytes
from retone.files.table import ReadOptions, Row, Table
from retone.results import apply_edits


class Cells:
    def __init__(self, table: Table, column: str, options: ReadOptions) -> None:
        source, syntax = table.source, table.format.cell_syntax
        if source is None or syntax is None:
            raise FileError(f"--diff needs a text file, which {table.name} is not.")
        self.data, self.name = source.whole(), table.name
        self._table, self._column, self._source = table, column, ExactText(self.data, source.encoding, self.name)
        self._syntax, self._options = syntax, replace(options, format=table.format.name, encoding=source.encoding)

    def rewritten(self, edits: Edits) -> bytes:
        """Return the edited file, after parsing it again to check that nothing else has changed."""
        table, splices, wanted = self._table, list[Splice](), []
        for number, row in enumerate(table):
            wanted.append(row.values)
            if edits.get(number):
                new = apply_edits(table.text(row, self._column), edits[number])
                if self._syntax.runs_formulas and not formulas.is_formula(row.values[self._column]):
                    new = formulas.escape(new)
                splices.append(self._splice(row, new, splices[-1].end if splices else 0))
                wanted[-1] = row.values | {self._column: new}
        try:
            data = self._source.spliced(splices, "strict")
        except UnicodeError as error:
            raise FileError(f"The edits do not fit {self.name}'s encoding: {error}.") from error
        with open_bytes(data, self.name, self._options, expect=[self._column]) as edited:
            if [repr(row.values) for row in edited] != [*map(repr, wanted)]:
                raise FileError(f"With its edits, {self.name} does not read back as it should.")
        return data

    def _splice(self, row: Row, new: str, done: int) -> Splice:
        old, names = row.values.get(self._column), [*row.values]
        if isinstance(old, str):
            equal_cells_before = sum(row.values[name] == old for name in names[: names.index(self._column)])
            spellings = dict(self._syntax.spellings(old, new, self._options))
            inside = f"[^\r\n\ufeff {re.escape(DELIMITERS + (self._options.delimiter or ''))}]"
            cell = re.compile(self._syntax.pattern.format(cell="|".join(map(re.escape, spellings)), inside=inside))
            start = max(done, self._source.starts[row.line - 1])
            for count, found in enumerate(cell.finditer(self._source.text, start)):
                if count == equal_cells_before:
                    return Splice(*found.span(), spellings[found[0]])
        raise FileError(f"{self._table.where(row)}: its text is spelt in a way that --diff cannot follow.")

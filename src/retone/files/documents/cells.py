"""Lines of text, or one column of a CSV or JSON file, edited in place for a diff."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from retone.errors import FileError
from retone.files import formulas
from retone.files.documents.markup import ExactText
from retone.files.documents.paragraphs import Edits, Splice
from retone.files.opening import open_bytes
from retone.files.table import ReadOptions, Row, Table
from retone.results import apply_edits

_DELIMITERS = ",;\t|"


class Cells:
    def __init__(self, table: Table, column: str, options: ReadOptions) -> None:
        source = table.source
        if source is None or table.format not in ("text", "csv", "tsv", "json", "jsonl"):
            raise FileError(f"--diff needs a text file, which {table.name} is not.")
        self.data, self.name = source.whole(), table.name
        self._table, self._column, self._source = table, column, ExactText(self.data, source.encoding, self.name)
        self._options = replace(options, format=table.format, encoding=source.encoding)

    def rewritten(self, edits: Edits) -> bytes:
        """The file with these edits. It is read again, and must then differ in them alone."""
        table, splices, wanted = self._table, list[Splice](), []
        for number, row in enumerate(table):
            wanted.append(row.values)
            if edits.get(number):
                new = apply_edits(table.text(row, self._column), edits[number])
                if table.format in ("csv", "tsv") and not formulas.is_live(row.values[self._column]):
                    new = formulas.escape(new) if formulas.is_live(new) else new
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
            twins = sum(row.values[name] == old for name in names[: names.index(self._column)])
            spellings = dict(self._spellings(old, new))
            edge = f"[^\r\n\ufeff {re.escape(_DELIMITERS + (self._options.delimiter or ''))}]"
            before, after = ("", r"(?!\s*:)") if "json" in self._table.format else (f"(?<!{edge})", f"(?!{edge})")
            cell = re.compile(f"{before}(?:{'|'.join(map(re.escape, spellings))}){after}")
            for count, found in enumerate(
                cell.finditer(self._source.text, max(done, self._source.starts[row.line - 1]))
            ):
                if count == twins:
                    return Splice(*found.span(), spellings[found[0]])
        raise FileError(f"{self._table.where(row)}: its text is spelt in a way that --diff cannot follow.")

    def _spellings(self, old: str, new: str) -> Iterator[tuple[str, str]]:
        """Each way in which the file may spell the old text, with the new in the same manner."""
        if self._table.format == "text":
            yield old, new
        elif "json" in self._table.format:
            for plain in (True, False):
                pair = json.dumps(old, ensure_ascii=plain), json.dumps(new, ensure_ascii=plain)
                yield from ((pair[0].replace("/", "\\/"), pair[1].replace("/", "\\/")), pair)
        else:
            quoted = ['"' + text.replace('"', '""') + '"' for text in (old, new)]
            risky = "\t" if self._table.format == "tsv" or self._options.quotes is False else f'{_DELIMITERS}"\r\n'
            yield quoted[0], quoted[1]
            yield old, quoted[1] if any(mark in new and mark not in old for mark in risky) else new

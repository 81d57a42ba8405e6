"""What every format is read into: named columns, and rows that know where they came from."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

from retone.errors import FileError
from retone.files import formulas
from retone.files.documents.paragraphs import Document, Unread
from retone.files.format import Format
from retone.files.source import Source

_SURROGATE = re.compile("[\ud800-\udfff]")
_INVISIBLE = re.compile("[\ufeff\u200b-\u200f\u2060]")
_COLUMNS_LISTED = 30


class Row(NamedTuple):
    """One record. `line` is where it starts, from 1; `problem` says why it could not be read whole."""

    line: int
    values: dict[str, Any]
    problem: str | None = None


class NoText(str):
    """A spreadsheet's error, or a formula with no saved result. It is carried along, but never rewritten."""


def fold(name: str) -> str:
    """Normalise a column name or label, ignoring letter case, extra spaces, underscores and invisible characters."""
    visible = _INVISIBLE.sub("", unicodedata.normalize("NFKC", name))
    return " ".join(visible.replace("_", " ").split()).casefold()


def has_undecodable(text: str) -> bool:
    """Whether the text holds bytes that its encoding does not allow, which are read as lone surrogates."""
    return not text.isascii() and _SURROGATE.search(text) is not None


@dataclass
class Table:
    """A file's rows. Each iteration streams them afresh from the start, so memory stays flat."""

    name: str
    format: Format
    columns: tuple[str, ...]
    read: Callable[[], Iterator[Row]] = field(repr=False)
    files: tuple[Path, ...] = ()  # the files on disk that hold the data
    once: bool = False  # True for a pipe, which can be read only once
    unit: str = "line"  # what `Row.line` counts
    arrow_schema: Any = field(default=None, repr=False)  # Parquet's own column types
    escaped: bool = False  # True for retone's own results, in which it escaped formulas
    wants_mark: bool = False  # the program that saved it may misread UTF-8 that has no byte-order mark, as Excel does
    cleanup: ExitStack = field(default_factory=ExitStack, repr=False)
    source: Source | None = None
    document: Document | None = field(default=None, repr=False)  # set if the rows are a document's paragraphs
    unread: Unread = field(default_factory=Unread)  # the words of a document that are in none of its rows
    not_prose: frozenset[int] = field(default=frozenset(), repr=False)  # lines to skip, in a document read by line
    repeated: frozenset[str] = frozenset()  # names that the header gives to several columns

    def __iter__(self) -> Iterator[Row]:
        return self.read()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.cleanup.close()

    def find(self, name: str) -> str | None:
        """The file's own spelling of a column's name, or None if it has no such column."""
        matches = [name] if name in self.columns else [column for column in self.columns if fold(column) == fold(name)]
        if self.repeated.intersection(matches):
            raise FileError(f"{self.name} has more than one column named {name!r}. Rename all but one of them.")
        # JSON rows each spell their own keys, so two spellings there are one column.
        if len(matches) > 1 and not self.format.is_json:
            raise FileError(f"{self.name}: {name!r} could mean {_listed(matches)}. Spell the column's name exactly.")
        return matches[0] if matches else None

    def column(self, name: str | None = None, *, flag: str = "--column") -> str:
        """Like `find`, but a missing column is an error that names `flag`. None means `text`, or the only column."""
        found = self.find("text" if name is None else name)
        if found is not None:
            return found
        if name is None and len(self.columns) == 1:
            return self.columns[0]
        if not self.columns:
            raise FileError(f"{self.name} is empty.")
        remedy = self.format.column_advice.format(flag=flag)
        raise FileError(
            f"{self.name} has no column {name or 'text'!r}; its columns are {_listed(self.columns)}. {remedy}."
        )

    def where(self, row: Row) -> str:
        """The row's place, for a message."""
        return f"{self.name}, {self.unit} {row.line}"

    def text(self, row: Row, column: str) -> str:
        """A cell as text. An empty cell is ""; a row that is broken raises a `FileError` that names its line."""
        if row.problem:
            raise FileError(f"{self.where(row)}: {row.problem}")
        value = row.values[column] if column in row.values else self._value_under_other_spelling(row, column)
        if isinstance(value, bytes):  # Impala and older Hive write Parquet strings without saying that they are text
            value = value.decode("utf-8", "surrogateescape")
        if isinstance(value, NoText):
            raise FileError(f"{self.where(row)}: {column!r} holds {value[:60]}, an error or a formula with no result")
        if isinstance(value, str):
            if has_undecodable(value):
                raise FileError(f"{self.where(row)}: {column!r} is not valid Unicode; --encoding may mend it")
            return formulas.unescape(value) if self.escaped else value
        if isinstance(value, list | dict):
            raise FileError(f"{self.where(row)}: {column!r} holds a {type(value).__name__}, not text")
        return "" if value is None or value != value else str(value)  # NaN is how pandas writes an empty cell

    def texts(self, *columns: str) -> Iterator[tuple[str, ...]]:
        """These columns of every row, as text. The first broken row raises."""
        for row in self:
            yield tuple(self.text(row, column) for column in columns)

    def _value_under_other_spelling(self, row: Row, column: str) -> Any:
        for name, value in row.values.items():
            if fold(name) == fold(column):
                return value
        raise FileError(f"{self.where(row)}: the row has no {column!r}")


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(repr(name[:60]) for name in names[:_COLUMNS_LISTED])
    return shown if len(names) <= _COLUMNS_LISTED else f"{shown} and {len(names) - _COLUMNS_LISTED} more"

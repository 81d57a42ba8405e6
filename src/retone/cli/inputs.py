"""Which rows a run works on, and the request that each of them makes."""

from __future__ import annotations

import io
import os
import random
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from retone.cli.console import say
from retone.cli.job import Job
from retone.errors import FileError, UsageError
from retone.failures import failed
from retone.files import ReadOptions, Row, Table, open_bytes, open_table
from retone.files.format import Format
from retone.files.formats import format_of
from retone.files.formats.text import TEXT, stream_lines
from retone.files.spelling import as_cell, utf8
from retone.results import Result
from retone.settings import Request
from retone.settings.schema import COLUMN

_TYPED = "the command line"


def open_input(job: Job, format: Format | None) -> Table:
    """Open the command line's texts, else `--input`, else standard input. `format` is the output's."""
    texts, files, reading = job.texts, job.files, job.reading
    columns = [*filter(None, [job.to_column, job.context_column])]
    if texts:
        if files.input is not None:
            raise UsageError(f"Give texts or --input, not both; {texts[0][:40]!r} was taken as a text.")
        if files.column or columns:
            raise UsageError("--column, --to-column and --context-column name columns of a file. Pass it with --input.")
        if len(texts) == 1 and format_of(Path(texts[0])) and os.path.isfile(texts[0]):
            raise UsageError(f"{texts[0]!r} is a file, and not a text. To read it, write --input before it.")
        if job.diff:
            return open_bytes(utf8("".join(f"{text}\n" for text in texts)), "text", ReadOptions(TEXT.name, "utf-8"))
        rows = [Row(number, {"text": text}) for number, text in enumerate(texts, 1)]
        return Table(_TYPED, TEXT, ("text",), lambda: iter(rows), unit="text")
    if sys.stdin is None and files.input in (None, "-"):
        raise UsageError("Standard input is closed. Give texts, or a file with --input.")
    if format and format.is_document and files.input in (None, "-"):
        reading = replace(reading, format=reading.format or format.name)
    if files.input is not None or files.column or columns or reading != type(reading)(encoding=reading.encoding):
        return open_table(files.input or "-", reading, expect=[files.column, *columns], paragraphs=job.in_place)
    if sys.stdin.isatty():
        say("Type one text a line. Ctrl-D ends.")
    # Resuming and sampling must read the input twice. A plain filter need not, and so can answer as lines arrive.
    if not (files.output or files.limit or job.diff) and isinstance(sys.stdin.buffer, io.BufferedReader):
        return stream_lines(sys.stdin.buffer, "standard input", reading.encoding)
    return open_table("-", ReadOptions(format=TEXT.name, encoding=reading.encoding))


class Inputs:
    def __init__(self, job: Job, table: Table, to: str | tuple[str, ...] | None) -> None:
        def column(name: str | None, flag: str) -> str | None:
            return None if name is None else table.column(name, flag=flag)

        self.table, self.options, self.limit = table, job.options, job.files.limit
        self.to, self.to_column = to, column(job.to_column, "--to-column")
        self.context_column = column(job.context_column, "--context-column")
        self.column, self.draft_columns = table.column(job.files.column), list[str]()

    def take_drafts(self, drafters: Sequence[str]) -> None:
        """Find the columns named by `column:NAME` drafters. Each request then carries those cells as drafts."""
        names = [drafter.removeprefix(COLUMN) for drafter in drafters if drafter.startswith(COLUMN)]
        if names and self.table.name == _TYPED:
            raise UsageError("--drafter column:NAME names a column of a file. Pass it with --input.")
        self.draft_columns = [self.table.column(name, flag="--drafter column:NAME") for name in names]

    @cached_property
    def total(self) -> int | None:
        """The file's row count. Counting also finds a damaged file before any model time is spent on it."""
        return None if self.table.once else sum(1 for _ in self.table)

    @property
    def count(self) -> int | None:
        """How many rows this run works on, or None for a pipe."""
        return min(self.total, self.limit) if self.total is not None and self.limit else self.total

    def rows(self) -> Iterator[tuple[int, Row]]:
        """The rows to work on, numbered as in the whole file, so that `--limit` gives each its usual random seed."""
        numbered = enumerate(self.table)
        if self.count == self.total:
            return numbered
        sample = set(random.Random(self.options.seed).sample(range(self.total or 0), self.count or 0))
        return ((number, row) for number, row in numbered if number in sample)

    def request(self, number: int, row: Row) -> Request | Result:
        """The row's request, or its error result if it cannot make one."""
        try:
            text = self.table.text(row, self.column)
            to = self.table.text(row, self.to_column).strip() if self.to_column else self.to
            drafts = tuple(as_cell(row.values.get(column)) for column in self.draft_columns)
            context = self.table.text(row, self.context_column) if self.context_column else None
            if not to or (context is not None and not context.strip()):
                raise FileError(f"{self.table.where(row)}: {self.context_column if to else self.to_column!r} is empty")
        except FileError as error:
            return self._failure(number, row, str(error))
        if row.line in self.table.not_prose:
            return Result(text, to if isinstance(to, str) else ", ".join(to), text, "skipped", number)
        request = Request(text, to, number, self.options, drafts, context)
        paragraph = self.table.document and self.table.document.paragraphs[number]
        return replace(request, frozen=paragraph.frozen, is_title=paragraph.is_title) if paragraph else request

    def _failure(self, number: int, row: Row, cause: str) -> Result:
        text = as_cell(row.values.get(self.column))
        to = as_cell(row.values.get(self.to_column)) if self.to_column else self.to or ""
        return failed(Request(text, to, number, self.options), cause)

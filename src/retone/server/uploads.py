"""An uploaded file, read as the command line reads it, and written back with the edits that its user accepts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from retone.errors import FileError, UsageError
from retone.files import ReadOptions, Row, Table, editable, open_bytes
from retone.files.formats import FORMATS, format_of, one_of
from retone.files.formats.delimited import CSV, TSV
from retone.files.grid import Record
from retone.pauses import pause
from retone.results import Edit
from retone.server.bodies import Change, ExportBody, PlaceBody, Upload
from retone.server.limits import MAX_ROWS, Limits

_NO_HEADER, _FIRST_LINE = 0, 1
_SIGNATURE_BYTES = 4096


@dataclass(frozen=True)
class Cell:
    """A document's paragraph, or one cell of a table. If it cannot be read, it has a `problem` and no text."""

    line: int
    column: int
    text: str
    problem: str | None = None


@dataclass(frozen=True)
class Opened:
    table: Table
    header: bool | None  # None for a format that has no header
    chosen: Sequence[int]  # the columns under review, by their places
    cells: Sequence[Cell]  # across each row, and then down

    @property
    def names(self) -> list[str]:
        return [self.table.columns[column] for column in self.chosen]

    def edits(self, row: int, changes: Sequence[Change]) -> list[Edit]:
        """The changes as ordered edits to one cell."""
        if row >= len(self.cells):
            raise UsageError(f"{self.table.name} has no row {row}.")
        text, edits = self.cells[row].text, list[Edit]()
        for change in sorted(changes, key=lambda change: (change.start, change.end)):
            if not (edits[-1].end if edits else 0) <= change.start <= change.end <= len(text):
                raise UsageError(f"An edit to row {row} lies outside its text, or across another.")
            edits.append(Edit(change.start, change.end, text[change.start : change.end], change.new))
        return edits


def refused_groups(body: PlaceBody, limits: Limits) -> list[list[int]]:
    """For each row, the groups of edits that the file cannot hold along with the earlier ones that it can."""
    with opened(body.file, limits) as upload:
        file = editable(upload.table, upload.names)

        def holds(row: int, groups: Sequence[Sequence[Change]]) -> bool:
            pause()
            edits = upload.edits(row, [*chain(*groups)])
            return file.holds(row, edits)

        def refused(row: int, groups: Sequence[Sequence[Change]]) -> Iterator[int]:
            kept: list[Sequence[Change]] = []
            for index, group in enumerate(() if holds(row, groups) else groups):
                if holds(row, [*kept, group]):
                    kept.append(group)
                else:
                    yield index

        return [[*refused(asked.row, asked.groups)] for asked in body.rows]


def exported(body: ExportBody, limits: Limits) -> bytes:
    by_row: dict[int, list[Change]] = {}
    for change in body.edits:
        by_row.setdefault(change.row, []).append(change)
    with opened(body.file, limits) as upload:
        file = editable(upload.table, upload.names)
        edits = {row: upload.edits(row, changes) for row, changes in by_row.items()}
        for row, own in edits.items():
            if not file.holds(row, own):
                raise UsageError(f"The edits to “{upload.cells[row].text[:60]}” would break its formatting.")
        return file.rewritten(edits)


@contextmanager
def opened(file: Upload, limits: Limits) -> Iterator[Opened]:
    _check_kind_and_size(file, limits)
    try:
        with _table(file) as table:
            rows = [*islice(table, MAX_ROWS + 1)]
            chosen = _chosen(file, table, rows)
            if len(rows) * len(chosen) > MAX_ROWS:
                raise UsageError(f"{file.name} is over the limit of {MAX_ROWS:,} paragraphs or cells. Split it.")
            cells = [_cell(table, row, column) for row in rows for column in chosen]
            limits.check_length(sum(len(cell.text) for cell in cells), file.name)
            has_header = table.request is not None and table.request.options.header_line != _NO_HEADER
            yield Opened(table, has_header if table.format in (CSV, TSV) else None, chosen, cells)
    except FileError as error:  # the client's fault, not the server's
        raise UsageError(str(error)) from error


def _check_kind_and_size(file: Upload, limits: Limits) -> None:
    """The limits go by the file's name, so a packed or binary file under another format's name is refused."""
    name, data, format = file.name, file.data, format_of(Path(file.name))
    signed = [known for known in FORMATS if known.has_signature(data[:_SIGNATURE_BYTES])]
    misnamed = data.startswith(b"\x1f\x8b") or (signed and format and not format.trusts_suffix and format not in signed)
    if not format or not format.upload_ratio or misnamed:
        accepted = [known.title for known in sorted(FORMATS, key=lambda f: not f.is_document) if known.upload_ratio]
        raise UsageError(f"{name} is not a {one_of(accepted)} file.")
    if len(data) > limits.file_bytes:
        raise UsageError(f"{name} has {len(data):,} bytes, and the limit is {limits.file_bytes:,}. Split it.")
    if (size := format.parsed_bytes(data)) > (most := limits.characters * format.upload_ratio):
        raise UsageError(
            f"{name} has {size:,} bytes of text and markup, and the limit for {format.title} is {most:,}. Split it."
        )


def _table(file: Upload) -> Table:
    """The header is found as on the command line. Where it is in doubt and the client has not said, there is none."""

    def read(header_line: int | None) -> Table:
        options = ReadOptions(header_line=header_line)
        return open_bytes(file.data, file.name, options, expect=[file.column], paragraphs=True)

    if format_of(Path(file.name)) not in (CSV, TSV):
        return read(None)
    if file.header is False:
        return read(_NO_HEADER)
    try:
        table = read(None)
    except FileError:
        return read(_FIRST_LINE if file.header else _NO_HEADER)
    first = Record(0, [*table.columns])
    if file.header or first.names_any([file.column or "text"]) or not first.has_values:
        return table
    table.cleanup.close()
    return read(_NO_HEADER)


def _chosen(file: Upload, table: Table, rows: Sequence[Row]) -> list[int]:
    """The columns asked for, else `text`, else the one with the most text."""
    if file.columns is not None:
        if max(file.columns) >= len(table.columns):
            raise UsageError(f"{file.name} has no column {max(file.columns) + 1}.")
        return sorted({*file.columns})
    sizes = Counter[str]()
    for row in rows:
        sizes.update({column: len(str(value)) for column, value in row.values.items()})
    fullest = None if table.find("text") or not sizes else sizes.most_common(1)[0][0]
    return [table.columns.index(table.column(fullest if file.column is None else file.column))]


def _cell(table: Table, row: Row, column: int) -> Cell:
    try:
        return Cell(row.line, column, table.text(row, table.columns[column]))
    except FileError as error:
        return Cell(row.line, column, "", str(error))

"""An uploaded file, read as the command line reads it, and written back with the edits that its user accepts."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path

from retone.errors import FileError, UsageError
from retone.files import ReadOptions, Row, Table, open_bytes
from retone.files.editing import editable, refused
from retone.files.formats import FORMATS, format_of, one_of
from retone.files.formats.delimited import CSV, TSV
from retone.files.grid import Record
from retone.files.source import SIGNATURE_BYTES
from retone.files.table import fold
from retone.pauses import pause
from retone.results import Edit
from retone.server.bodies import Change, ExportBody, PlaceBody, Upload
from retone.server.limits import Limits
from retone.server.replies import TextRow

_NO_HEADER, _FIRST_LINE = 0, 1


class OpenUpload:
    """`rows` are a document's paragraphs, or the cells of the `chosen` columns, across each row and then down."""

    def __init__(self, upload: Upload, limits: Limits) -> None:
        _check_kind_and_size(upload, limits)
        with _table(upload) as table:
            records = [*islice(table, limits.rows + 1)]
            self.table, self.chosen = table, _chosen(upload, table, records)
            if len(records) * len(self.chosen) > limits.rows:
                raise UsageError(f"{upload.name} is over the limit of {limits.rows:,} paragraphs or cells. Split it.")
            self.rows = [_text_row(table, row, column) for row in records for column in self.chosen]
            limits.check_length(sum(len(row.text) for row in self.rows), upload.name)
            self.file = editable(table, [table.columns[column] for column in self.chosen])
        assert table.source is not None
        self.header = table.source.options.header_line != _NO_HEADER if table.format in (CSV, TSV) else None
        self.notes = [*table.source.warnings, *table.unread.notes()]

    def edits(self, row: int, changes: Sequence[Change]) -> list[Edit]:
        """The changes as ordered edits to one row."""
        if row >= len(self.rows):
            raise UsageError(f"{self.table.name} has no row {row}.")
        text, edits = self.rows[row].text, list[Edit]()
        for change in sorted(changes, key=lambda change: (change.start, change.end)):
            if not (edits[-1].end if edits else 0) <= change.start <= change.end <= len(text):
                raise UsageError(f"An edit to row {row} lies outside its text, or across another.")
            edits.append(Edit(change.start, change.end, text[change.start : change.end], change.new))
        return edits

    def holds(self, row: int, changes: Sequence[Change]) -> bool:
        pause()
        return self.file.holds(row, self.edits(row, changes))


opened = lru_cache(maxsize=2)(OpenUpload)  # the page sends its file again after each few rewrites


def refused_groups(body: PlaceBody, limits: Limits) -> list[list[int]]:
    upload = opened(body.file, limits)
    return [refused(asked.groups, partial(upload.holds, asked.row)) for asked in body.rows]


def exported(body: ExportBody, limits: Limits) -> bytes:
    upload, by_row = opened(body.file, limits), defaultdict[int, list[Change]](list)
    for change in body.edits:
        by_row[change.row].append(change)
    for row, changes in by_row.items():
        if not upload.holds(row, changes):
            raise UsageError(f"The edits to “{upload.rows[row].text[:60]}” would break its formatting.")
    return upload.file.rewritten({row: upload.edits(row, changes) for row, changes in by_row.items()})


def _check_kind_and_size(file: Upload, limits: Limits) -> None:
    """The limits go by the file's name, so a packed or binary file under another format's name is refused."""
    name, data, format = file.name, file.data, format_of(Path(file.name))
    signed = [known for known in FORMATS if known.has_signature(data[:SIGNATURE_BYTES])]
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
    if file.column is not None or not table.columns:
        return [table.columns.index(table.column(file.column))]
    sizes = Counter[str]()
    for row in rows:
        sizes.update({column: len(str(value)) for column, value in row.values.items()})
    best = max(table.columns, key=lambda column: (column == "text", fold(column) == "text", sizes[column]))
    return [table.columns.index(best)]


def _text_row(table: Table, row: Row, column: int) -> TextRow:
    try:
        return TextRow(text=table.text(row, table.columns[column]), line=row.line, column=column)
    except FileError as error:
        return TextRow(text="", line=row.line, column=column, problem=str(error))

"""Excel workbooks."""

from __future__ import annotations

import datetime
import errno
import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from itertools import islice
from typing import IO, Any

from retone.errors import FileError, RetoneError
from retone.extras import require
from retone.files import limits
from retone.files.format import Format, Writer
from retone.files.grid import HEAD_RECORDS, HEADER_ADVICE, Record, find_header, table_under
from retone.files.layout import Layout, Pairs
from retone.files.limits import TooLargeError
from retone.files.source import Source
from retone.files.spelling import as_cell, utf8
from retone.files.table import NoText, Table, fold

_ESCAPED_CONTROL = re.compile("_x(00[01][0-9A-Fa-f]|005[Ff]|FFF[EF])_")  # how xlsx spells what XML cannot hold
# Characters that XML forbids or would turn into LF, and an underscore that would be misread as starting an escape.
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def _read(source: Source, format: Format) -> Table:
    options = source.options
    with _workbook(source) as book:
        titles = [sheet.title for sheet in book.worksheets if options.sheet or sheet.sheet_state == "visible"]
        count = HEAD_RECORDS + (options.header_line or 0)
        heads = {title: list(islice(_records(source, book[title]), count)) for title in titles}
    title = _choose_sheet(heads, source.expected, options.sheet, source.name)
    head = heads.get(title, [])
    header = find_header(head, source)
    width = max(len(record.cells) for record in head if record.line >= header.line) if header else 0

    def padded(record: Record) -> Record:
        """A sheet does not store the empty cells at the end of a row."""
        return record._replace(cells=record.cells + [None] * (width - len(record.cells)))

    def records() -> Iterator[Record]:
        with _workbook(source) as book:
            yield from map(padded, _records(source, book[title]))

    return replace(table_under(header and padded(header), records, source, format), unit="row", wants_mark=True)


def _choose_sheet(heads: dict[str, list[Record]], expected: Sequence[str], wanted: str | None, name: str) -> str:
    if wanted is not None:
        titles = [title for title in heads if fold(title) == fold(wanted)]
        if not titles:
            raise FileError(f"{name} has no sheet {wanted!r}; its sheets are {', '.join(map(repr, heads))}.")
        return titles[0]
    used = [title for title, head in heads.items() if any(record.filled for record in head)]
    titles = [title for title in used if any(record.names_any(expected) for record in heads[title])] or used
    if len(titles) > 1:
        raise FileError(f"{name} has several sheets with data: {', '.join(map(repr, titles))}. Choose with --sheet.")
    return titles[0] if titles else ""


@contextmanager
def _workbook(source: Source, *, computed: bool = False) -> Iterator[Any]:
    excel = require("openpyxl.reader.excel")
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which are not read
    try:
        _check_size(source)
        with source.path.open("rb") as file:  # given a path, openpyxl would insist on the extension
            reader = excel.ExcelReader(file, read_only=True, data_only=computed, keep_links=False)
            reader.read_strings = lambda: reader.shared_strings.extend(_shared_strings(reader))
            reader.read()
            yield reader.wb
    except RetoneError:
        raise
    except Exception as error:  # a damaged workbook can raise nearly anything from zip, XML or openpyxl
        raise FileError(f"{source.name} cannot be read as an xlsx workbook: {error}") from error


def _shared_strings(reader: Any) -> Iterator[str]:
    """As they are stored. openpyxl undoes one kind of escape, after which a text cannot be told from an escape."""
    text = require("openpyxl.cell.text").Text
    for part in reader.package.findall(require("openpyxl.xml.constants").SHARED_STRINGS):
        with reader.archive.open(part.PartName[1:]) as file:
            for _, node in require("openpyxl.xml.functions").iterparse(file):
                if node.tag.endswith("}si"):
                    yield text.from_tree(node).content
                    node.clear()


def _check_size(source: Source) -> None:
    with zipfile.ZipFile(source.path) as archive:
        parts = archive.infolist()  # `zipfile` never unpacks more than a part declares
    held = sum(part.file_size for part in parts if not re.match("xl/(worksheets|media)/", part.filename))
    unpacked = sum(part.file_size for part in parts)
    allowance = limits.unpacked_allowance(source.path.stat().st_size, limits.XLSX_BYTES_FREE)
    if held > limits.XLSX_MEMORY_BYTES or unpacked > allowance:
        raise FileError(f"{source.name} unpacks to {unpacked / 2**20:,.0f} MiB, over the limit. Save it as CSV.")


def _records(source: Source, sheet: Any) -> Iterator[Record]:
    sheet.reset_dimensions()  # many programs write a wrong size, which would cut rows off
    with ExitStack() as stack:
        computed: Iterator[tuple[int, Any]] | None = None
        for line, cells in enumerate(sheet.iter_rows(), 1):
            if line > limits.XLSX_ROWS:
                raise FileError(f"{source.name} is over xlsx's limit of {limits.XLSX_ROWS:,} rows.")
            values = [_value(cell) for cell in cells]
            if any(cell.data_type == "f" for cell in cells):
                if computed is None:  # openpyxl gives formulas or their results, so results need a second reading
                    twin = stack.enter_context(_workbook(source, computed=True))[sheet.title]
                    twin.reset_dimensions()
                    computed = enumerate(twin.iter_rows(), 1)
                results = next(row for number, row in computed if number == line)
                for index, cell in enumerate(results):  # an empty result that was saved has the type "str"
                    values[index] = values[index] if cell.value is None and cell.data_type != "str" else _value(cell)
            while values and values[-1] is None:
                values.pop()
            yield Record(line, values)


def _value(cell: Any) -> Any:
    value = getattr(cell.value, "text", cell.value)  # an array formula is an object
    if cell.data_type in ("e", "f"):
        return NoText(value)
    if isinstance(value, str):
        return _ESCAPED_CONTROL.sub(lambda match: chr(int(match[1], 16)), value)
    if type(value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))  # what the user sees as 007 is stored as 7
    return value


def _write(file: IO[bytes], layout: Layout, pairs: Pairs) -> None:
    new_cell = require("openpyxl.cell").WriteOnlyCell
    book = require("openpyxl").Workbook(write_only=True)

    def cell(value: Any, line: int) -> Any:
        if _is_native(value):
            return value
        text = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", utf8(as_cell(value)).decode())
        if len(text) > limits.XLSX_CELL_CHARACTERS:  # openpyxl would silently truncate it
            raise TooLargeError(
                f"Row {line} has a cell over xlsx's limit of {limits.XLSX_CELL_CHARACTERS:,} characters."
            )
        written = new_cell(sheet, text)
        written.data_type = "s"  # or `=1+1` would be a formula, and `#N/A` an error
        return written

    try:
        with closing(book.create_sheet("results")) as sheet:
            sheet.append([cell(name, 1) for name in layout.columns])
            for line, (values, result) in enumerate(pairs, 2):
                if line > limits.XLSX_ROWS:
                    raise TooLargeError(f"The results are over xlsx's limit of {limits.XLSX_ROWS:,} rows.")
                sheet.append([cell(value, line) for value in layout.as_cells(values, result)])
    except require("lxml.etree").SerialisationError as error:
        raise OSError(errno.EIO, f"a temporary file could not be written ({error})") from error
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:  # `book.save` leaves its own open on failure
        require("openpyxl.writer.excel").ExcelWriter(book, archive).write_data()


def _is_native(value: Any) -> bool:
    """Whether a spreadsheet holds this value exactly. It keeps 15 digits, and knows no time zones."""
    if isinstance(value, int | float):
        return abs(value) < 1e15
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return getattr(value, "tzinfo", None) is None and getattr(value, "year", 1900) >= 1900
    return value is None


def _count_rows(file: IO[bytes]) -> int:
    with closing(require("openpyxl").load_workbook(file, read_only=True)) as book:
        return sum(1 for _ in book.active.iter_rows(values_only=True)) - 1


XLSX = Format(
    "xlsx",
    "xlsx",
    (".xlsx", ".xlsm"),
    _read,
    Writer(_write, _count_rows, limits.XLSX_ROWS - 1, limits.COLUMNS),  # the header takes one row
    library="openpyxl",
    has_signature=lambda head: head.startswith(b"PK\x03\x04"),
    needs_seeking=True,
    has_types=True,
    column_advice=HEADER_ADVICE,
)

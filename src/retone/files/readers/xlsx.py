"""Excel workbooks."""

from __future__ import annotations

import re
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import Any

from retone.errors import FileError, RetoneError
from retone.extras import require
from retone.files import limits
from retone.files.readers.grid import HEAD_RECORDS, Record, column_names, find_header, rows_under
from retone.files.source import Source
from retone.files.table import NoText, ReadOptions, Row, Table, fold

_ESCAPED_CONTROL = re.compile("_x(00[01][0-9A-Fa-f]|005[Ff]|FFF[EF])_")  # how xlsx spells what XML cannot hold


def open_xlsx(source: Source, expected: Sequence[str], options: ReadOptions) -> Table:
    with _workbook(source) as book:
        titles = [sheet.title for sheet in book.worksheets if options.sheet or sheet.sheet_state == "visible"]
        count = HEAD_RECORDS + (options.header_line or 0)
        heads = {title: list(islice(_records(source, book[title]), count)) for title in titles}
    title = _choose_sheet(heads, expected, options.sheet, source.name)
    header = find_header(heads[title], expected, options.header_line) if title else None
    if header is None:
        return Table(source.name, "xlsx", (), lambda: iter(()))
    width = max(len(record.cells) for record in heads[title] if record.line >= header.line)
    padded = header._replace(cells=header.cells + [None] * (width - len(header.cells)))
    columns = column_names(padded, expected, source.name, guessed=options.header_line is None)
    empty = dict.fromkeys(columns)  # a sheet does not store the empty cells at the end of a row

    def read() -> Iterator[Row]:
        with _workbook(source) as book:
            for row in rows_under(header, columns, _records(source, book[title])):
                yield row._replace(values=empty | row.values)

    return Table(source.name, "xlsx", columns, read, unit="row")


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
    openpyxl = require("openpyxl")
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions, which are not read
    try:
        _check_size(source)
        with source.path.open("rb") as file:  # given a path, openpyxl would insist on the extension
            yield openpyxl.load_workbook(file, read_only=True, data_only=computed, keep_links=False)
    except RetoneError:
        raise
    except Exception as error:  # a damaged workbook can raise nearly anything from zip, XML or openpyxl
        raise FileError(f"{source.name} cannot be read as an xlsx workbook: {error}") from error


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

"""Excel workbooks, in which text stays text."""

from __future__ import annotations

import datetime
import errno
import re
import zipfile
from contextlib import closing
from typing import IO, Any

from lxml.etree import SerialisationError

from retone.errors import FileError
from retone.extras import require
from retone.files import limits
from retone.files.layout import Layout
from retone.files.spelling import as_cell
from retone.files.writers.textual import Pairs, utf8

# What XML cannot hold or would turn into LF, and an underscore that would otherwise be read as such an escape.
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


class TooLargeError(FileError):
    """The results do not fit in this format."""


def write_xlsx(file: IO[bytes], layout: Layout, pairs: Pairs) -> None:
    new_cell = require("openpyxl.cell").WriteOnlyCell
    book = require("openpyxl").Workbook(write_only=True)

    def cell(value: Any, line: int) -> Any:
        if _is_native(value):
            return value
        text = _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", utf8(as_cell(value)).decode())
        if len(text) > limits.XLSX_CELL_CHARACTERS:  # openpyxl would cut it short without a word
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
    except SerialisationError as error:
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

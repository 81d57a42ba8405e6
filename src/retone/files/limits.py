"""Size limits, set far above real use. A larger file is refused before it can exhaust memory."""

from retone.errors import FileError

RECORD_CHARACTERS = 16_000_000  # holds the longest text even with every character written as a JSON escape
JSON_DEPTH = 100
COLUMNS = 16_384  # a spreadsheet's own limit
UNPACKED_BYTES_FREE = 256 * 2**20  # an archive may always unpack to this size
UNPACKED_RATIO = 200  # or to this many times its packed size, if that is more
XLSX_BYTES_FREE = 64 * 2**20  # lower, because a cell's size cannot be checked before it is parsed
XLSX_MEMORY_BYTES = 256 * 2**20  # shared strings and styles, which openpyxl cannot stream
XLSX_ROWS = 1_048_576
XLSX_CELL_CHARACTERS = 32_767
PARQUET_ROW_BYTES = 64 * 2**20
MARKUP_BYTES = 16 * 2**20  # Markdown or HTML, which is parsed whole
DOCUMENT_BYTES = 512 * 2**20  # any other file that is edited in place
WORD_XML_BYTES = 64 * 2**20
WORD_RATIO = 20  # low, because most of a large Word file is pictures, which barely compress


class TooLargeError(FileError):
    """The results do not fit in the output's format."""


def unpacked_allowance(packed_bytes: int, free: int = UNPACKED_BYTES_FREE) -> int:
    """How many bytes an archive of this size may unpack to."""
    return max(free, UNPACKED_RATIO * packed_bytes)

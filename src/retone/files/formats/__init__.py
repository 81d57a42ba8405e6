"""The table of file formats. To add one, write a module here that defines a `Format`, and list it below."""

from collections.abc import Iterable
from pathlib import Path

from retone.files.format import Format
from retone.files.formats import delimited, documents, json, parquet, text, xlsx

# If a file's content fits several formats, the last one listed wins, so put the more specific ones later.
FORMATS = (
    *(text.TEXT, delimited.CSV, delimited.TSV, json.JSON, json.JSON_LINES, xlsx.XLSX, parquet.PARQUET),
    *documents.FORMATS,
)


def is_gzip_name(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def format_of(path: Path) -> Format | None:
    """The format of the path's suffix, ignoring a final `.gz`."""
    suffix = (path.with_suffix("") if is_gzip_name(path) else path).suffix.lower()
    return next((format for format in FORMATS if suffix in format.suffixes), None)


def one_of(choices: Iterable[str]) -> str:
    """Join choices as "a, b or c"."""
    *others, last = choices
    return f"{', '.join(others)} or {last}" if others else last

"""The formats, and the extensions that name them."""

from pathlib import Path

FORMATS = ("text", "csv", "tsv", "json", "jsonl", "xlsx", "parquet")
DOCUMENTS = {"markdown": "Markdown", "html": "HTML", "docx": "Word"}
_BY_EXTENSION = {f".{name}": name for name in FORMATS} | {
    ".txt": "text",
    ".tab": "tsv",
    ".ndjson": "jsonl",
    ".xlsm": "xlsx",
    ".pq": "parquet",
    **dict.fromkeys((".md", ".markdown", ".mdown", ".mkd"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    ".docx": "docx",
}


def is_gzip_name(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def format_of(path: Path) -> str | None:
    """The format that a file's name promises, looking under any `.gz`."""
    return _BY_EXTENSION.get((path.with_suffix("") if is_gzip_name(path) else path).suffix.lower())

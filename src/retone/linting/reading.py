"""A file as a document to check, and the comments that exempt parts of it."""

from __future__ import annotations

import re
from pathlib import Path

from retone.errors import FileError, UsageError
from retone.files import ReadOptions, open_bytes
from retone.files.documents.paragraphs import Document
from retone.files.documents.plain import CommitMessage, PlainText
from retone.files.formats import FORMATS, format_of
from retone.files.source import SIGNATURE_BYTES, encoding_of

COMMIT, TEXT = "commit", "text"
KINDS = (TEXT, COMMIT, *(format.name for format in FORMATS if format.is_document))
LARGEST_TEXT = 4 * 2**20  # bytes. The models would need over half an hour for more

_TEXT_SUFFIXES = (".txt", ".text", ".rst")
_COMMIT_FILES = ("COMMIT_EDITMSG", "MERGE_MSG", "TAG_EDITMSG", "SQUASH_MSG")
_DIRECTIVE = re.compile(r"<!--\s*retone:\s*(ignore-file|ignore|off|on)\s*-->")


def kind_of(path: Path) -> str:
    format = format_of(path)
    return format.name if format and format.is_document else COMMIT if path.name in _COMMIT_FILES else TEXT


def is_prose_file(path: Path) -> bool:
    return path.suffix.lower() != ".gz" and (kind_of(path) != TEXT or path.suffix.lower() in _TEXT_SUFFIXES)


def document_of(data: bytes, path: Path, kind: str, encoding: str | None = None) -> Document:
    name = str(path)
    if kind not in KINDS:
        raise UsageError(f"Unknown format {kind!r}. Choose from {', '.join(KINDS)}.")
    if len(data) > LARGEST_TEXT and not any(
        one.name == kind and one.has_signature(data[:SIGNATURE_BYTES]) for one in FORMATS
    ):
        raise FileError(f"{name} is over the limit of {LARGEST_TEXT >> 20} MiB.")
    if kind in (TEXT, COMMIT):
        return (PlainText if kind == TEXT else CommitMessage)(data, name, encoding_of(data, name, encoding))
    with open_bytes(data, name, ReadOptions(format=kind, encoding=encoding), paragraphs=True) as table:
        assert table.document is not None
        table.document.path = path if path.is_file() else None
        return table.document


def wanted_paragraphs(document: Document) -> list[int]:
    """The numbers of those that no comment exempts."""
    wanted = [True] * len(document.paragraphs)
    comments = [(comment[1], following) for comment, following in document.commented(_DIRECTIVE)]
    for directive, following in comments:
        if directive in ("off", "on"):
            wanted[following:] = [directive == "on"] * len(wanted[following:])
    ignored = {following for directive, following in comments if directive == "ignore"}
    if any(directive == "ignore-file" for directive, _ in comments):
        return []
    return [number for number, is_wanted in enumerate(wanted) if is_wanted and number not in ignored]

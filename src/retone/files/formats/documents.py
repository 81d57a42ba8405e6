"""The formats that are edited in place. Each parser is in `files/documents`, and is imported only when it is used."""

from __future__ import annotations

import io
import zipfile
from contextlib import suppress
from dataclasses import replace

from retone.files import limits
from retone.files.documents.markup import Markup
from retone.files.documents.paragraphs import Document
from retone.files.format import Format
from retone.files.formats.text import open_lines
from retone.files.source import Source
from retone.files.table import Row, Table


def _markdown(source: Source, format: Format) -> Table:
    from retone.files.documents.markdown import Markdown

    return _markup(Markdown, source, format)


def _html(source: Source, format: Format) -> Table:
    from retone.files.documents.html import Html

    return _markup(Html, source, format)


def _word(source: Source, format: Format) -> Table:
    from retone.files.documents.word import Word

    return _by_paragraph(Word(source.whole(), source.name), format)


def _markup(kind: type[Markup], source: Source, format: Format) -> Table:
    """Rows are paragraphs when the file is to be edited in place, and otherwise its raw lines."""
    document = kind(source.whole(limits.MARKUP_BYTES), source.name, source.encoding)
    document.path = None if source.is_copy else source.path
    if source.paragraphs:
        return _by_paragraph(document, format)
    return replace(open_lines(source, format), not_prose=document.lines_without_prose(), unread=document.unread)


def _by_paragraph(document: Document, format: Format) -> Table:
    rows = [Row(paragraph.line, {"text": paragraph.text}) for paragraph in document.paragraphs]
    table = Table(document.name, format, ("text",), lambda: iter(rows))
    return replace(table, unit=document.unit, document=document, unread=document.unread)


def _xml_bytes(data: bytes) -> int:
    with suppress(zipfile.BadZipFile, ValueError, NotImplementedError), zipfile.ZipFile(io.BytesIO(data)) as archive:
        return sum(entry.file_size for entry in archive.infolist() if "/media/" not in entry.filename)
    return 0  # a damaged file goes on to the reader, which says what is wrong with it


FORMATS = (
    Format("markdown", "Markdown", (".md", ".markdown", ".mdown", ".mkd"), _markdown, upload_ratio=5),
    Format("html", "HTML", (".html", ".htm", ".xhtml"), _html, upload_ratio=20),
    Format(
        "docx",
        "Word",
        (".docx",),
        _word,
        has_signature=lambda head: head.startswith(b"PK\x03\x04") and b"word/" in head,
        trusts_suffix=True,
        upload_ratio=100,
        parsed_bytes=_xml_bytes,
    ),
)

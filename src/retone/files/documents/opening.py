"""A document as a table of texts."""

from __future__ import annotations

from dataclasses import replace

from retone.files import limits
from retone.files.documents.paragraphs import Document
from retone.files.readers.lines import open_lines
from retone.files.source import Source
from retone.files.table import Row, Table


def open_document(source: Source, format: str, paragraphs: bool) -> Table:
    from retone.files.documents import html, markdown, word  # their parsers are slow to import

    if format == "docx":
        return _of_paragraphs(word.Word(source.whole(), source.name), format)
    kind = markdown.Markdown if format == "markdown" else html.Html
    document = kind(source.whole(limits.MARKUP_BYTES), source.name, source.encoding)
    if paragraphs:
        return _of_paragraphs(document, format)
    return replace(open_lines(source), not_prose=document.lines_without_prose)


def _of_paragraphs(document: Document, format: str) -> Table:
    rows = [Row(paragraph.line, {"text": paragraph.text}) for paragraph in document.paragraphs]
    return Table(document.name, format, ("text",), lambda: iter(rows), unit=document.unit, document=document)

"""Documents that are text files, in which an edit replaces a range of characters."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from retone.files import limits
from retone.files.documents.exact_text import ExactText
from retone.files.documents.paragraphs import Document, Paragraph, Place, Splice
from retone.files.format import ReadRequest
from retone.files.formats.text import open_lines
from retone.files.source import Source
from retone.files.table import Table


class Markup(Document):
    """A document that is a text file. A format subclasses this, and writes `_parse`."""

    def __init__(self, data: bytes, name: str, encoding: str) -> None:
        self.source = ExactText(data, encoding, name)
        self._comments: list[tuple[int, int]] = []  # the spans in which `_parse` has found that comments may stand
        super().__init__(data, name)

    @classmethod
    def read(cls, source: Source, reading: ReadRequest) -> Table:
        """Rows are paragraphs when the file is to be edited in place, and otherwise its raw lines."""
        document = cls(source.whole(limits.MARKUP_BYTES), source.name, source.encoding)
        if reading.paragraphs:
            return Table.of_paragraphs(document, reading.format)
        pieces = ((one, piece) for one in document.paragraphs for piece in one.pieces if not piece.frozen)
        prose = {document.source.line(one.offset(piece.start)) for one, piece in pieces if piece.text.strip()}
        not_prose = frozenset(range(1, len(document.source.starts) + 1)) - prose
        return replace(open_lines(source, reading), not_prose=not_prose, unread=document.unread.note())

    def place(self, paragraph: Paragraph, start: int, end: int) -> Place:
        return self.source.place(*paragraph.span(start, end))

    def commented(self, pattern: re.Pattern[str]) -> list[tuple[re.Match[str], int]]:
        comments = [match for span in self._comments for match in pattern.finditer(self.source.text, *span)]
        starts = [paragraph.span(0, 1)[0] for paragraph in self.paragraphs] if comments else []
        return [(comment, bisect_left(starts, comment.start())) for comment in comments]

    def _with(self, splices: Sequence[Splice]) -> Self:
        return type(self)(self.source.spliced(splices), self.name, self.source.codec)

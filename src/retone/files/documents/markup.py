"""Documents that are text files, in which an edit replaces a range of characters."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Sequence
from typing import Self

from retone.files.documents.exact_text import ExactText
from retone.files.documents.paragraphs import Document, Paragraph, Place, Splice


class Markup(Document):
    """A document that is a text file. A format subclasses this, and writes `_parse`."""

    def __init__(self, data: bytes, name: str, encoding: str) -> None:
        self.file = ExactText(data, encoding, name)
        self._comments: list[tuple[int, int]] = []  # the spans in which `_parse` has found that comments may stand
        super().__init__(data, name)

    def lines_without_prose(self) -> frozenset[int]:
        pieces = ((one, piece) for one in self.paragraphs for piece in one.pieces if not piece.frozen)
        prose = {self.file.line(one.offset(piece.start)) for one, piece in pieces if piece.text.strip()}
        return frozenset(range(1, len(self.file.starts) + 1)) - prose

    def place(self, paragraph: Paragraph, start: int, end: int) -> Place:
        return self.file.place(*paragraph.span(start, end))

    def commented(self, pattern: re.Pattern[str]) -> list[tuple[re.Match[str], int]]:
        comments = [match for span in self._comments for match in pattern.finditer(self.file.text, *span)]
        starts = [paragraph.span(0, 1)[0] for paragraph in self.paragraphs] if comments else []
        return [(comment, bisect_left(starts, comment.start())) for comment in comments]

    def _with_splices(self, splices: Sequence[Splice]) -> Self:
        return type(self)(self.file.spliced(splices), self.name, self.file.codec)

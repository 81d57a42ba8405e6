"""Documents that are text files, in which an edit replaces a range of characters."""

from __future__ import annotations

import re
from abc import abstractmethod
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Self

from retone.errors import FileError
from retone.files import limits
from retone.files.documents.exact_text import ExactText
from retone.files.documents.paragraphs import Document, Paragraph, Place, Splice
from retone.files.format import ReadRequest
from retone.files.formats.text import open_lines
from retone.files.source import Source
from retone.files.table import Table

CODE_TAGS = frozenset({"code", "kbd", "samp", "tt", "var"})


class Markup(Document):
    """A document that is a text file. A format subclasses this, and writes `_parse`."""

    _unencodable = "strict"  # Python's handler for a new character that the file's encoding lacks

    def __init__(self, data: bytes, name: str, encoding: str) -> None:
        self.source = ExactText(data, encoding, name)
        self.unread = Counter()
        self._comments: list[tuple[int, int]] = []  # the spans in which `_parse` has found that comments may stand
        super().__init__(data, name, [paragraph for paragraph in self._parse() if paragraph.text.strip()])

    @classmethod
    def read(cls, source: Source, reading: ReadRequest) -> Table:
        """Rows are paragraphs when the file is to be edited in place, and otherwise its raw lines."""
        document = cls(source.whole(limits.MARKUP_BYTES), source.name, source.encoding)
        if reading.paragraphs:
            return Table.of_paragraphs(document, reading.format)
        prose = {line for paragraph in document.paragraphs for line in document._lines(paragraph)}
        not_prose = frozenset(range(1, len(document.source.starts) + 1)) - prose
        return replace(open_lines(source, reading), not_prose=not_prose, unread=document.unread_note())

    def place(self, paragraph: Paragraph, start: int, end: int) -> Place:
        return self.source.place(*self._span(paragraph, start, end))

    def commented(self, pattern: re.Pattern[str]) -> list[tuple[re.Match[str], int]]:
        comments = [match for span in self._comments for match in pattern.finditer(self.source.text, *span)]
        starts = [self._span(paragraph, 0, 1)[0] for paragraph in self.paragraphs] if comments else []
        return [(comment, bisect_left(starts, comment.start())) for comment in comments]

    def _span(self, paragraph: Paragraph, start: int, end: int) -> tuple[int, int]:
        """In the file."""
        return paragraph.span(start, end)

    def _lines(self, paragraph: Paragraph) -> Iterable[int]:
        return (self.source.line(piece.start) for piece in paragraph.pieces if piece.text.strip())

    def _spliced(self, splices: Sequence[Splice]) -> bytes:
        try:
            return self.source.spliced(splices, self._unencodable)
        except UnicodeEncodeError as error:
            letters = error.object[error.start : error.end]
            raise FileError(
                f"{self.name} is in {self.source.codec}, which has no {letters!r}. Save it as UTF-8."
            ) from None

    def _reread(self, data: bytes) -> Self:
        return type(self)(data, self.name, self.source.codec)

    @abstractmethod
    def _parse(self) -> Iterable[Paragraph]: ...

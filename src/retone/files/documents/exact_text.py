"""A text file whose characters can be replaced without changing any other byte."""

from __future__ import annotations

import codecs
import re
from bisect import bisect_right
from collections.abc import Iterable

from retone.errors import FileError
from retone.files.documents.paragraphs import Place, Splice
from retone.results import Edit, apply_edits


class ExactText:
    """A file's text, decoded so that it encodes back to the same bytes, including any byte-order mark."""

    def __init__(self, data: bytes, encoding: str, name: str) -> None:
        order = "-be" if data.startswith((codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)) else "-le"
        self.codec = encoding + order if encoding in ("utf-16", "utf-32") else encoding.removesuffix("-sig")
        try:
            whole = data.decode(self.codec)
        except UnicodeError as error:
            raise FileError(f"{name} is not valid {encoding}. Name its encoding with --encoding.") from error
        self.text = whole.removeprefix("\ufeff")
        self._mark = whole[: len(whole) - len(self.text)]
        self.starts = [0, *(end.end() for end in re.finditer(r"\r\n?|\n", self.text))]  # each line's offset

    def line(self, offset: int) -> int:
        return bisect_right(self.starts, offset)

    def place(self, start: int, end: int) -> Place:
        first, last = self.line(start), self.line(end)
        return Place(first, start - self.starts[first - 1] + 1, last, end - self.starts[last - 1] + 1)

    def encodes(self, text: str) -> bool:
        return text.encode(self.codec, "replace").decode(self.codec) == text

    def spliced(self, splices: Iterable[Splice]) -> bytes:
        return (self._mark + spliced(self.text, splices)).encode(self.codec)


def spliced(text: str, splices: Iterable[Splice], at: int = 0) -> str:
    """`text` is the part of the file that begins `at` that offset."""
    return apply_edits(text, (Edit(start - at, end - at, "", new) for start, end, new, _ in splices))

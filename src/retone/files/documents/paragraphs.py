"""A paragraph as a reader sees it, and where in its file each edit to it falls."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, groupby
from typing import Any, NamedTuple

from rapidfuzz.distance import Levenshtein

from retone.errors import FileError
from retone.results import Edit, apply_edits

Edits = Mapping[int, Sequence[Edit]]  # keyed by row number

_TOKEN = re.compile(r"\s+|[\w'’]+|.")


class Piece(NamedTuple):
    """Visible `text`, found at `start:end` of the file or of an XML `element`. Markup lies between pieces."""

    text: str
    start: int
    end: int
    frozen: bool = False  # the models see it, but may not edit it
    element: Any = None


class Place(NamedTuple):
    """Lines and columns count from 1, in characters. The end is just past the last character."""

    line: int
    column: int
    end_line: int
    end_column: int


class Splice(NamedTuple):
    start: int
    end: int
    new: str
    element: Any = None


@dataclass(eq=False)
class Paragraph:
    line: int
    pieces: list[Piece]
    is_title: bool  # a heading, or a table's header cell

    @cached_property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)

    @property
    def frozen(self) -> tuple[tuple[int, int], ...]:
        ends = accumulate(len(piece.text) for piece in self.pieces)
        return tuple((end - len(piece.text), end) for piece, end in zip(self.pieces, ends, strict=True) if piece.frozen)

    @property
    def is_prose(self) -> bool:
        return any(letter.isalpha() for piece in self.pieces if not piece.frozen for letter in piece.text)

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where `text[start:end]` lies, in the offsets of the pieces."""
        letters = [letter for piece in self.pieces for letter in _characters(piece)]
        return letters[start].start, letters[end - 1].end

    def splices(self, edits: Sequence[Edit]) -> list[Splice] | None:
        """The edits as ordered changes to the file. None if one touches frozen text, or no text would remain."""
        letters = [(number, letter) for number, piece in enumerate(self.pieces) for letter in _characters(piece)]
        owners, found, done = [number for number, _ in letters], [], 0
        for edit, limit in zip(edits, [*(edit.start for edit in edits[1:]), len(self.text)], strict=False):
            edit = self._within_a_piece(edit, owners, range(done, limit + 1))
            done = edit.end
            for start, end, new in _word_by_word(edit, owners):
                runs = [[letter for _, letter in run] for _, run in groupby(letters[start:end], lambda pair: pair[0])]
                runs = runs or [
                    [_insertion_point([letter for _, letter in letters[max(start - 1, 0) : start + 1]], start, new)]
                ]
                if any(run[0].frozen for run in runs):
                    return None
                found += [Splice(run[0].start, run[-1].end, new * (run is runs[-1]), run[0].element) for run in runs]
        return found if apply_edits(self.text, edits).strip() else None

    def _within_a_piece(self, edit: Edit, owners: Sequence[int], room: range) -> Edit:
        """Shift a deletion by one space if that keeps it in one piece, since emphasis cannot end in a space."""
        for step in () if edit.new else (0, -1, 1):
            start, end = edit.start + step, edit.end + step
            same = step == 0 or self.text[min(start, edit.start)] == self.text[max(end, edit.end) - 1] == " "
            if start in room and end in room and start < end and same and owners[start] == owners[end - 1]:
                return Edit(start, end, self.text[start:end], "")
        return edit


def _characters(piece: Piece) -> Iterator[Piece]:
    literal = piece.end - piece.start == len(piece.text)
    for at, letter in enumerate(piece.text, piece.start):
        yield piece._replace(text=letter, start=at, end=at + 1) if literal else piece


def _word_by_word(edit: Edit, owners: Sequence[int]) -> Iterator[tuple[int, int, str]]:
    """Split an edit that crosses pieces, so that each new word gets the formatting and line of the one it replaces."""
    if not edit.old or owners[edit.start] == owners[edit.end - 1]:
        yield edit.start, edit.end, edit.new
        return
    old, new = _TOKEN.findall(edit.old), _TOKEN.findall(edit.new)
    places = [*accumulate(map(len, old), initial=edit.start)]
    for tag, first, last, start, end in Levenshtein.opcodes(old, new).as_list():
        if tag == "replace":
            yield from zip(places[first:last], places[first + 1 : last + 1], new[start:end], strict=True)
        elif tag != "equal":
            yield places[first], places[last], "".join(new[start:end])


def _insertion_point(neighbours: Sequence[Piece], at: int, new: str) -> Piece:
    """Choose an insertion's piece: the next one if it starts with a word, else the previous. Avoid a frozen one."""
    sides = [neighbours[0]._replace(start=neighbours[0].end)] if at else []
    sides += [letter._replace(end=letter.start) for letter in neighbours[bool(at) : bool(at) + 1]]
    return min(sides[::-1] if new[:1].isalnum() else sides, key=lambda side: side.frozen)


class Document(ABC):
    """A file that is edited in place. `paragraphs` lists only those with prose, and each becomes one row."""

    unit = "line"  # what `Paragraph.line` counts
    is_text = True  # False if the file is binary, and so cannot be shown as a diff
    unread: Counter[str]  # the words that a reader sees but no paragraph holds, by where they are

    def __init__(self, data: bytes, name: str, paragraphs: list[Paragraph]) -> None:
        self.data, self.name, self._every = data, name, paragraphs
        self.paragraphs = [paragraph for paragraph in paragraphs if paragraph.is_prose]

    def unread_note(self) -> str | None:
        counts = [f"{count:,} word{'s' * (count != 1)} in {kind}" for kind, count in (+self.unread).most_common()]
        return f"Not read: {', '.join(counts)}." if counts else None

    def place(self, paragraph: Paragraph, start: int, end: int) -> Place:
        """Where a stretch of a paragraph's text is."""
        return Place(paragraph.line, start + 1, paragraph.line, end + 1)

    def commented(self, pattern: re.Pattern[str]) -> list[tuple[re.Match[str], int]]:
        """The comments that match, each with the number of the first paragraph after it."""
        return []

    def holds(self, number: int, edits: Sequence[Edit]) -> bool:
        """Whether these edits to one paragraph can be made without breaking its formatting."""
        return self.splices_for(self.paragraphs[number], edits) is not None

    def rewritten(self, edits: Edits) -> bytes:
        """Return the edited file, after parsing it again to check that each paragraph has the intended text."""
        own = {self.paragraphs[number]: found for number, found in sorted(edits.items()) if found}
        data = self._spliced([splice for one, found in own.items() for splice in self.splices_for(one, found) or ()])
        wanted = [apply_edits(paragraph.text, own.get(paragraph, ())).split() for paragraph in self._every]
        if [paragraph.text.split() for paragraph in self._reread(data)._every] != wanted:
            raise FileError(f"With its edits, {self.name} does not read back as it should.")
        return data

    def splices_for(self, paragraph: Paragraph, edits: Sequence[Edit]) -> list[Splice] | None:
        return paragraph.splices(edits)

    @abstractmethod
    def _spliced(self, splices: Sequence[Splice]) -> bytes: ...

    @abstractmethod
    def _reread(self, data: bytes) -> Document: ...

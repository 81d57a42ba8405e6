"""A paragraph as a reader sees it, and where in its file each edit to it falls."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any, NamedTuple, Self

from rapidfuzz.distance import Levenshtein

from retone.errors import FileError
from retone.files.spelling import counted
from retone.results import Edit, apply_edits

Edits = Mapping[int, Sequence[Edit]]  # keyed by row number

_TOKEN = re.compile(r"\s+|[\w'’]+|.")
_UNWRITABLE = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")  # a new line break, or what XML cannot hold


class Piece(NamedTuple):
    """Visible `text`, found at `start:end` of the file or of an XML `element`. Markup lies between pieces.

    A piece with no text is a gap: a place just outside frozen text, where words may be inserted.
    """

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
        return tuple((at, at + len(piece.text)) for at, piece in self._positions() if piece.frozen)

    @property
    def is_prose(self) -> bool:
        return any(letter.isalpha() for piece in self.pieces if not piece.frozen for letter in piece.text)

    def offset(self, position: int) -> int:
        """The place in the file of a piece's `start` or `end`."""
        return position

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where `text[start:end]` lies in the file."""
        letters = [letter for piece in self.pieces for letter in _characters(piece)]
        return self.offset(letters[start].start), self.offset(letters[end - 1].end)

    def splices(self, edits: Sequence[Edit]) -> list[Splice] | None:
        """The edits as ordered changes to the pieces. None if one touches frozen text, or no text would remain."""
        letters = [letter for piece in self.pieces for letter in _characters(piece)]
        owners, found, done = [number for number, piece in enumerate(self.pieces) for _ in piece.text], [], 0
        for edit, limit in zip(edits, [*(edit.start for edit in edits[1:]), len(self.text)], strict=False):
            edit = self._within_a_piece(edit, owners, range(done, limit + 1))
            done = edit.end
            for start, end, new in _word_by_word(edit, owners):
                runs = [[letters[at] for at in run] for _, run in groupby(range(start, end), owners.__getitem__)]
                runs = runs or [[self._insertion_point(letters, start, new)]]
                if any(run[0].frozen for run in runs) or _UNWRITABLE.search(new):
                    return None
                found += [Splice(run[0].start, run[-1].end, new * (run is runs[-1]), run[0].element) for run in runs]
        return found if apply_edits(self.text, edits).strip() else None

    def _positions(self) -> Iterator[tuple[int, Piece]]:
        return zip(accumulate((len(piece.text) for piece in self.pieces), initial=0), self.pieces, strict=False)

    def _within_a_piece(self, edit: Edit, owners: Sequence[int], room: range) -> Edit:
        """Shift a deletion by one space if that keeps it in one piece, since emphasis cannot end in a space."""
        for step in () if edit.new else (0, -1, 1):
            start, end = edit.start + step, edit.end + step
            fits = start in room and end in room and start < end and owners[start] == owners[end - 1]
            if fits and (step == 0 or self.text[min(start, edit.start)] == self.text[max(end, edit.end) - 1] == " "):
                return Edit(start, end, self.text[start:end], "")
        return edit

    def _insertion_point(self, letters: Sequence[Piece], at: int, new: str) -> Piece:
        """The next piece if `new` starts with a word, else the previous one. If both are frozen, a gap between them."""
        sides = [letters[at - 1]._replace(start=letters[at - 1].end)] if at else []
        sides += [letter._replace(end=letter.start) for letter in letters[at : at + 1]]
        gaps = [piece for position, piece in self._positions() if position == at and not piece.text]
        choices = [*(sides[::-1] if new[:1].isalnum() else sides), *(gaps if at else gaps[::-1])]
        return min(choices, key=lambda side: side.frozen)


def gap(position: int, element: Any = None) -> Piece:
    return Piece("", position, position, element=element)


def _characters(piece: Piece) -> Iterator[Piece]:
    literal = piece.end - piece.start == len(piece.text)
    for at, letter in enumerate(piece.text, piece.start):
        yield piece._replace(text=letter, start=at, end=at + 1) if literal else piece


def _word_by_word(edit: Edit, owners: Sequence[int]) -> Iterator[tuple[int, int, str]]:
    """Split an edit that crosses pieces, so that each new word gets the formatting and line of the one it replaces."""
    if not edit.old or (owners[edit.start] == owners[edit.end - 1] and not _UNWRITABLE.search(edit.old)):
        yield edit.start, edit.end, edit.new
        return
    old, new = _TOKEN.findall(edit.old), _TOKEN.findall(edit.new)
    places = [*accumulate(map(len, old), initial=edit.start)]
    words = ([token.strip() for token in tokens] for tokens in (old, new))  # all spaces are equal, so line breaks stay
    for tag, first, last, start, end in Levenshtein.opcodes(*words).as_list():
        if tag == "replace":
            yield from zip(places[first:last], places[first + 1 : last + 1], new[start:end], strict=True)
        elif tag != "equal":
            yield places[first], places[last], "".join(new[start:end])


class Unread(Counter[str]):
    """How many words of a document are in none of its rows, by where they are."""

    def add(self, where: str, text: str) -> None:
        if words := sum(any(map(str.isalpha, word)) for word in text.split()):
            self[where] += words

    def notes(self) -> list[str]:
        """One sentence for the user, or none if all was read."""
        counts = [f"{counted(count, 'word')} in {where}" for where, count in self.most_common()]
        return [f"Not read: {'; '.join(counts)}."] if counts else []


class Document(ABC):
    """A file that is edited in place. `paragraphs` lists only those with prose, and each becomes one row."""

    unit = "line"  # what `Paragraph.line` counts
    is_text = True  # False if the file is binary, and so cannot be shown as a diff
    _frozen_kinds = "links, templates or mathematics"  # what a paragraph with no prose may hold
    path: Path | None = None  # where the file is, if it is on this disk

    def __init__(self, data: bytes, name: str) -> None:
        self.data, self.name, self.unread = data, name, Unread()
        self._all_paragraphs = [paragraph for paragraph in self._parse() if paragraph.text.strip()]
        self.paragraphs = [paragraph for paragraph in self._all_paragraphs if paragraph.is_prose]
        self.unread.add(self._frozen_kinds, " ".join(one.text for one in self._all_paragraphs if not one.is_prose))

    def place(self, paragraph: Paragraph, start: int, end: int) -> Place:
        """Where a stretch of a paragraph's text is."""
        return Place(paragraph.line, start + 1, paragraph.line, end + 1)

    def commented(self, pattern: re.Pattern[str]) -> list[tuple[re.Match[str], int]]:
        """The comments that match, each with the number of the first paragraph after it."""
        return []

    def holds(self, number: int, edits: Sequence[Edit]) -> bool:
        """Whether these edits to one paragraph can be made together without breaking anything."""
        return not edits or self.splices_for(self.paragraphs[number], edits) is not None

    def rewritten(self, edits: Edits) -> bytes:
        return self.edited(edits).data

    def edited(self, edits: Edits) -> Self:
        """The edited file, parsed again to check that each paragraph has the intended text."""
        own = {self.paragraphs[number]: found for number, found in sorted(edits.items()) if found}
        splices = [splice for one, found in own.items() for splice in self.splices_for(one, found) or ()]
        edited = self._with_splices(splices)
        if not edited._reads_as([apply_edits(one.text, own.get(one, ())) for one in self._all_paragraphs]):
            raise FileError(f"With its edits, {self.name} does not read back as it should.")
        return edited

    def splices_for(self, paragraph: Paragraph, edits: Sequence[Edit]) -> list[Splice] | None:
        return paragraph.splices(edits)

    def _reads_as(self, texts: Sequence[str]) -> bool:
        return [paragraph.text.split() for paragraph in self._all_paragraphs] == [text.split() for text in texts]

    @abstractmethod
    def _parse(self) -> Iterable[Paragraph]:
        """Every paragraph, in order. Any other text that a reader would see is added to `unread`."""

    @abstractmethod
    def _with_splices(self, splices: Sequence[Splice]) -> Self: ...

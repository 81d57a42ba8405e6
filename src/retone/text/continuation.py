"""A prompt and the slots that follow it, each holding one of a language model's tokens."""

from __future__ import annotations

import copy
from collections.abc import Collection, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import regex

from retone.text.passage import Units, capitalised
from retone.text.piece_passage import CONTINUES
from retone.text.vocabulary import EMPTY

ENDINGS = (".", "!", "?")
_SENTENCE_END = regex.compile(r"(?:[!?]|(?<!\b\p{Lu}\p{Ll}{0,2}|\d|\.)\.)$")  # not "Mr." or "3."


class Alphabet(NamedTuple):
    spellings: Sequence[str]  # what each token adds to a text, with any space before it
    pieces: Sequence[str] | None = None  # the tokens as a masked LM spells them, if they are word pieces

    @classmethod
    def of_pieces(cls, pieces: Sequence[str]) -> Self:
        spellings = [
            piece.removeprefix(CONTINUES) if piece.startswith(CONTINUES) or not piece[:1].isalnum() else f" {piece}"
            for piece in pieces
        ]
        return cls(spellings, pieces)


class Continuation:
    """The sampler's `Space` for generation. The slots before `first` hold the prompt's tokens that the model sees."""

    def __init__(self, prompt: str, context: Sequence[int], length: int, alphabet: Alphabet) -> None:
        self.prompt, self.alphabet, self.first = prompt, alphabet, len(context)
        self.source: Units = (*context, *[EMPTY] * length)
        self.editable = tuple(range(self.first, len(self.source)))
        self.earlier: tuple[Units, ...] = ()  # other samples' continuations of this prompt
        self._word_starts = frozenset({self.first})

    def following(self, earlier: Sequence[Units]) -> Self:
        other = copy.copy(self)
        other.earlier = tuple(units[self.first :] for units in earlier)
        return other

    def starting_at(self, units: Units, frozen: Collection[int] = ()) -> Self:
        """A copy whose source is `units`. The slot after a `frozen` one must start a new word."""
        other = copy.copy(self)
        other.source, other.editable = units, tuple(slot for slot in self.editable if slot not in frozen)
        other._word_starts = self._word_starts | {slot + 1 for slot in frozen}
        return other

    def continues_word(self, slot: int) -> bool:
        """Whether the slot may hold the rest of a word."""
        return slot not in self._word_starts

    def spell(self, unit: int) -> str:
        return "" if unit == EMPTY else (self.alphabet.pieces or self.alphabet.spellings)[unit].strip()

    def added(self, units: Units) -> str:
        return "".join(self._parts(units))

    def text(self, units: Units) -> str:
        return self.prompt + self.added(units)

    def spans(self, units: Units) -> list[tuple[int, int]]:
        ends = accumulate(map(len, self._parts(units)), initial=len(self.prompt))
        return [(0, 0)] * self.first + list(pairwise(ends))

    def _parts(self, units: Units) -> list[str]:
        parts, before = [], self.prompt[-8:]
        for unit in units[self.first :]:
            part = "" if unit == EMPTY else self.alphabet.spellings[unit]
            if not before[-1:].strip():
                part = part.lstrip()
            if self.alphabet.pieces and (part == " i" or not before.strip() or ends_sentence(before.rstrip())):
                part = part.replace(part.lstrip(), capitalised(part.lstrip()))  # a masked LM may be uncased
            parts.append(part)
            before += part
        return parts


def ends_sentence(text: str) -> bool:
    return _SENTENCE_END.search(text[-8:]) is not None

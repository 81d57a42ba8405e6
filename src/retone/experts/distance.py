"""Experts that count edits, and the one that sets hard limits on them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import regex
import torch
from rapidfuzz.distance import Levenshtein
from torch import Tensor

from retone.sampling import Expert, Place, Space, State
from retone.text.passage import Passage
from retone.text.vocabulary import EMPTY


class Hamming(Expert):
    """The paper's E_hamm: the number of slots that differ from the source."""

    def energy(self, states: Sequence[State]) -> Tensor:
        return torch.tensor([float(len(state.changes_from(state.source))) for state in states])

    def slopes(self, places: Sequence[Place], units: Sequence[Tensor]) -> list[Tensor]:
        return [
            (listed != state.space.source[slot]).float() for (state, slot), listed in zip(places, units, strict=True)
        ]

    def salience(self, states: Sequence[State]) -> list[Tensor]:
        return [(torch.tensor(state.units) != torch.tensor(state.space.source)).float() for state in states]


class EditDistance(Hamming):
    """The fewest replacements, insertions and deletions of words that turn the source into the state."""

    def energy(self, states: Sequence[State]) -> Tensor:
        return torch.tensor([float(Levenshtein.distance(_words(s.space.source), _words(s.units))) for s in states])


def _words(units: Sequence[int]) -> list[int]:
    return [unit for unit in units if unit != EMPTY]


class Limits(Expert):
    """Rules out a state with too many edits, or with more of an avoided word or phrase than its source has.

    Candidate lists already leave out avoided words. This catches those made of several units, and mended articles.
    """

    def __init__(self, max_edits: Mapping[Space, int], avoid: Sequence[str]) -> None:
        self.max_edits = max_edits
        self._avoided = [
            regex.compile(rf"(?<!\w){regex.escape(_folded(word))}(?!\w)") for word in avoid if word.strip()
        ]

    def energy(self, states: Sequence[State]) -> Tensor:
        return torch.tensor([math.inf if self._breaks(state) else 0.0 for state in states])

    def _breaks(self, state: State) -> bool:
        passage = state.space
        assert isinstance(passage, Passage)
        if passage in self.max_edits and passage.edit_count(state.units) > self.max_edits[passage]:
            return True
        if not self._avoided:
            return False
        old, new = _folded(passage.original), _folded(state.text)
        return any(len(word.findall(new)) > len(word.findall(old)) for word in self._avoided)


def _folded(text: str) -> str:
    return " ".join(text.casefold().replace("’", "'").split()).replace(" n't", "n't")

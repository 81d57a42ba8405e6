"""Experts that keep a rewrite close to its source, in edits and in meaning."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from rapidfuzz.distance import Levenshtein
from torch import Tensor

from retone.models.encoder import SentenceEncoder
from retone.models.memo import Memo
from retone.sampling import Expert, Place, State
from retone.text.passage import Editable
from retone.text.words import whole_word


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
        return torch.tensor([float(Levenshtein.distance(_words(state.source), _words(state))) for state in states])


def _words(state: State) -> list[str]:
    return " ".join(map(state.space.spell, state.units)).split()  # a unit may be a phrase


class Similarity(Expert):
    """1 - the cosine between the sentence's embedding and the source's."""

    def __init__(self, encoder: SentenceEncoder) -> None:
        self._embed = Memo[str, Tensor](lambda texts: list(encoder.embed(texts)))

    def energy(self, states: Sequence[State]) -> Tensor:
        vectors = torch.stack(self._embed([text for state in states for text in (state.source.text, state.text)]))
        return 1 - (vectors[::2] * vectors[1::2]).sum(1)


class EditLimits(Expert):
    """Rules out a state with too many edits, or with more of an avoided word or phrase than its source has.

    Candidate lists already omit avoided words. This catches those spelt by several units, or by correcting an article.
    """

    def __init__(self, avoid: Sequence[str]) -> None:
        self._avoided = [whole_word(word) for word in avoid if word.strip()]

    def energy(self, states: Sequence[State]) -> Tensor:
        return torch.tensor([math.inf if self._breaks(state) else 0.0 for state in states])

    def _breaks(self, state: State) -> bool:
        passage = state.space
        assert isinstance(passage, Editable)
        if passage.max_edits is not None and passage.edit_count(state.units) > passage.max_edits:
            return True
        return any(len(word.findall(state.text)) > len(word.findall(passage.original)) for word in self._avoided)

"""How well a new word stands in for the one that it replaces."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from retone.experts.spaces import words_of
from retone.models.word_vectors import WordVectors
from retone.sampling import Expert, Place, State
from retone.text.vocabulary import EMPTY
from retone.text.word_passage import WordPassage


class Kinship(Expert):
    """The distance from each old word to the new one, in the masked LM's embeddings. Listed opposites are nearly free.

    Opposites lie close there, so this favours "rude" to "polite" over "rude" to "here".
    """

    UNRELATED = 0.8  # the distance of an insertion or a deletion
    DENIAL = 0.95  # that of a new negation: "isn't slow" says less than "is fast"
    CLOSE = 0.4  # that of a good opposite, which is free: this expert chooses among edits, and must not forbid them
    NEXT_BEST = 0.08  # for each place that a listed opposite stands behind the closest
    MISFIT = 0.8  # more, for a word of another class or form, and for one that the sentence has already

    def __init__(self, vectors: WordVectors) -> None:
        self.vectors = vectors

    def energy(self, states: Sequence[State]) -> Tensor:
        return torch.tensor([self._total(state) for state in states], dtype=torch.float64)

    def slopes(self, places: Sequence[Place], units: Sequence[Tensor]) -> list[Tensor]:
        found = []
        for (state, slot), listed in zip(places, units, strict=True):
            passage = words_of(state)
            source = passage.source[slot]
            costs = torch.full((len(listed),), self.UNRELATED - self.CLOSE)
            if source != EMPTY:
                old = passage.spell(source)
                misfits = [passage.misfits(old, passage.spell(unit)) for unit in listed.tolist()]
                costs = (1 - self.CLOSE - self.vectors.cosines(old, listed)).clamp(min=0)
                costs += self.MISFIT * torch.tensor(misfits)
            found.append(costs * (listed != source))
        return found

    def _total(self, state: State) -> float:
        passage = words_of(state)
        listed, changes = passage.listed_part(state.units), state.changes_from(state.source)
        costs = [self._cost(passage, slot, unit) for slot, unit in changes.items() if slot not in listed]
        costs += [self.NEXT_BEST * min(rank, 3) for rank, _ in passage.listed_edits(state.units)]
        return sum(costs) + self.MISFIT * max(_repeats(passage, state.units) - _repeats(passage, passage.source), 0)

    def _cost(self, passage: WordPassage, slot: int, unit: int) -> float:
        old, new = passage.spell(passage.source[slot]), passage.spell(unit)
        if passage.language.denies(new) and not passage.language.denies(old):
            distance = self.DENIAL
        else:
            distance = 1 - self.vectors.cosine(old, new) if old and new else self.UNRELATED
        return max(distance - self.CLOSE, 0.0) + self.MISFIT * passage.misfits(old, new)


def _repeats(passage: WordPassage, units: Sequence[int]) -> int:
    words = [word for word in map(passage.spell, units) if word and not passage.language.is_grammatical(word)]
    return len(words) - len(set(words))

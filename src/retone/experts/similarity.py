"""Experts that hold on to what the source says."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from retone.experts.memo import Memo
from retone.experts.readers import Reader
from retone.experts.spaces import words_of
from retone.models.encoder import SentenceEncoder
from retone.sampling import Expert, Space, State
from retone.text.word_passage import WordPassage


class Similarity(Expert):
    """1 - the cosine between the sentence's embedding and the source's."""

    def __init__(self, encoder: SentenceEncoder) -> None:
        self._embed = Memo[str, Tensor](lambda texts: list(encoder.embed(texts)))

    def energy(self, states: Sequence[State]) -> Tensor:
        vectors = torch.stack(self._embed([text for state in states for text in (state.source.text, state.text)]))
        return 1 - (vectors[::2] * vectors[1::2]).sum(1)


class Facts(Expert):
    """A cost for each source word lost that carries no style, so that "the battery" stays the battery."""

    FUNCTION_WORD, NAME, TENSE = 0.4, 1.0, 0.8

    def __init__(self, readers: Sequence[Reader]) -> None:
        self.readers = readers
        self._costs = Memo[Space, list[float]](self._all_costs)

    def energy(self, states: Sequence[State]) -> Tensor:
        costs = self._costs([state.space for state in states])
        totals = [
            sum(row[slot] + self.TENSE * _loses_tense(state, slot) for slot in _unlisted_slots(state))
            for state, row in zip(states, costs, strict=True)
        ]
        return torch.tensor(totals, dtype=torch.float64)

    def _all_costs(self, spaces: list[Space]) -> list[list[float]]:
        margins = [reader.slot_margins([State(space, space.source) for space in spaces]) for reader in self.readers]
        return [
            self._slot_costs(space, -torch.stack(row).amin(0)) for space, *row in zip(spaces, *margins, strict=True)
        ]

    def _slot_costs(self, passage: Space, against: Tensor) -> list[float]:
        assert isinstance(passage, WordPassage)
        rules, words = passage.language, [passage.spell(unit) for unit in passage.source]
        neutral = (1 - against / against.max().clamp(min=3)).clamp(0, 1).tolist()
        costs = []
        for slot, word in enumerate(words):
            if not word or rules.denies(word):
                costs.append(0.0)
            elif word in rules.function_words:
                costs.append(min(neutral[slot], self.FUNCTION_WORD))
            else:
                is_name = slot > 1 and passage.typed(slot).istitle() and not rules.capital_nouns
                costs.append(neutral[slot] + self.NAME * is_name)
        return costs


def _unlisted_slots(state: State) -> set[int]:
    return state.changes_from(state.source).keys() - words_of(state).listed_part(state.units).keys()


def _loses_tense(state: State, slot: int) -> bool:
    """Whether an auxiliary became anything but its own negation or affirmation, as "was" to "is" does."""
    passage = words_of(state)
    old, rules = passage.spell(passage.source[slot]), passage.language
    twin = rules.negations.get(old) or rules.affirmations.get(old)
    return twin is not None and passage.spell(state.units[slot]) != twin

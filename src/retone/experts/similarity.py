"""Experts that hold on to what the source says."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize

from retone.experts.memo import Memo
from retone.experts.readers import Reader
from retone.models.encoder import SentenceEncoder
from retone.models.masked import MaskedLM
from retone.sampling import Expert, Place, Space, State
from retone.text.vocabulary import EMPTY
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
        self._costs = Memo[Space, list[float]](lambda spaces: [self._slot_costs(space) for space in spaces])

    def energy(self, states: Sequence[State]) -> Tensor:
        costs = self._costs([state.space for state in states])
        totals = [
            sum(row[slot] + self.TENSE * _loses_tense(state, slot) for slot in state.changes_from(state.source))
            for state, row in zip(states, costs, strict=True)
        ]
        return torch.tensor(totals, dtype=torch.float64)

    def _slot_costs(self, passage: Space) -> list[float]:
        assert isinstance(passage, WordPassage)
        rules, words = passage.language, [passage.spell(unit) for unit in passage.source]
        against = torch.stack([-reader.word_margins(words) for reader in self.readers]).amax(0)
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


def _loses_tense(state: State, slot: int) -> bool:
    """Whether an auxiliary became anything but its own negation or affirmation, as "was" to "is" does."""
    passage = state.space
    assert isinstance(passage, WordPassage)
    old, rules = passage.spell(passage.source[slot]), passage.language
    twin = rules.negations.get(old) or rules.affirmations.get(old)
    return twin is not None and passage.spell(state.units[slot]) != twin


class Kinship(Expert):
    """How far each new word is from the one that it replaces, in the masked LM's embeddings.

    Opposites lie close there, so this favours "rude" to "polite" over "rude" to "here".
    """

    UNRELATED = 0.8  # the distance of an insertion or a deletion
    DENIAL = 0.95  # that of a new negation: "isn't slow" says less than "is fast"
    CLOSE = 0.4  # that of a good opposite, which is free: this expert chooses among edits, and must not forbid them

    def __init__(self, model: MaskedLM) -> None:
        self.model = model
        self._centre = model.embeddings[:: max(len(model.embeddings) // 2000, 1)].mean(0)
        self._vectors = Memo[str, Tensor](self._embed)

    def energy(self, states: Sequence[State]) -> Tensor:
        totals = [sum(self._cost(state, slot) for slot in state.changes_from(state.source)) for state in states]
        return torch.tensor(totals, dtype=torch.float64)

    def slopes(self, places: Sequence[Place], units: Sequence[Tensor]) -> list[Tensor]:
        found = []
        for (state, slot), listed in zip(places, units, strict=True):
            source = state.space.source[slot]
            costs = torch.full((len(listed),), self.UNRELATED)
            if source != EMPTY:
                known = (listed >= 0) & (listed < len(self.model.tokens.pieces))
                vectors = normalize(self.model.embeddings[listed[known]] - self._centre)
                costs[known] = 1 - vectors @ self._vectors([state.space.spell(source)])[0]
            found.append((costs - self.CLOSE).clamp(min=0) * (listed != source))
        return found

    def _cost(self, state: State, slot: int) -> float:
        passage = state.space
        assert isinstance(passage, WordPassage)
        old, new = passage.spell(passage.source[slot]), passage.spell(state.units[slot])
        if passage.language.denies(new) and not passage.language.denies(old):
            return self.DENIAL - self.CLOSE
        distance = 1 - float(torch.dot(*self._vectors([old, new]))) if old and new else self.UNRELATED
        return max(distance - self.CLOSE, 0.0)

    def _embed(self, words: list[str]) -> list[Tensor]:
        rows = self.model.tokens.encode([f" {word}" for word in words], special=False)
        return [normalize((self.model.embeddings[row] - self._centre).sum(0), dim=0) for row in rows]

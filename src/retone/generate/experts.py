"""The experts of generation: whether a continuation has the right words, and how naturally it reads and ends."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from retone.generate.next_token import NextTokens, continuation_of
from retone.sampling import Expert, Place, State
from retone.text.continuation import ENDINGS, ends_sentence
from retone.text.wording import Wording

_NATURAL = 2.0  # a full stop whose surprisal is at most this many nats costs nothing
_ABRUPT = 5.0  # one with this many more scores no better than none
_SHORTEST_SENTENCE = 4  # tokens, including the final punctuation


def added_by(state: State) -> str:
    return continuation_of(state).added(state.units)


class Keywords(Expert):
    """Rules out a continuation that lacks a required word or contains an avoided one, however it is tokenised."""

    def __init__(self, wording: Wording) -> None:
        self.wording = wording

    def energy(self, states: Sequence[State]) -> Tensor:
        texts = map(added_by, states)
        broken = [self.wording.missing(text) or self.wording.first_offence(text) is not None for text in texts]
        return torch.tensor([torch.inf if fault else 0.0 for fault in broken])


class Surprisal(Expert):
    """-log p of the continuation, less an `allowance` for each token, and never under 0.

    With no allowance, the likeliest text wins, and every chain writes the same one.
    """

    def __init__(self, tokens: NextTokens, allowance: float) -> None:
        self.tokens, self.allowance = tokens, allowance

    def energy(self, states: Sequence[State]) -> Tensor:
        rows = map(self.tokens.surprisals, states)
        return torch.tensor([max(sum(row) - self.allowance * len(row), 0.0) for row in rows], dtype=torch.float64)


class Ending(Expert):
    """1 for a continuation that stops mid-sentence. Otherwise 0 to 1, by how surprising its final punctuation is."""

    def __init__(self, tokens: NextTokens) -> None:
        self.tokens = tokens

    def energy(self, states: Sequence[State]) -> Tensor:
        marks = [self.tokens.surprisals(state)[-1] if ends_sentence(added_by(state)) else torch.inf for state in states]
        return ((torch.tensor(marks, dtype=torch.float64) - _NATURAL) / _ABRUPT).clamp(0, 1)

    def slopes(self, places: Sequence[Place], units: Sequence[Tensor]) -> list[Tensor]:
        """Favour ending the sentence in the last slot, and penalise ending it with too few slots left for another."""
        found = []
        for (state, slot), listed in zip(places, units, strict=True):
            left = len(state.units) - 1 - slot
            marks = [left < _SHORTEST_SENTENCE and state.space.spell(unit) in ENDINGS for unit in listed.tolist()]
            found.append(torch.tensor(marks).float() * (1 if left else -1))
        return found

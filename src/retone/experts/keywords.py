"""Experts that read a continuation's words: what it must hold, what it must not, and how it ends."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from retone.sampling import Expert, Place, State
from retone.text.continuation import ENDINGS, Continuation, ends_sentence
from retone.text.wording import Wording


def added_by(state: State) -> str:
    assert isinstance(state.space, Continuation)
    return state.space.added(state.units)


class Keywords(Expert):
    """Rules out a continuation that lacks an included word or holds an avoided one, however its tokens spell it."""

    def __init__(self, wording: Wording) -> None:
        self.wording = wording

    def energy(self, states: Sequence[State]) -> Tensor:
        texts = map(added_by, states)
        broken = [self.wording.missing(text) or self.wording.first_offence(text) is not None for text in texts]
        return torch.tensor([math.inf if fault else 0.0 for fault in broken])


class Ending(Expert):
    """1 for a continuation that breaks off in the middle of a sentence."""

    def energy(self, states: Sequence[State]) -> Tensor:
        return torch.tensor([float(not ends_sentence(added_by(state))) for state in states])

    def slopes(self, places: Sequence[Place], units: Sequence[Tensor]) -> list[Tensor]:
        return [
            torch.tensor([float(state.space.spell(unit) not in ENDINGS) for unit in listed.tolist()])
            if slot == len(state.units) - 1
            else torch.zeros(len(listed))
            for (state, slot), listed in zip(places, units, strict=True)
        ]

"""The words that a continuation must contain, and those that it must avoid."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from retone.sampling import Expert, State
from retone.text.continuation import Continuation
from retone.text.wording import Wording


def added_by(state: State) -> str:
    assert isinstance(state.space, Continuation)
    return state.space.added(state.units)


class Keywords(Expert):
    """Rules out a continuation that lacks a required word or contains an avoided one, however it is tokenised."""

    def __init__(self, wording: Wording) -> None:
        self.wording = wording

    def energy(self, states: Sequence[State]) -> Tensor:
        texts = map(added_by, states)
        broken = [self.wording.missing(text) or self.wording.first_offence(text) is not None for text in texts]
        return torch.tensor([math.inf if fault else 0.0 for fault in broken])

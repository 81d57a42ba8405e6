"""The one record for a check, whether it is built in or a user's."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from retone.sampling import Expert, State, Term

# What a check costs: no model at all, nothing beyond the pass that wrote the draft, or a further pass of a model.
NO_MODEL, WITH_DRAFT, NEEDS_MODEL = range(3)


class Fault(NamedTuple):
    reason: str
    decisive: bool  # the sentence fails. Otherwise it fails only if the whole text misses its aim as well
    of_style: bool = False  # some of the old style is left
    advice: str = "Reword it yourself."  # for when there is no rewrite to offer


@dataclass(frozen=True)
class Check(Term):
    """A `Term` that can also fail a rewrite. It takes the arguments of `Term`, and these keywords.

    Attributes:
        limit: A rewrite fails when the expert's energy, before it is weighted, is at least this.
        reason: Why it fails, as a clause such as "it is too long", or a function from the state to one.
        decisive: Whether the sentence fails even if the whole text reaches its label.
        of_style: Whether a failure means that some of the old style is left.
        explains: Whether `explain` lists what each edit did to this energy.
        own_drafts_only: Whether it is left out of the confidence in a draft by you or by a model at a URL.
    """

    _: KW_ONLY
    limit: float = math.inf
    reason: str | Callable[[State], str | None] = ""
    decisive: bool = True
    of_style: bool = False
    explains: bool = True
    own_drafts_only: bool = False

    def fault(self, state: State) -> Fault:
        reason = self.reason if isinstance(self.reason, str) else self.reason(state)
        return Fault(reason or f"{self.name} rules it out", self.decisive, self.of_style)


class OfStates(Expert):
    """A function from states to energies, as an expert."""

    def __init__(self, score: Callable[[Sequence[State]], Sequence[float] | Tensor]) -> None:
        self._score = score

    def energy(self, states: Sequence[State]) -> Tensor:
        return torch.as_tensor(self._score(states), dtype=torch.float64)

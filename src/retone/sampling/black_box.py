"""Any Python function as an expert."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from retone.sampling import Expert, State

Scorer = Callable[[list[str]], Sequence[float] | Tensor]


class BlackBox(Expert):
    """A function as an `Expert`.

    Args:
        score: Takes a list of texts, and gives each an energy. Lower is better, and infinity rules a text out.
    """

    def __init__(self, score: Scorer) -> None:
        self.score = score

    def energy(self, states: Sequence[State]) -> Tensor:
        return torch.as_tensor(self.score([state.text for state in states]), dtype=torch.float64)

"""Experts that hold a rewrite to its source's meaning."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from retone.models.entailment import EntailmentModel
from retone.models.memo import Memo
from retone.sampling import Expert, State
from retone.text.facts import Facts
from retone.text.language import Language
from retone.text.tidy import tidied


class SameFacts(Expert):
    """Infinite for a rewrite that changes one of its source's `Facts`, and 1 for one that puts them in doubt."""

    def __init__(self, language: Language) -> None:
        self._facts = Memo[str, Facts](lambda texts: [Facts(text, language) for text in texts])

    def energy(self, states: Sequence[State]) -> Tensor:
        pairs = (self._facts([state.source.text, state.text]) for state in states)
        return torch.tensor([math.inf if old.fault(new) else float(bool(old.doubt(new))) for old, new in pairs])

    def fault(self, state: State) -> str | None:
        old, new = self._facts([state.source.text, state.text])
        return old.fault(new) or old.doubt(new)


class Entailment:
    """Each energy is -log of a probability."""

    def __init__(self, model: EntailmentModel) -> None:
        self._read = Memo[tuple[str, str], tuple[float, float]](model.read)

    def lost(self, states: Sequence[State]) -> list[float]:
        """That the rewrite implies its source."""
        return [_nats(entails) for entails, _ in self._read([_pair(state)[::-1] for state in states])]

    def invented(self, states: Sequence[State]) -> list[float]:
        """That the source implies its rewrite."""
        return [_nats(entails) for entails, _ in self._read([_pair(state) for state in states])]

    def contradicted(self, states: Sequence[State]) -> list[float]:
        """That the source does not contradict its rewrite."""
        return [_nats(1 - contradicts) for _, contradicts in self._read([_pair(state) for state in states])]


def _pair(state: State) -> tuple[str, str]:
    return tidied(state.source.text), tidied(state.text)


def _nats(probability: float) -> float:
    return -math.log(max(probability, 1e-6))

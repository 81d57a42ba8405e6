"""The energy U(s), a weighted sum of experts (eq. 4). The target is p(s) ∝ exp(-U(s)) (eq. 1)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

import torch
from torch import Tensor

from retone.errors import UsageError
from retone.sampling.protocols import Expert, Place, State


@dataclass(frozen=True)
class Term:
    """An expert with a name and a weight: one term of the energy, by which rewrites are ranked.

    Attributes:
        name: Its name in traces and explanations.
        expert: An `Expert`. In `Retoner(experts=...)` it may also be a function from texts to energies.
        weight: What its energy is multiplied by.
        stage: The word search scores lower stages first, and later ones only on the best trials. Raise it if slow.
        enough: The word search stops once every term's weighted energy is at most this.
        finalists: For a slow expert: it reads only this many of the best rewrites, and reranks them.
        least: A lower bound on the weighted energy, so that a hopeless move need not be scored.
        steady: Whether an edit seldom lowers it, as with a distance from the source.
    """

    name: str
    expert: Expert
    weight: float = 1.0
    stage: int = 1
    enough: float = math.inf
    finalists: int | None = None
    least: float = -math.inf
    steady: bool = False

    def at_best(self, now: float) -> float:
        """What keep-best hopes that one more edit makes of this weighted energy."""
        return min(now, self.enough if self.steady or self.enough < math.inf else self.least)


class Energy:
    """No expert scores a state twice."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self.terms = _with_different_names(terms)
        self.stages = sorted({term.stage for term in terms})
        self._scores: list[dict[State, float]] = [{} for _ in terms]

    def __call__(self, states: Sequence[State], stages: Sequence[int] | None = None) -> list[float]:
        """U of each state, or the part of it that the terms of `stages` make up."""
        chosen = [index for index, term in enumerate(self.terms) if stages is None or term.stage in stages]
        columns = [self._weighted(index, states) for index in chosen]
        return [sum(column[row] for column in columns) for row in range(len(states))]

    def parts(self, states: Sequence[State], terms: Sequence[Term] | None = None) -> list[dict[str, float]]:
        """For each state, the weighted energy of each term, or of each of `terms`."""
        chosen = [(index, term) for index, term in enumerate(self.terms) if terms is None or term in terms]
        columns = {term.name: self._weighted(index, states) for index, term in chosen}
        return [{name: column[row] for name, column in columns.items()} for row in range(len(states))]

    def good_enough(self, state: State) -> bool:
        parts = self.parts([state])[0]
        return all(parts[term.name] <= term.enough and parts[term.name] < math.inf for term in self.terms)

    def slopes(self, places: Sequence[Place], units: Sequence[Tensor], spread: float | None = None) -> list[Tensor]:
        """∇U · s′ for each unit s′ at each place, from the experts that can estimate it.

        With `spread`, each term's part is scaled down to span at most that, so that a heavy one cannot fix the draw.
        """
        totals = [torch.zeros(len(listed), dtype=torch.float64) for listed in units]
        for term in self.terms:
            parts = term.expert.slopes(places, units)
            if parts is not None and spread is not None:
                parts = [part / max(term.weight * float(part.max() - part.min()) / spread, 1.0) for part in parts]
            _accumulate(totals, parts, term.weight)
        return totals

    def salience(self, states: Sequence[State]) -> list[Tensor]:
        totals = [torch.zeros(len(state.units), dtype=torch.float64) for state in states]
        for term in self.terms:
            _accumulate(totals, term.expert.salience(states), term.weight)
        return totals

    def _weighted(self, index: int, states: Sequence[State]) -> list[float]:
        term, scores = self.terms[index], self._scores[index]
        new = [state for state in dict.fromkeys(states) if state not in scores]
        if new:
            values = term.expert.energy(new)
            if values.shape != (len(new),) or not (values > -math.inf).all():
                raise UsageError(f"The expert {term.name!r} must give one number for each text, and never NaN or -inf.")
            scores.update(zip(new, (term.weight * value for value in values.tolist()), strict=True))
        return [scores[state] for state in states]


def _with_different_names(terms: Sequence[Term]) -> tuple[Term, ...]:
    """A name that is taken gets a number, so that no term hides another where they are listed by name."""
    named: dict[str, Term] = {}
    for term in terms:
        numbered = (f"{term.name} ({number})" for number in count(2))
        own = replace(term, name=next(name for name in numbered if name not in named)) if term.name in named else term
        named[own.name] = own
    return tuple(named.values())


def _accumulate(totals: Sequence[Tensor], parts: Sequence[Tensor] | None, weight: float) -> None:
    if parts is not None:
        for total, part in zip(totals, parts, strict=True):
            total.add_(part, alpha=weight)

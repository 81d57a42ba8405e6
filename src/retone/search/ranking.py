"""Choosing among the states that chains visited."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from retone.sampling import Energy, State, Term
from retone.sampling.runner import Walk
from retone.styles.plan import Plan

_SPARES = 8  # how many extra states to check against the aims, beyond the number asked for


class _Finalist(NamedTuple):
    misses: bool  # whether it fails any aim
    energy: float
    state: State


def best_states(plan: Plan, walks: Sequence[Walk], count: int, terms: Sequence[Term]) -> list[State]:
    """The best states with distinct texts, best first: `count` of them plus some spares, if that many exist."""
    expensive = [term for term in terms if term.finalists]
    read = max([count, *(term.finalists or 0 for term in expensive)])
    found = _ranked(plan, walks, max(2 * count + _SPARES, read))
    if expensive:  # add them, drop the states that they forbid, and sort again
        extra = zip(found, finalist_energies(expensive, [one.state for one in found[:read]]), strict=False)
        found = [one._replace(energy=one.energy + more) for one, more in extra if more < math.inf]
        found.sort(key=lambda one: (one.misses, one.energy))
    return [one.state for one in found]


def finalist_energies(expensive: Sequence[Term], states: Sequence[State]) -> list[float]:
    """Each state's energy under the expensive terms, which are evaluated only on the finalists."""
    return Energy(expensive)(states)


def _ranked(plan: Plan, walks: Sequence[Walk], count: int) -> list[_Finalist]:
    """Sort by energy, with states that meet every aim first (unless `pick` is "final")."""
    pick = plan.settings.sampler.pick
    energies = {state: value for walk in walks for state, value in walk.visited.items()}
    order = sorted(energies, key=energies.__getitem__)
    if pick != "best":  # each chain's final state comes first, then the states visited earlier
        order = [*sorted((walk.chain.state for walk in walks), key=energies.__getitem__), *order]
    by_text: dict[str, State] = {}
    for state in order:
        by_text.setdefault(state.text, state)
    texts = list(by_text)[:count]
    margins = zip(*(style.margins(texts) for style in plan.styles), strict=True)
    found = [
        _Finalist(min(row) <= 0 and pick != "final", energies[by_text[text]], by_text[text])
        for text, row in zip(texts, margins, strict=True)
    ]
    return sorted(found, key=lambda finalist: finalist.misses)

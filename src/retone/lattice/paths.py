"""Finding a lattice's good paths: all of a small one, and by a Langevin walk in a large one."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from retone.lattice.slots import EveryOption, Lattice
from retone.sampling import Energy, Expert, Kernel, Place, State, Term
from retone.sampling.langevin import Langevin
from retone.sampling.metropolis import MetropolisHastings
from retone.sampling.runner import run_chains, start_chains
from retone.sampling.schedules import constant

Cost = Callable[[Sequence[State]], Sequence[float]]

_RULED_OUT = 1e4  # replaces infinity, so that differences between energies stay finite
_LISTED = 16  # a lattice with more paths than this is walked
_STEPS = 3  # of that walk


class ExactSlopes(Expert):
    """A path's energy. A slot has few options, so the proposal (eq. 8) can score each, and needs no gradient."""

    def __init__(self, cost: Cost) -> None:
        self._cost = cost
        self.scored: dict[State, float] = {}

    def energy(self, states: Sequence[State]) -> Tensor:
        new = [state for state in dict.fromkeys(states) if state not in self.scored]
        self.scored.update(zip(new, self._cost(new) if new else (), strict=True))
        return torch.tensor([self.scored[state] for state in states], dtype=torch.float64).clamp(max=_RULED_OUT)

    def slopes(self, places: Sequence[Place], units: Sequence[Tensor]) -> Sequence[Tensor]:
        rows = zip(places, units, strict=True)
        neighbours = [state.put({slot: unit}) for (state, slot), listed in rows for unit in listed.tolist()]
        return list(self.energy(neighbours).split([len(listed) for listed in units]))


def langevin_kernel(energy: Energy) -> Kernel:
    """Leaves exp(-U) invariant over any lattice's paths."""
    return MetropolisHastings(energy, Langevin(energy, EveryOption()))


def explore(starts: Sequence[State], keys: Sequence[tuple[int, ...]], cost: Cost) -> list[list[State]]:
    """For each start, all the paths of its lattice, or if there are many, the best that a walk found."""
    lattices = [state.space for state in starts if isinstance(state.space, Lattice)]
    large = [row for row, lattice in enumerate(lattices) if math.prod(map(len, lattice.choices)) > _LISTED]
    expert = ExactSlopes(cost)
    energy = Energy([Term("path", expert)])
    chains = start_chains(energy, [starts[row] for row in large], [keys[row] for row in large])
    run_chains(langevin_kernel(energy), chains, constant(1), _STEPS)
    ranked = sorted(expert.scored, key=expert.scored.__getitem__)
    return [
        [state for state in ranked if state.space is lattice][:_LISTED] if row in large else [*lattice.paths()]
        for row, lattice in enumerate(lattices)
    ]

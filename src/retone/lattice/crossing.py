"""Finding the smallest subset of a rewrite's edits that still flips a classifier."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor

from retone.lattice.slots import EveryOption, Lattice
from retone.sampling import Energy, Expert, Place, State, Term
from retone.sampling.langevin import Langevin
from retone.sampling.metropolis import MetropolisHastings
from retone.sampling.runner import run_chains, start_chains
from retone.sampling.schedules import constant

Margins = Callable[[Sequence[State]], Sequence[float]]

PASSES = 60  # the classifier's passes that a search may use, besides one for each edit
_CHAINS = 3
_STEP_SIZE = 2
_ENERGY_PER_EDIT = 2


class Price(Expert):
    """The number of edits in a path, plus a penalty if the path does not flip the classifier.

    The penalty grows with the number of average edits that it would take to make up the missing margin.

    Each slot is one edit, made or not. Its effect on the margin is measured once, by leaving it out of `whole`. A step
    of the walk then costs one pass of the classifier, where exact slopes would cost one for each slot.
    """

    def __init__(self, whole: State, margins: Margins) -> None:
        assert isinstance(whole.space, Lattice)
        self._whole, self._lattice, self._margins = whole, whole.space, margins
        self.read: dict[State, float] = {}  # each path's margin
        source, slots = whole.source, self._lattice.editable
        self._sizes = [self._lattice.edit_count(source.put({slot: whole.units[slot]}).units) for slot in slots]
        top, bottom, *without = self.margins([whole, source, *(whole.put({s: source.units[s]}) for s in slots)])
        self._rate = max(top - bottom, 1e-9) / sum(self._sizes)
        self._gains = [top - margin for margin in without]

    def margins(self, states: Sequence[State]) -> list[float]:
        new = [state for state in dict.fromkeys(states) if state not in self.read]
        self.read.update(zip(new, self._margins(new) if new else (), strict=True))
        return [self.read[state] for state in states]

    def greedy_path(self) -> State:
        """The fewest top-ranked edits that flip the classifier, by binary search. Rank is margin gained per word."""
        whole = self._whole
        order = sorted(self._lattice.editable, key=lambda slot: -self._gains[slot] / self._sizes[slot])
        runs = [
            whole.source.put({slot: whole.units[slot] for slot in order[:count]}) for count in range(len(order) + 1)
        ]
        return runs[min(bisect_left(runs, True, key=lambda run: self.margins([run])[0] > 0), len(order))]

    def size(self, state: State) -> int:
        return sum(self._sizes[slot] for slot in state.changes_from(state.source))

    def energy(self, states: Sequence[State]) -> Tensor:
        return torch.tensor([*map(self._price, map(self.size, states), self.margins(states))], dtype=torch.float64)

    def slopes(self, places: Sequence[Place], units: Sequence[Tensor]) -> Sequence[Tensor]:
        found = []
        for (state, slot), listed in zip(places, units, strict=True):
            size, (margin,), unedited = self.size(state), self.margins([state]), self._lattice.source[slot]
            moves = [(unit != unedited) - (state.units[slot] != unedited) for unit in listed.tolist()]
            prices = [self._price(size + n * self._sizes[slot], margin + n * self._gains[slot]) for n in moves]
            found.append(torch.tensor(prices, dtype=torch.float64))
        return found

    def _price(self, size: int, margin: float) -> float:
        return size + (margin <= 0) * (1 - margin / self._rate)


def crossings(whole: State, margins: Margins, key: tuple[int, ...], passes: int = PASSES) -> Iterator[State]:
    """The paths that flip the classifier, fewest edits first.

    A small lattice is searched exhaustively. In a large one, only the paths that a Langevin walk scored are returned.
    """
    price, lattice = Price(whole, margins), whole.space
    assert isinstance(lattice, Lattice)
    limit = len(price.read) + passes
    if 2 ** len(lattice.choices) <= limit:
        paths = sorted(lattice.paths(), key=price.size)
        return (path for path in paths if price.margins([path])[0] > 0)
    energy = Energy([Term("price", price, _ENERGY_PER_EDIT)])
    kernel = MetropolisHastings(energy, Langevin(energy, EveryOption(), distance=None))
    chains = start_chains(energy, [price.greedy_path()] * _CHAINS, [(*key, chain) for chain in range(_CHAINS)])
    run_chains(kernel, chains, constant(_STEP_SIZE), 2 * passes, stop=lambda: len(price.read) >= limit)
    across = [path for path, margin in price.read.items() if margin > 0]
    return iter(sorted(across, key=lambda path: (price.size(path), -price.read[path])))

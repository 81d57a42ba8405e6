"""The fewest of a text's edits that keep it across a classifier's boundary."""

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
from retone.settings.schema import Crossing

Margins = Callable[[Sequence[State]], Sequence[float]]

_CHAINS = 3


class Price(Expert):
    """A path's edits, and if it falls short, more than the edits that would make up for that at the average rate.

    Each slot is an edit made or left. Its worth, in margin, is measured once, by leaving it out of the `whole`; so
    a step of the walk costs one pass of the classifier, where exact slopes would cost one for each slot.
    """

    def __init__(self, whole: State, margins: Margins, settings: Crossing) -> None:
        assert isinstance(whole.space, Lattice)
        self._whole, self._lattice, self._margins, self._settings = whole, whole.space, margins, settings
        self.read: dict[State, float] = {}  # each path's margin
        source, slots = whole.source, self._lattice.editable
        self._sizes = [self._lattice.edit_count(source.put({slot: whole.units[slot]}).units) for slot in slots]
        top, bottom, *without = self.margins([whole, source, *(whole.put({s: source.units[s]}) for s in slots)])
        self._rate = max(top - bottom, 1e-9) / sum(self._sizes)
        self._worths = [top - margin for margin in without]

    def margins(self, states: Sequence[State]) -> list[float]:
        new = [state for state in dict.fromkeys(states) if state not in self.read]
        self.read.update(zip(new, self._margins(new) if new else (), strict=True))
        return [self.read[state] for state in states]

    def thrifty(self) -> State:
        """The shortest run of the edits worth most for their size that crosses, found by halving."""
        whole = self._whole
        order = sorted(self._lattice.editable, key=lambda slot: -self._worths[slot] / self._sizes[slot])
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
            prices = [self._price(size + n * self._sizes[slot], margin + n * self._worths[slot]) for n in moves]
            found.append(torch.tensor(prices, dtype=torch.float64))
        return found

    def _price(self, size: int, margin: float) -> float:
        return size + (margin <= 0) * (1 - self._settings.shortfall * margin / self._rate)


def crossings(whole: State, margins: Margins, key: tuple[int, ...], settings: Crossing) -> Iterator[State]:
    """Paths with a margin above 0, fewest edits first: of all in a small lattice, and else of those that a walk met."""
    price, lattice = Price(whole, margins, settings), whole.space
    assert isinstance(lattice, Lattice)
    limit = len(price.read) + settings.passes
    if 2 ** len(lattice.choices) <= limit:
        paths = sorted(lattice.paths(), key=price.size)
        return (path for path in paths if price.margins([path])[0] > 0)
    energy = Energy([Term("price", price, settings.sharpness)])
    kernel = MetropolisHastings(energy, Langevin(energy, EveryOption(), distance=None))
    chains = start_chains(energy, [price.thrifty()] * _CHAINS, [(*key, chain) for chain in range(_CHAINS)])
    run_chains(kernel, chains, constant(settings.step_size), 2 * settings.passes, stop=lambda: len(price.read) >= limit)
    across = [path for path, margin in price.read.items() if margin > 0]
    return iter(sorted(across, key=lambda path: (price.size(path), -price.read[path])))

"""What the sampler needs from the layers above it, and what a kernel hands back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from torch import Tensor

Units = tuple[int, ...]


class Space(Protocol):
    """The states of one sentence: a fixed row of slots, each holding one unit.

    A space that allows insertions and deletions has a slot between words, and a unit that spells nothing.
    """

    @property
    def source(self) -> Units:
        """The units of the user's own text."""

    @property
    def editable(self) -> tuple[int, ...]:
        """The slots that may change."""

    def text(self, units: Units) -> str: ...

    def spans(self, units: Units) -> Sequence[tuple[int, int]]:
        """Each slot's characters in `text(units)`."""

    def spell(self, unit: int) -> str: ...


class State(NamedTuple):
    space: Space
    units: Units

    @property
    def text(self) -> str:
        return self.space.text(self.units)

    @property
    def source(self) -> State:
        return State(self.space, self.space.source)

    def put(self, changes: Mapping[int, int]) -> State:
        """This state with new units in some slots."""
        units = list(self.units)
        for slot, unit in changes.items():
            units[slot] = unit
        return State(self.space, tuple(units))

    def changes_from(self, other: State) -> dict[int, int]:
        return {slot: unit for slot, unit in enumerate(self.units) if unit != other.units[slot]}


class Place(NamedTuple):
    state: State
    slot: int

    @property
    def unit(self) -> int:
        return self.state.units[self.slot]


class Expert(Protocol):
    """A scorer of rewrites. Subclass it and write `energy`.

    The other two methods are optional, and steer the samplers.
    Every answer must depend on the state alone, and not on the batch or on earlier calls.
    """

    def energy(self, states: Sequence[State]) -> Tensor:
        """A tensor with one value for each state. Lower is better, and infinity rules a state out."""

    def slopes(self, places: Sequence[Place], units: Sequence[Tensor]) -> Sequence[Tensor] | None:
        """For each place, a first-order estimate of the energy with each of its `units` there, up to a constant."""
        return None

    def salience(self, states: Sequence[State]) -> Sequence[Tensor] | None:
        """For each state, a tensor of how much an edit to each slot could lower the energy. It is never negative."""
        return None


class Shortlist(NamedTuple):
    units: Tensor  # [n], all different
    log_prior: Tensor  # [n]


class Candidates(Protocol):
    """The units that a proposal chooses among."""

    def everything(self, space: Space, slot: int) -> Tensor:
        """Every unit that the slot may hold, the source's included."""

    def shortlists(self, places: Sequence[Place]) -> Sequence[Shortlist]:
        """A few promising units for each place. Each list includes the place's current unit."""


class Neighbourhood(NamedTuple):
    states: Sequence[State]  # neighbours that need no unit to be drawn
    places: Sequence[tuple[Place, int]]  # where to draw units, and how many


class Moves(Protocol):
    """Moves for keep-best search, which need no inverse."""

    def around(self, place: Place) -> Neighbourhood: ...


@dataclass(frozen=True)
class Chain:
    state: State
    energy: float
    key: tuple[int, ...]  # the seed of `rng`: the run's seed, then row, sentence and chain
    rng: np.random.Generator
    age: int = 0  # steps taken
    done: bool = False
    memory: Any = None  # whatever the kernel carries from step to step


class Info(NamedTuple):
    accepted: bool  # the chain moved
    found: Sequence[tuple[State, float]] = ()  # states worth remembering besides the chain's own
    proposed: State | None = None  # by a Metropolis-Hastings step, unless its draw changed nothing
    acceptance: float | None = None  # the probability of accepting that state


class Move(NamedTuple):
    origin: State
    target: State
    slots: tuple[int, ...]  # in the order drawn, with those that stayed put

    def reversed(self) -> Move:
        return Move(self.target, self.origin, self.slots)


class Proposal(Protocol):
    def draw(self, chains: Sequence[Chain], step_size: float) -> Sequence[Move]:
        """One move for each chain, using only that chain's `rng`."""

    def log_probabilities(self, moves: Sequence[Move], step_size: float) -> Sequence[float]:
        """The log-probability with which `draw` makes each move from its origin."""


class Kernel(Protocol):
    def step(self, chains: Sequence[Chain], step_size: float) -> Sequence[tuple[Chain, Info]]:
        """Advance each chain by one step."""

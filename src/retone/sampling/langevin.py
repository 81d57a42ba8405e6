"""The discrete Langevin proposal (eqs. 7 and 8), with a cap on the slots that one step may change."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from retone.sampling.energy import Energy
from retone.sampling.protocols import Candidates, Chain, Move, Place, State

SquaredDistance = Callable[[int, Tensor], Tensor]  # from the current unit to each candidate

_UNIFORM_SHARE = 0.05  # the share of slot weight that is spread evenly, so that every editable slot can be drawn
_MOST_MOVING = 0.95  # the largest expected share of drawn slots that change, so that staying put is possible


def one_hot(current: int, units: Tensor) -> Tensor:
    return 2.0 * (units != current)


@dataclass(frozen=True)
class Menu:
    """A place's shortlist, with the part of eq. 8's logits that does not depend on the step size."""

    units: Tensor
    logits: Tensor  # log prior - ½ ∇U · (s′ - s)
    log_prior: Tensor
    current: int

    @cached_property
    def moving(self) -> np.ndarray:
        """Which units differ from the current one."""
        return (self.units != self.current).numpy()

    @cached_property
    def odds_of_moving(self) -> float:
        """The log-odds that the slot changes, if a change costs nothing."""
        return float(self.logits[self.units != self.current].logsumexp(0))


class _Choice(NamedTuple):
    """Eq. 8 at one slot. It is in NumPy, whose small operations cost a fraction of torch's."""

    units: np.ndarray
    logits: np.ndarray


class Langevin:
    """Draws up to `cap` slots by their salience, then a unit for each, independently (eq. 7).

    With a `distance`, the step size is eq. 8's η. With none, `scale` times it is the changes expected a step.
    `escape` is the chance of drawing from all units instead of the shortlist, which makes every state reachable.
    """

    def __init__(
        self,
        energy: Energy,
        candidates: Candidates,
        *,
        cap: int | None = None,
        distance: SquaredDistance | None = one_hot,
        escape: float = 0.0,
        spread: float | None = None,
        scale: float = 1.0,
    ) -> None:
        self.energy, self.candidates = energy, candidates
        self.cap, self.distance, self.escape, self.spread = cap, distance, escape, spread
        self.scale = scale
        self._menus: dict[Place, Menu] = {}
        self._weights: dict[State, Tensor] = {}

    def draw(self, chains: Sequence[Chain], step_size: float) -> list[Move]:
        states = [chain.state for chain in chains]
        drawn = [state.space.editable for state in states]
        if self.cap is not None:
            drawn = [
                tuple(chain.state.space.editable[index] for index in gumbel_top(weights.log(), self.cap, chain.rng))
                for chain, weights in zip(chains, self.slot_weights(states), strict=True)
            ]
        moves = []
        for chain, slots, choices in zip(chains, drawn, self._choices(states, drawn, step_size), strict=True):
            units = {slot: self._draw_unit(chain, slot, *choice) for slot, choice in zip(slots, choices, strict=True)}
            moves.append(Move(chain.state, chain.state.put(units), slots))
        return moves

    def log_probabilities(self, moves: Sequence[Move], step_size: float) -> list[float]:
        choices = self._choices([move.origin for move in moves], [move.slots for move in moves], step_size)
        return [
            log_slots + sum(self._log_unit(move, slot, *choice) for slot, choice in zip(move.slots, row, strict=True))
            for move, row, log_slots in zip(moves, choices, self._log_slots(moves), strict=True)
        ]

    def slot_weights(self, states: Sequence[State]) -> list[Tensor]:
        """For each state, the chance that each of its editable slots is drawn first."""
        new = [state for state in dict.fromkeys(states) if state not in self._weights]
        for state, salience in zip(new, self.energy.salience(new) if new else (), strict=True):
            editable = salience[list(state.space.editable)] + 1e-30
            self._weights[state] = (1 - _UNIFORM_SHARE) * editable / editable.sum() + _UNIFORM_SHARE / len(editable)
        return [self._weights[state] for state in states]

    def menus(self, places: Sequence[Place]) -> list[Menu]:
        if new := [place for place in dict.fromkeys(places) if place not in self._menus]:
            shortlists = self.candidates.shortlists(new)
            slopes = self.energy.slopes(new, [shortlist.units for shortlist in shortlists], self.spread)
            for place, (units, log_prior), slope in zip(new, shortlists, slopes, strict=True):
                logits = log_prior - slope / 2
                self._menus[place] = Menu(units, logits - logits[units == place.unit], log_prior, place.unit)
        return [self._menus[place] for place in places]

    def _choices(
        self, states: Sequence[State], drawn: Sequence[Sequence[int]], step_size: float
    ) -> list[list[_Choice]]:
        """For each state, the choice at each of its drawn slots."""
        flat = iter(self.menus([Place(state, slot) for state, row in zip(states, drawn, strict=True) for slot in row]))
        return [self._categoricals([next(flat) for _ in slots], step_size) for slots in drawn]

    def _categoricals(self, menus: Sequence[Menu], step_size: float) -> list[_Choice]:
        """Eq. 8: softmax(-½ ∇U · (s′ - s) - ‖s′ - s‖² / 2η) at each of one state's drawn slots."""
        if self.distance is not None:
            costs = [self.distance(menu.current, menu.units).double().numpy() / (2 * step_size) for menu in menus]
        else:
            penalty = _penalty_for(self.scale * step_size, [menu.odds_of_moving for menu in menus])
            costs = [penalty * menu.moving for menu in menus]
        return [
            _Choice(menu.units.numpy(), menu.logits.numpy() - cost) for menu, cost in zip(menus, costs, strict=True)
        ]

    def _draw_unit(self, chain: Chain, slot: int, units: np.ndarray, logits: np.ndarray) -> int:
        if chain.rng.random() < self.escape:
            everything = self.candidates.everything(chain.state.space, slot)
            return int(everything[chain.rng.integers(len(everything))])
        return int(units[(logits + chain.rng.gumbel(size=len(logits))).argmax()])

    def _log_unit(self, move: Move, slot: int, units: np.ndarray, logits: np.ndarray) -> float:
        own = logits[units == move.target.units[slot]].max(initial=-math.inf)  # -inf if it is not shortlisted
        listed = float(own - logits.max()) - math.log(np.exp(logits - logits.max()).sum())
        if not self.escape:
            return listed
        anywhere = self.escape / len(self.candidates.everything(move.origin.space, slot))
        return math.log((1 - self.escape) * math.exp(listed) + anywhere)

    def _log_slots(self, moves: Sequence[Move]) -> list[float]:
        """The cap's term: the chance of drawing these slots in this order, renormalising after each pick."""
        if self.cap is None:
            return [0.0] * len(moves)
        terms = []
        for move, weights in zip(moves, self.slot_weights([move.origin for move in moves]), strict=True):
            left = dict(zip(move.origin.space.editable, weights.tolist(), strict=True))
            terms.append(sum(-math.log(sum(left.values())) + math.log(left.pop(slot)) for slot in move.slots))
        return terms


def gumbel_top(logits: Tensor, count: int, rng: np.random.Generator) -> list[int]:
    """Draw `count` indices from softmax(logits) without replacement, in the order drawn."""
    keys = logits.double() + torch.from_numpy(rng.gumbel(size=len(logits)))
    return keys.topk(min(count, len(keys))).indices.tolist()


def _penalty_for(changes: float, log_odds: Sequence[float]) -> float:
    """The penalty to subtract from each slot's log-odds of changing, so that `changes` slots change on average."""
    finite = [odds for odds in log_odds if odds > -math.inf]
    if not finite:
        return 0.0
    changes = min(changes, _MOST_MOVING * len(finite))
    low, high = min(finite) - 30, max(finite) + 30
    for _ in range(40):
        middle = (low + high) / 2
        expected = sum(1 + math.tanh((odds - middle) / 2) for odds in finite) / 2
        low, high = (middle, high) if expected > changes else (low, middle)
    return low

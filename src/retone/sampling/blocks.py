"""Block moves for a left-to-right model: keep the slots before one, and redraw that one and all that follow."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import Protocol

from torch import Tensor

from retone.sampling.energy import Energy
from retone.sampling.langevin import gumbel_top, one_hot
from retone.sampling.protocols import Chain, Info, Move, Place, Shortlist, State


class Successors(Protocol):
    def shortlists(self, places: Sequence[Place]) -> Sequence[Shortlist]:
        """The units that may come at each place, given the slots before it."""


class BlockRedraw:
    """Redraws a block of slots from left to right, each by eq. 8.

    A slot's prior is conditioned on the new units before it, while its slope is taken at the old text. The old text's
    gradient therefore acts as a bias at each position as the new text is decoded.

    `restarts` is the share of moves that redraw every slot. The rest begin at a slot drawn uniformly.
    """

    def __init__(self, energy: Energy, successors: Successors, restarts: float) -> None:
        self.energy, self.successors, self.restarts = energy, successors, restarts

    def draw(self, chains: Sequence[Chain], step_size: float) -> list[Move]:
        blocks = []
        for chain in chains:
            editable = chain.state.space.editable
            blocks.append(editable[0 if chain.rng.random() < self.restarts else chain.rng.integers(len(editable)) :])

        def choose(row: int, _slot: int, units: Tensor, log_q: Tensor) -> int:
            return int(units[gumbel_top(log_q, 1, chains[row].rng)[0]])

        targets = self._decode([chain.state for chain in chains], blocks, step_size, choose)
        return [Move(chain.state, target, block) for chain, target, block in zip(chains, targets, blocks, strict=True)]

    def log_probabilities(self, moves: Sequence[Move], step_size: float) -> list[float]:
        totals = [self._log_block(move) for move in moves]

        def follow(row: int, slot: int, units: Tensor, log_q: Tensor) -> int:
            unit = moves[row].target.units[slot]
            totals[row] += float(log_q[units == unit].logsumexp(0))  # -inf if the unit is not shortlisted
            return unit

        self._decode([move.origin for move in moves], [move.slots for move in moves], step_size, follow)
        return totals

    def _log_block(self, move: Move) -> float:
        count = len(move.origin.space.editable)
        chance = (1 - self.restarts) / count + self.restarts * (len(move.slots) == count)
        return math.log(chance) if chance else -math.inf

    def _decode(
        self,
        origins: Sequence[State],
        blocks: Sequence[Sequence[int]],
        step_size: float,
        choose: Callable[[int, int, Tensor, Tensor], int],
    ) -> list[State]:
        """Fill every block. All rows advance together, kept slots too, so the model reads a shared prefix once."""
        states = [
            origin.put({slot: origin.space.source[slot] for slot in block})
            for origin, block in zip(origins, blocks, strict=True)
        ]
        for slots in zip_longest(*(origin.space.editable for origin in origins)):
            here = [(row, slot) for row, slot in enumerate(slots) if slot is not None]
            listed = dict(zip(here, self.successors.shortlists([Place(states[r], s) for r, s in here]), strict=True))
            live = [(row, slot) for row, slot in here if slot in blocks[row]]
            if not live:
                continue
            places, shortlists = [Place(origins[row], slot) for row, slot in live], [listed[key] for key in live]
            slopes = self.energy.slopes(places, [shortlist.units for shortlist in shortlists])
            for (row, slot), place, (units, log_prior), slope in zip(live, places, shortlists, slopes, strict=True):
                logits = log_prior - slope / 2 - one_hot(place.unit, units).double() / (2 * step_size)
                states[row] = states[row].put({slot: choose(row, slot, units, logits.log_softmax(0))})
        return states


class BestBlock:
    """Keep-best acceptance over `draws` block moves a step. It is search: it does not sample exp(-U)."""

    def __init__(self, energy: Energy, proposal: BlockRedraw, draws: int) -> None:
        self.energy, self.proposal, self.draws = energy, proposal, draws

    def step(self, chains: Sequence[Chain], step_size: float) -> list[tuple[Chain, Info]]:
        owners = [row for row, chain in enumerate(chains) if not self._settled(chain) for _ in range(self.draws)]
        moves = self.proposal.draw([chains[row] for row in owners], step_size)
        trials = [(row, move.target, 0.0) for row, move in zip(owners, moves, strict=True)]
        # A trial that is already no better than its chain's state skips the expensive terms.
        for reached in range(1, len(self.energy.stages) + 1):
            values = self.energy([state for _, state, _ in trials], self.energy.stages[:reached])
            trials = [
                (row, state, value)
                for (row, state, _), value in zip(trials, values, strict=True)
                if value < chains[row].energy
            ]
        moved = list(chains)
        for row, state, value in trials:
            if value < moved[row].energy:
                moved[row] = replace(moved[row], state=state, energy=value)
        return [
            (replace(new, done=self._settled(new)), Info(new is not old))
            for new, old in zip(moved, chains, strict=True)
        ]

    def _settled(self, chain: Chain) -> bool:
        return chain.energy < math.inf and self.energy.good_enough(chain.state)

"""Proposals that use no gradient and change one slot a step: Mix and Match's, and a random walk."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch

from retone.sampling.langevin import gumbel_top
from retone.sampling.protocols import Candidates, Chain, Move, Place, Shortlist


def swept_slot(chain: Chain) -> int:
    """Visit every editable slot once a sweep, in a newly shuffled order.

    The order does not depend on the state, so it adds no term to the Metropolis-Hastings ratio.
    """
    editable = chain.state.space.editable
    sweep, position = divmod(chain.age, len(editable))
    return editable[int(np.random.default_rng([*chain.key, sweep + 1]).permutation(len(editable))[position])]


class PriorSweep:
    """Draws the slot's unit from the candidates' prior. With a masked LM as the prior, this is Mix and Match."""

    def __init__(self, candidates: Candidates) -> None:
        self.candidates = candidates

    def draw(self, chains: Sequence[Chain], step_size: float) -> list[Move]:
        places = [Place(chain.state, swept_slot(chain)) for chain in chains]
        return [
            Move(state, state.put({slot: int(units[gumbel_top(log_prior, 1, chain.rng)[0]])}), (slot,))
            for chain, (state, slot), (units, log_prior) in zip(chains, places, self._shortlists(places), strict=True)
        ]

    def log_probabilities(self, moves: Sequence[Move], step_size: float) -> list[float]:
        shortlists = self._shortlists([Place(move.origin, move.slots[0]) for move in moves])
        return [
            float(log_prior.double().log_softmax(0)[units == move.target.units[move.slots[0]]].logsumexp(0))
            for move, (units, log_prior) in zip(moves, shortlists, strict=True)
        ]

    def _shortlists(self, places: Sequence[Place]) -> Sequence[Shortlist]:
        return self.candidates.shortlists(places)


class RandomWalk(PriorSweep):
    """Draws the slot's unit uniformly."""

    def _shortlists(self, places: Sequence[Place]) -> Sequence[Shortlist]:
        everything = [self.candidates.everything(state.space, slot) for state, slot in places]
        return [Shortlist(units, torch.zeros(len(units))) for units in everything]

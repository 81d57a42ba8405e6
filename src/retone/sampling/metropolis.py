"""Metropolis-Hastings acceptance (eq. 9)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from retone.sampling.energy import Energy
from retone.sampling.protocols import Chain, Info, Proposal


def log_acceptance(energy: float, proposed_energy: float, log_forward: float, log_reverse: float) -> float:
    """Eq. 9, for p ∝ exp(-U): the log of min(1, exp(U - U′) q(s|s′) / q(s′|s))."""
    if proposed_energy == math.inf:
        return -math.inf
    return min(0.0, energy - proposed_energy + log_reverse - log_forward)


class MetropolisHastings:
    """Leaves exp(-U) invariant. With `sweeps`, a chain stops after that many steps for each editable slot."""

    def __init__(self, energy: Energy, proposal: Proposal, *, sweeps: int | None = None) -> None:
        self.energy, self.proposal, self.sweeps = energy, proposal, sweeps

    def step(self, chains: Sequence[Chain], step_size: float) -> list[tuple[Chain, Info]]:
        moves = self.proposal.draw(chains, step_size)
        bars = [math.log1p(-chain.rng.random()) for chain in chains]
        live = [i for i, move in enumerate(moves) if move.target != move.origin]
        energies = dict(zip(live, self.energy([moves[i].target for i in live]), strict=True))
        forward = dict(zip(live, self.proposal.log_probabilities([moves[i] for i in live], step_size), strict=True))

        def passes(i: int, log_reverse: float) -> bool:
            return bars[i] < log_acceptance(chains[i].energy, energies[i], forward[i], log_reverse)

        if self.energy.remember:  # a move that fails even if its reverse is certain needs no gradient at its target
            live = [i for i in live if passes(i, 0.0)]
        reverse = self.proposal.log_probabilities([moves[i].reversed() for i in live], step_size)
        accepted = {i for i, log_reverse in zip(live, reverse, strict=True) if passes(i, log_reverse)}
        moved = [
            replace(chain, state=moves[i].target, energy=energies[i]) if i in accepted else chain
            for i, chain in enumerate(chains)
        ]
        return [(self._finish(chain), Info(i in accepted)) for i, chain in enumerate(moved)]

    def _finish(self, chain: Chain) -> Chain:
        if self.sweeps is not None and chain.age + 1 >= self.sweeps * len(chain.state.space.editable):
            return replace(chain, done=True)
        return chain

"""Metropolis-Hastings acceptance (eq. 9)."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

from retone.sampling.energy import Energy
from retone.sampling.protocols import Chain, Info, Move, Proposal


def log_acceptance(energy: float, proposed_energy: float, log_forward: float, log_reverse: float) -> float:
    """Eq. 9, for p ∝ exp(-U): the log of min(1, exp(U - U′) q(s|s′) / q(s′|s))."""
    if proposed_energy == math.inf:
        return -math.inf
    return min(0.0, energy - proposed_energy + log_reverse - log_forward)


def screened(gain: float, screen: float | None) -> float:
    """The part of the cheap terms' gain beyond ±`screen`, which is tested before the expensive terms are scored.

    It changes sign with the move, so testing it and the remainder of eq. 9 apart keeps detailed balance (delayed
    acceptance). The two tests accept just as eq. 9 does whenever the rest of the log ratio lies within ±`screen`.
    """
    if screen is None or not math.isfinite(gain):
        return 0.0
    return math.copysign(max(abs(gain) - screen, 0.0), gain)


class MetropolisHastings:
    """Leaves exp(-U) invariant. With `sweeps`, a chain stops after that many steps for each editable slot.

    A move is scored in stages, each of which lowers an upper bound on its acceptance probability. Scoring stops once
    the bound is under the move's uniform draw, and also under `tolerance`. So `tolerance` never changes a chain's path:
    it is the most by which a reported probability can be too high.
    """

    def __init__(
        self,
        energy: Energy,
        proposal: Proposal,
        *,
        sweeps: int | None = None,
        screen: float | None = None,
        tolerance: float = 1.0,
    ) -> None:
        self.energy, self.proposal, self.sweeps, self.screen = energy, proposal, sweeps, screen
        self.tolerance = tolerance

    def step(self, chains: Sequence[Chain], step_size: float) -> list[tuple[Chain, Info]]:
        moves = self.proposal.draw(chains, step_size)
        bars = [math.log1p(-chain.rng.random()) for chain in chains]
        bounds = {i: 0.0 for i, move in enumerate(moves) if move.target != move.origin}  # logs, as the bars are
        first = dict(bounds)

        def undecided() -> list[int]:
            return [i for i, bound in bounds.items() if bound > min(bars[i], math.log(self.tolerance))]

        cheap = [] if self.screen is None else self.energy.stages[:-1]
        for known in range(1, len(cheap) + 1):
            live = undecided()
            first.update(zip(live, self._screened([moves[i] for i in live], cheap, known), strict=True))
            bounds.update({i: min(first[i], 0.0) for i in live})
        live = undecided()
        energies = dict(zip(live, self.energy([moves[i].target for i in live]), strict=True))
        forward = dict(zip(live, self.proposal.log_probabilities([moves[i] for i in live], step_size), strict=True))

        def log_chance(i: int, log_reverse: float) -> float:
            second = log_acceptance(chains[i].energy, energies[i], forward[i] + first[i], log_reverse)
            return min(first[i], 0.0) + second

        # A move that fails even if its reverse is certain needs no gradient at its target.
        bounds.update({i: log_chance(i, 0.0) for i in live})
        live = undecided()
        reverse = self.proposal.log_probabilities([moves[i].reversed() for i in live], step_size)
        bounds.update(zip(live, map(log_chance, live, reverse), strict=True))

        stepped = [(chain, Info(False)) for chain in chains]
        for i, bound in bounds.items():
            accepted, target = bars[i] < bound, moves[i].target
            chain = replace(chains[i], state=target, energy=energies[i]) if accepted else chains[i]
            stepped[i] = chain, Info(accepted, proposed=target, acceptance=math.exp(bound))
        return [(self._finish(chain), info) for chain, info in stepped]

    def _screened(self, moves: Sequence[Move], cheap: Sequence[int], known: int) -> list[float]:
        """An upper bound on each move's `screened` gain, when only the first `known` cheap stages are scored."""
        before = self.energy([move.origin for move in moves], cheap)
        after = self.energy([move.target for move in moves], cheap[:known])
        rest = sum(term.least for term in self.energy.terms if term.stage in cheap[known:])
        return [screened(old - new - rest, self.screen) for old, new in zip(before, after, strict=True)]

    def _finish(self, chain: Chain) -> Chain:
        if self.sweeps is not None and chain.age + 1 >= self.sweeps * len(chain.state.space.editable):
            return replace(chain, done=True)
        return chain

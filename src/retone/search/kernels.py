"""Building the kernel that the settings ask for."""

from __future__ import annotations

import torch
from torch import Tensor

from retone.plugins import construct, imported
from retone.sampling import Candidates, Energy, Kernel, Proposal
from retone.sampling.gibbs import PriorSweep, RandomWalk
from retone.sampling.langevin import Langevin, SquaredDistance, one_hot
from retone.sampling.metropolis import MetropolisHastings
from retone.styles.plan import Plan
from retone.styles.setup import Setup

_TRACE_TOLERANCE = 0.001  # of the acceptance probabilities in a trace


def slot_kernel(plan: Plan, energy: Energy, candidates: Candidates) -> Kernel:
    """Metropolis-Hastings over single slots, or the user's own kernel."""
    sampler = plan.settings.sampler
    if sampler.kernel == "metropolis":
        return metropolis(plan, energy, _proposal(plan.setup, energy, candidates), sampler.sweeps)
    kernel: Kernel = construct(imported(sampler.kernel), energy, candidates, **sampler.options)
    return kernel


def metropolis(plan: Plan, energy: Energy, proposal: Proposal, sweeps: int | None = None) -> Kernel:
    """For a trace, rejected moves are scored further, unless that would use up the chain's `max_calls`."""
    sampler = plan.settings.sampler
    tolerance = _TRACE_TOLERANCE if plan.options.trace and not sampler.max_calls else 1.0
    return MetropolisHastings(energy, proposal, sweeps=sweeps, screen=sampler.screen, tolerance=tolerance)


def _proposal(setup: Setup, energy: Energy, candidates: Candidates) -> Proposal:
    sampler = setup.settings.sampler
    if sampler.proposal != "langevin":
        return PriorSweep(candidates) if sampler.proposal == "masked" else RandomWalk(candidates)
    distance = {"one-hot": one_hot, "scaled": None, "embedding": _embedding_distance(setup.models.masked.embeddings)}
    return Langevin(
        energy,
        candidates,
        cap=sampler.cap or None,
        distance=distance[sampler.distance],
        escape=sampler.escape,
        spread=sampler.spread,
        scale=sampler.scale,
    )


def _embedding_distance(table: Tensor) -> SquaredDistance:
    def embed(units: Tensor) -> Tensor:  # units outside the model's vocabulary get a zero vector
        known = (units >= 0) & (units < len(table))
        return table[units * known] * known[:, None]

    return lambda current, units: (embed(units) - embed(torch.tensor([current]))).square().sum(1)

"""From settings to a kernel."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from retone.experts.candidates import WordCandidates
from retone.experts.leaps import WordLeaps
from retone.experts.masked_lm import PieceCandidates
from retone.experts.reversal import Reversals
from retone.sampling import Candidates, Energy, Kernel, Proposal
from retone.sampling.gibbs import PriorSweep, RandomWalk
from retone.sampling.keep_best import Effort, KeepBest
from retone.sampling.langevin import Langevin, SquaredDistance, one_hot
from retone.sampling.metropolis import MetropolisHastings
from retone.settings import Options
from retone.tasks.energies import Panel
from retone.tasks.mucola import transfer_kernel
from retone.tasks.reading import Referee
from retone.tasks.toolkit import Toolkit, construct, imported

_SLACK = 4.0  # a trial is dropped if it cannot come within this of the best state


def build_kernel(panel: Panel, energy: Energy, options: Options) -> Kernel:
    settings = panel.toolkit.settings
    if settings.sampler.kernel == "mucola":
        return transfer_kernel(panel, energy, options)
    candidates = _candidates(panel, options)
    if settings.sampler.kernel == "keep-best":
        return _keep_best(panel, energy, candidates, options.samples)
    return slot_kernel(panel.toolkit, energy, candidates)


def slot_kernel(toolkit: Toolkit, energy: Energy, candidates: Candidates) -> Kernel:
    """Metropolis-Hastings, or the user's own kernel."""
    sampler = toolkit.settings.sampler
    if sampler.kernel == "metropolis":
        proposal = _proposal(toolkit, energy, candidates)
        return MetropolisHastings(energy, proposal, sweeps=sampler.sweeps, screen=sampler.screen)
    kernel: Kernel = construct(imported(sampler.kernel), energy, candidates, **sampler.options)
    return kernel


def _candidates(panel: Panel, options: Options) -> Candidates:
    toolkit, settings = panel.toolkit, panel.toolkit.settings
    allowed = toolkit.allowed(options.avoid)
    if settings.units == "pieces":
        return PieceCandidates.of(panel.passes, allowed, settings)
    cue, reversible = toolkit.cue(panel.aims), settings.sampler.kernel != "keep-best"
    return WordCandidates(toolkit.masked, toolkit.vectors, allowed, settings.words, cue, reversible=reversible)


def _keep_best(panel: Panel, energy: Energy, candidates: Candidates, samples: int) -> Kernel:
    search = panel.toolkit.settings.search
    more = math.ceil(samples / 4)  # several good states need more trials than one does
    survivors = tuple(max(count * more, 2 * samples) for count in search.survivors)
    must_draw = any(not term.finalists for term in panel.toolkit.user_terms)  # the opening step knows nothing of them
    effort = Effort(search.beam, search.slots, survivors, samples, _SLACK, search.trust, must_draw=must_draw)
    leaps = WordLeaps(search.draws + samples - 1, search.side_draws, search.opposites)
    referee = Referee(panel.toolkit, panel.readers[0], panel.adviser)
    openers = Reversals(panel.readers, search.opposites, referee.neutral) if search.opposites else None
    return KeepBest(energy, Langevin(energy, candidates), leaps, effort, openers)


def _proposal(toolkit: Toolkit, energy: Energy, candidates: Candidates) -> Proposal:
    sampler = toolkit.settings.sampler
    if sampler.proposal != "langevin":
        return PriorSweep(candidates) if sampler.proposal == "masked" else RandomWalk(candidates)
    distance = {"one-hot": one_hot, "scaled": None, "embedding": _embedding_distance(toolkit.masked.embeddings)}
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
    def embed(units: Tensor) -> Tensor:  # units that the model lacks lie at the origin
        known = (units >= 0) & (units < len(table))
        return table[units * known] * known[:, None]

    return lambda current, units: (embed(units) - embed(torch.tensor([current]))).square().sum(1)

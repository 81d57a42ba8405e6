"""Running chains on a batch of sentences, and picking each sentence's best rewrites."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from retone.experts.distance import Limits
from retone.results import Edit, TraceStep
from retone.sampling import Energy, Space, State, Term
from retone.settings import Options
from retone.tasks.energies import Panel
from retone.tasks.kernels import build_kernel
from retone.tasks.picking import best_states
from retone.tasks.walking import walk
from retone.text.passage import Passage


class Rewrite(NamedTuple):
    edits: Sequence[Edit]  # offsets into the sentence
    edit_count: int
    explanation: Sequence[Mapping[str, float]]


@dataclass
class Job:
    """One sentence to rewrite, and what came of it."""

    passage: Passage
    row: int
    sentence: int
    max_edits: int | None = None
    rewrites: list[Rewrite] = field(default_factory=list)  # all different, best first
    trace: list[TraceStep] = field(default_factory=list)


def rewrite(panel: Panel, jobs: Sequence[Job], options: Options) -> None:
    """Fill in each job's rewrites."""
    settings = panel.toolkit.settings
    terms = panel.terms()
    limits: dict[Space, int] = {job.passage: job.max_edits for job in jobs if job.max_edits is not None}
    if limits or options.avoid:
        terms.append(Term("limits", Limits(limits, options.avoid), stage=min((t.stage for t in terms), default=0)))
    energy = Energy([term for term in terms if not term.finalists], remember=settings.shortcuts)
    kernel, sampler = build_kernel(panel, energy, options), settings.sampler
    count = sampler.chains if sampler.kernel == "keep-best" else max(sampler.chains, options.samples)
    for batch in [[job] for job in jobs] if options.trace or sampler.max_calls else [jobs]:
        starts = [State(job.passage, job.passage.source) for job in batch for _ in range(count)]
        keys = [(options.seed, job.row, job.sentence, chain) for job in batch for chain in range(count)]
        walks = walk(sampler, energy, kernel, starts, keys, batch[0].trace if options.trace else None)
        for number, job in enumerate(batch):
            states = best_states(panel, walks[number * count : (number + 1) * count], options.samples, terms)
            explaining = energy if options.explain else None
            job.rewrites = [_describe(job.passage, state, explaining) for state in states[: options.samples]]


def _describe(passage: Passage, state: State, energy: Energy | None) -> Rewrite:
    edits = passage.slot_edits(state.units)
    explanation = []
    for slot, edit in edits.items():
        if energy is None:
            break
        covered = [i for i, (start, end) in enumerate(passage.slots) if edit.start <= start and end <= edit.end]
        undone = state.put(
            {i: passage.source[i] for i in (covered if edit.old else [slot]) if i <= slot or not edit.new}
        )
        after, before = energy.parts([state, undone])
        explanation.append({name: after[name] - before[name] for name in after if name != "limits"})
    return Rewrite(list(edits.values()), passage.edit_count(state.units), explanation)

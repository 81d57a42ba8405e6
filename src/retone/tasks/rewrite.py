"""Running chains on a batch of sentences, and picking each sentence's best rewrites."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from retone.experts.distance import Limits
from retone.models.meter import METER
from retone.results import Edit, TraceStep
from retone.sampling import Chain, Energy, Kernel, State, Term
from retone.sampling.runner import Walk, run_chains, start_chains
from retone.settings import Options
from retone.tasks.energies import Panel
from retone.tasks.kernels import build_kernel, build_schedule
from retone.text.passage import Passage

_SPARES = 8  # states checked against the aim beyond those asked for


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
    limits = {job.passage: job.max_edits for job in jobs if job.max_edits is not None}
    if limits or options.avoid:
        terms.append(Term("limits", Limits(limits, options.avoid), stage=min((t.stage for t in terms), default=0)))
    energy = Energy([term for term in terms if not term.finalists], remember=settings.shortcuts)
    dear = [term for term in terms if term.finalists]
    kernel = build_kernel(panel, energy, options)
    # Model calls are counted for the process, so a sentence runs alone when its own count matters.
    alone = options.trace or settings.sampler.max_calls
    for batch in [[job] for job in jobs] if alone else [jobs]:
        for job, walks in zip(batch, _walk(panel, energy, kernel, batch, options), strict=True):
            states = _rerank(_ranked(panel, walks, options.samples), dear)[: options.samples]
            job.rewrites = [_describe(job.passage, state, energy if options.explain else None) for state in states]


def _walk(panel: Panel, energy: Energy, kernel: Kernel, jobs: Sequence[Job], options: Options) -> list[list[Walk]]:
    sampler = panel.toolkit.settings.sampler
    count = sampler.chains if sampler.kernel == "keep-best" else max(sampler.chains, options.samples)
    calls_before = METER.calls
    states = [State(job.passage, job.passage.source) for job in jobs for _ in range(count)]
    keys = [(options.seed, job.row, job.sentence, chain) for job in jobs for chain in range(count)]

    def record(chain: Chain, accepted: bool, step_size: float) -> None:
        parts, calls = energy.parts([chain.state])[0], METER.calls - calls_before
        step = (chain.age, chain.state.text, chain.energy, parts, step_size, accepted, calls)
        jobs[0].trace.append(TraceStep(jobs[0].sentence, chain.key[-1], *step))

    walks = run_chains(
        kernel,
        start_chains(energy, states, keys),
        build_schedule(sampler),
        sampler.steps,
        observe=record if options.trace else None,
        stop=lambda: sampler.max_calls is not None and METER.calls - calls_before >= sampler.max_calls,
    )
    return [walks[start : start + count] for start in range(0, len(walks), count)]


class _Finalist(NamedTuple):
    misses: bool  # an aim
    energy: float
    state: State


def _ranked(panel: Panel, walks: Sequence[Walk], samples: int) -> list[_Finalist]:
    """Different texts: those that meet every aim first, then by energy."""
    energies = {state: value for walk in walks for state, value in walk.visited.items()}
    order = sorted(energies, key=energies.__getitem__)
    if panel.toolkit.settings.sampler.pick == "last":  # the chains' own draws, topped up from their past
        order = [*sorted((walk.chain.state for walk in walks), key=energies.__getitem__), *order]
    by_text: dict[str, State] = {}
    for state in order:
        by_text.setdefault(state.text, state)
    texts = list(by_text)[: 2 * samples + _SPARES]
    margins = zip(*(reader.margins(texts) for reader in panel.readers), strict=True)
    found = [
        _Finalist(min(row) <= 0, energies[by_text[text]], by_text[text])
        for text, row in zip(texts, margins, strict=True)
    ]
    return sorted(found, key=lambda finalist: finalist.misses)


def _rerank(finalists: Sequence[_Finalist], dear: Sequence[Term]) -> list[State]:
    """Let the experts that are too dear for the walk reorder its best states."""
    count = max((term.finalists or 0 for term in dear), default=0)
    extra = Energy([replace(term, finalists=None) for term in dear])([finalist.state for finalist in finalists[:count]])
    top = [finalist._replace(energy=finalist.energy + more) for finalist, more in zip(finalists, extra, strict=False)]
    return [finalist.state for finalist in (*sorted(top, key=lambda finalist: finalist[:2]), *finalists[count:])]


def _describe(passage: Passage, state: State, energy: Energy | None) -> Rewrite:
    edits = passage.slot_edits(state.units)
    explanation = []
    for slot, edit in edits.items() if energy else ():
        assert energy is not None
        covered = [i for i, (start, end) in enumerate(passage.slots) if edit.start <= start and end <= edit.end]
        undone = state.put(
            {i: passage.source[i] for i in (covered if edit.old else [slot]) if i <= slot or not edit.new}
        )
        after, before = energy.parts([state, undone])
        explanation.append({name: after[name] - before[name] for name in after if name != "limits"})
    return Rewrite(list(edits.values()), passage.edit_count(state.units), explanation)

"""Continuing a batch of prompts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from retone.errors import UsageError
from retone.failures import failed
from retone.generate.experts import added_by
from retone.generate.writers import Writer, writer_for
from retone.pauses import pause
from retone.results import Edit, Result, Status, TraceStep
from retone.sampling import Energy
from retone.sampling.protocols import Units
from retone.search.chains import walk
from retone.search.ranking import best_states
from retone.settings import Options, Request
from retone.styles.aims import Aim
from retone.styles.plan import Plan
from retone.styles.requests import bundled, check_text, resolve_aims, unmet_aim, with_aims
from retone.styles.setup import Setup
from retone.text.continuation import Continuation, ends_sentence

_TOKENS_IN_A_TREE = 1500  # the token limit for all the draws of a step together, since they share one attention cache
_WAVE = 4  # samples of one prompt written together; each wave is penalised for repeating earlier waves


@dataclass(eq=False)
class _Job:
    """One prompt to continue toward one set of aims, and the continuations found so far."""

    request: Request
    space: Continuation
    continuations: dict[str, Units] = field(default_factory=dict)
    trace: list[TraceStep] = field(default_factory=list)


def generate_batch(setup: Setup, requests: Sequence[Request]) -> list[Result]:
    """One result for each request, with its further samples as alternatives."""
    groups: dict[tuple[tuple[Aim, ...], Options], list[int]] = defaultdict(list)
    results: list[list[Result]] = [[] for _ in requests]
    for index, request in enumerate(requests):
        try:
            check_text(request.text)
            for aims in resolve_aims(setup, request.to, request.text, request.context):
                groups[aims, request.options].append(index)
        except UsageError as error:
            results[index] = [failed(request, str(error))]
    for (aims, options), indices in groups.items():
        plan = Plan(setup, aims, options)
        writer, jobs = writer_for(plan), {}
        for index in indices:
            try:
                jobs[index] = _Job(requests[index], writer.space(requests[index].text))
            except UsageError as error:
                results[index] = [failed(requests[index], str(error))]
        size = _WAVE if setup.settings.words.variety else options.samples
        for wave in (range(options.samples)[start : start + size] for start in range(0, options.samples, size)):
            for job in jobs.values():
                job.space = job.space.following(list(job.continuations.values()))
            for samples in _in_batches(setup, list(jobs.values()), wave, options):
                pause()
                _write(Plan(setup, aims, options), samples)
        for index, job in jobs.items():
            results[index] += _conclude(plan, writer, job)
    return [bundled(found) for found in results]


def _in_batches(setup: Setup, jobs: Sequence[_Job], wave: range, options: Options) -> Iterator[list[tuple[_Job, int]]]:
    """Batches of (job, sample number). With a trace or `max_calls`, each runs alone so that its calls are counted."""
    sampler, search = setup.settings.sampler, setup.settings.search
    draws = sampler.chains * (search.draws if sampler.kernel == "keep-best" else 1)
    batch: list[tuple[_Job, int]] = []
    longest = 0
    for job in jobs:
        for sample in wave:
            longest = max(longest, len(job.space.source))
            if batch and (options.trace or sampler.max_calls or (len(batch) + 1) * draws * longest > _TOKENS_IN_A_TREE):
                yield batch
                batch, longest = [], len(job.space.source)
            batch.append((job, sample))
    if batch:
        yield batch


def _write(plan: Plan, samples: Sequence[tuple[_Job, int]]) -> None:
    """Run each sample's chains, and add to its job the best continuation that the job does not have yet."""
    settings, options, writer = plan.settings, plan.options, writer_for(plan)
    terms, count = writer.terms(), settings.sampler.chains
    energy = Energy([term for term in terms if not term.finalists])
    chains = [(job, sample * count + chain) for job, sample in samples for chain in range(count)]
    keys = [(options.seed, job.request.row, 0, chain) for job, chain in chains]
    starts = writer.starts([job.space for job, _ in chains], keys)
    trace = samples[0][0].trace if options.trace else None
    walks = walk(settings.sampler, energy, writer.kernel(energy), starts, keys, trace)
    for number, (job, _) in enumerate(samples):
        best = best_states(plan, walks[number * count : (number + 1) * count], 1, terms)
        if new := next((state for state in best if added_by(state) not in job.continuations), None):
            job.continuations[added_by(new)] = new.units


def _conclude(plan: Plan, writer: Writer, job: _Job) -> list[Result]:
    prompt, wording, results = job.request.text, writer.wording, []
    written = list(job.continuations) or [""]
    offences = [wording.first_offence(text) for text in written]
    texts = [text if at is None else text[:at].rstrip() for text, at in zip(written, offences, strict=True)]
    messages = [plan.setup.read(prompt + text) for text in ("", *texts)]
    before, *afters = zip(*(style.verdicts(messages) for style in plan.styles), strict=True)
    for added, offence, after in zip(texts, offences, afters, strict=True):
        faults = [
            None if job.continuations else "an expert rules out every continuation found",
            "it reads as neutral" if any(verdict.neutral and not verdict.met for verdict in after) else None,
            unmet_aim(after),
            *(f"it lacks {word!r}" for word in wording.missing(added)),
            "it is cut off before a word to avoid" if offence is not None else None,
            "it does not end a sentence" if writer.options.full_sentence and not ends_sentence(added) else None,
        ]
        reason, edits = next(filter(None, faults), None), (Edit(len(prompt), len(prompt), "", added),) if added else ()
        status: Status = "not_reached" if reason else "changed"
        result = Result(prompt, plan.aims[0].name, prompt + added, status, job.request.row, edits=edits, reason=reason)
        results.append(with_aims(result, plan.styles, before, after))
    results.sort(key=lambda result: (result.status != "changed", -(result.probability_after or 0)))
    return [replace(r, sample=rank, trace=() if rank else tuple(job.trace)) for rank, r in enumerate(results)]

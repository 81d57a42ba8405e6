"""Style transfer for a batch of texts: read each, rewrite the sentences that need it, and give the status."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence

from retone.errors import UsageError
from retone.failures import failed
from retone.pauses import pause
from retone.progress import stage
from retone.results import Result
from retone.rewrite.findings import findings_in, with_rewrites
from retone.rewrite.flagged import rewrite_flagged
from retone.rewrite.glossary import with_glossary
from retone.rewrite.leaning import move_classifiers
from retone.rewrite.status import conclude
from retone.rewrite.work import Work
from retone.settings import Options, Request
from retone.styles.aims import Aim
from retone.styles.plan import Plan
from retone.styles.requests import bundled, check_text, resolve_aims
from retone.styles.setup import Setup

Results = dict[Work, list[Result]]


def transfer_batch(setup: Setup, requests: Sequence[Request]) -> list[Result]:
    return _by_plan(setup, requests, _transfer)


def check_batch(setup: Setup, requests: Sequence[Request]) -> list[Result]:
    return _by_plan(setup, requests, _check)


def _by_plan(setup: Setup, requests: Sequence[Request], task: Callable[[Plan, list[Work]], Results]) -> list[Result]:
    """One result for each request. A request that cannot be run gives an `error` result."""
    results: list[list[Result]] = [[] for _ in requests]
    groups: dict[tuple[tuple[Aim, ...], Options], list[Work]] = defaultdict(list)
    works: list[tuple[int, Work]] = []
    for index, request in enumerate(requests):
        pause()
        try:
            check_text(request.text)
            for aims in resolve_aims(setup, request.to, request.text, request.context):
                works.append((index, Work(setup, request)))
                groups[aims, request.options].append(works[-1][1])
        except UsageError as error:
            results[index] = [failed(request, str(error))]
    concluded: Results = {}
    for (aims, options), group in groups.items():
        plan = Plan(setup, aims, options)
        makes_edits = task is _transfer or options.suggest
        with stage(len(concluded) / len(works), (len(concluded) + len(group)) / len(works)):
            for work, own in task(plan, group).items():
                concluded[work] = [with_glossary(plan, work, result, makes_edits=makes_edits) for result in own]
    for index, work in works:
        results[index] += concluded[work]
    return [*map(bundled, results)]


def _transfer(plan: Plan, works: Sequence[Work]) -> Results:
    _rewrite(plan, [work for work in works if work.sentences])
    return {work: conclude(plan, work) for work in works}


def _check(plan: Plan, works: Sequence[Work]) -> Results:
    found = findings_in(plan, works)
    if plan.options.suggest:
        rewritten = _transfer(plan, [work for work in works if found[work].sentences])
        found |= {work: with_rewrites(found[work], best) for work, (best, *_) in rewritten.items()}
    return {work: [result] for work, result in found.items()}


def _rewrite(plan: Plan, works: Sequence[Work]) -> None:
    """The editor's flagged sentences are rewritten, and then more until any classifier of the user's agrees."""
    reviews = [] if plan.aims_at_boundary else [work for work in works if len(work.sentences) > 1]
    if plan.edited_styles:
        rewrite_flagged(plan, works)
    elif reviews and plan.built_in_sentiment:  # a classifier may accept a review that is only half turned
        rewrite_flagged(plan.built_in_sentiment, reviews)
    if plan.classifier_styles:
        move_classifiers(plan, works)

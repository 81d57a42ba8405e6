"""Style transfer for a batch of texts: read each, rewrite the sentences that need it, and give the status."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from retone.errors import UsageError
from retone.failures import failed
from retone.pauses import pause
from retone.results import Result
from retone.rewrite.flagged import rewrite_flagged
from retone.rewrite.leaning import move_classifiers
from retone.rewrite.status import conclude
from retone.rewrite.work import Work
from retone.settings import Options, Request
from retone.styles.aims import Aim
from retone.styles.plan import Plan
from retone.styles.requests import bundled, check_text, resolve_aims
from retone.styles.setup import Setup


def transfer_batch(setup: Setup, requests: Sequence[Request]) -> list[Result]:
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
    concluded: dict[Work, list[Result]] = {}
    for (aims, options), group in groups.items():
        plan = Plan(setup, aims, options)
        _rewrite(plan, [work for work in group if work.sentences])
        concluded |= {work: conclude(plan, work) for work in group}
    for index, work in works:
        results[index] += concluded[work]
    return [*map(bundled, results)]


def _rewrite(plan: Plan, works: Sequence[Work]) -> None:
    """The editor flags the sentences to rewrite. A user's classifier then has more rewritten, until it is content."""
    if plan.edited_styles:
        rewrite_flagged(plan, works)
    elif (
        not plan.just_crosses
        and (reviews := [work for work in works if work.sentences[1:]])
        and plan.built_in_sentiment
    ):
        rewrite_flagged(plan.built_in_sentiment, reviews)
    if plan.classifier_styles:
        move_classifiers(plan, works)

"""The exact checks of a draft, which need no model. To add one for every style, yield a `rule` from `general_rules`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import cache, partial

from retone.checks.check import NO_MODEL, Check, OfStates
from retone.checks.closeness import borrowing, echoing, large_edit, repetition, straying, words_in
from retone.errors import UsageError
from retone.sampling import State
from retone.search.experts.distance import EditLimits
from retone.styles.plan import Plan
from retone.text.facts import Facts

Objection = Callable[[State], str | None]  # what is wrong with `state.text`, as a rewrite of `state.source.text`


def rule(name: str, fault: Objection, doubt: Objection = lambda state: None) -> Check:
    """A draft with a `fault` is thrown away. One with a `doubt` fails too, but may be offered as a suggestion."""
    expert = OfStates(lambda states: [math.inf if fault(state) else float(bool(doubt(state))) for state in states])
    return Check(name, expert, stage=NO_MODEL, limit=1, reason=lambda one: fault(one) or doubt(one), explains=False)


def general_rules(plan: Plan) -> Iterator[Check]:
    limits, reason = EditLimits(plan.options.avoid), "it has too many edits, or a word to avoid"
    yield Check("limits", limits, stage=NO_MODEL, limit=1, reason=reason, explains=False)
    if not plan.is_tone:  # a tone may need new words throughout, and the checks of its meaning catch a reply
        yield rule("small edit", large_edit)
    yield rule("closeness", lambda state: straying(state) or repetition(state) or _profanity(plan, state))
    yield from glossary_rules(plan)


def glossary_rules(plan: Plan) -> Iterator[Check]:
    """No rewrite may bring a replaced term back or, where the meaning is kept, drop a replacement."""
    if plan.glossary:
        fault = partial(plan.glossary.fault, keeps_terms=plan.keeps_meaning)
        yield rule("glossary", lambda state: fault(state.source.text, state.text))


def meaning_rules(plan: Plan) -> Iterator[Check]:
    if not plan.keeps_meaning:
        return
    if not plan.setup.language.meaning:
        raise UsageError("--keep-meaning reads English only.")
    facts = cache(partial(Facts, language=plan.setup.language))
    may_bend = any(style.bends_facts for style in plan.styles)
    yield rule(
        "facts",
        fault=lambda state: facts(state.source.text).fault(facts(state.text)),
        doubt=lambda state: None if may_bend else facts(state.source.text).doubt(facts(state.text)),
    )
    description = plan.setup.styles[0].describe or ""
    yield rule("borrowed", lambda state: borrowing(state) or echoing(description, state))


def _profanity(plan: Plan, state: State) -> str | None:
    new = set() if plan.settings.words.allow_profanity else {*words_in(state.text)} - {*words_in(state.source.text)}
    return "it brings in profanity" if any(map(plan.setup.language.is_profane, new)) else None

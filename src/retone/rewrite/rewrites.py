"""Each sentence's best rewrites, from checked drafts or from the word search alone."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from retone.checks.check import Check, Fault
from retone.checks.users import first_fault
from retone.drafters.brief import Brief
from retone.drafters.choosing import GIVEN, drafter_for, usable_drafters
from retone.drafters.words import WordSearch
from retone.results import Edit
from retone.rewrite.drafting import Drafting, rewrites_to_keep
from retone.rewrite.trials import Trial, Trials
from retone.sampling import Energy, State
from retone.settings import Options
from retone.settings.schema import WORDS
from retone.styles.plan import Plan
from retone.text.passage import Editable, Passage
from retone.text.quotations import quoted


class Rewrite(NamedTuple):
    """What was found for one sentence. With a `fault`, it failed, and any edits are only a suggestion."""

    edits: Sequence[Edit] = ()  # offsets into the sentence
    edit_count: int = 0
    explanation: Sequence[Mapping[str, float]] = ()
    drafter: str | None = None
    fault: Fault | None = None
    confidence: float = 1.0  # the editor's, where it marks the drafts


def rewrite(plan: Plan, briefs: Sequence[Brief]) -> list[list[Rewrite]]:
    """For each sentence, one or more different rewrites, best first."""
    with_drafts = [brief for brief in briefs if GIVEN in brief.given]
    others = [brief for brief in briefs if GIVEN not in brief.given]
    names = usable_drafters(plan, has_drafts=not others)
    found = _drafted(plan, (GIVEN, *names), with_drafts) if with_drafts else []
    if others:
        only_searches = plan.settings.drafters == (WORDS,) and not plan.keeps_meaning
        found += _searched(plan, others) if only_searches else _drafted(plan, names, others)
    by_brief = dict(zip((*with_drafts, *others), found, strict=True))
    return [by_brief[brief] for brief in briefs]


def _drafted(plan: Plan, names: Sequence[str], briefs: Sequence[Brief]) -> list[list[Rewrite]]:
    options, drafting, drafters = plan.options, Drafting(plan), [drafter_for(name, plan) for name in names]
    batches = [[brief] for brief in briefs] if options.trace else [briefs]  # a trace counts one sentence's calls

    def described(trials: Trials, trial: Trial) -> Rewrite:
        found = _described(trials.each_edit(trial.edits), drafting.checker.energy, _each_slot_undone, options)
        return found._replace(drafter=trial.drafter, fault=trial.score.fault, confidence=trial.score.confidence)

    def rewrites(trials: Trials) -> list[Rewrite]:
        if not (best := drafting.finalists(trials)[: rewrites_to_keep(options)]):
            return [Rewrite(fault=Fault(_why_none(trials, options), all(aim.has_opposite for aim in plan.aims)))]
        return [described(trials, trial) for trial in [trial for trial in best if not trial.fails] or best[:1]]

    return [rewrites(trials) for batch in batches for trials in drafting.run(drafters, batch)]


def _searched(plan: Plan, briefs: Sequence[Brief]) -> list[list[Rewrite]]:
    """The search's own energy has ranked its states, so only the limits of the user's checks are left to apply."""
    found, energy = WordSearch(plan).search(briefs)

    def rewrites(states: Sequence[State]) -> list[Rewrite]:
        faults = {state: first_fault(plan.setup.experts, state) for state in states}
        best = sorted(states, key=lambda state: faults[state] is not None)[: rewrites_to_keep(plan.options)]
        return [
            _described(state, energy, _each_word_edit_undone, plan.options)._replace(drafter=WORDS, fault=faults[state])
            for state in best
        ] or [Rewrite(fault=Fault("an expert rules out every rewrite found", decisive=False))]

    return [*map(rewrites, found)]


def _why_none(trials: Trials, options: Options) -> str:
    """Why a sentence has no rewrite at all, not even one to suggest."""
    if trials.ranked():
        return "an expert rules out every rewrite found"
    for draft, fault in ((text, trial.score.fault) for text, trial in trials.tried.items() if trial.score.fault):
        return f"the draft {quoted(draft)} is ruled out, as {fault.reason}"
    given = [draft for drafts in trials.brief.given.values() for draft in drafts]
    if given and not any(map(str.strip, given)):
        return "its draft is empty"
    kept = ", and some are to be kept" if options.keep or options.keep_regex else ""
    return f"no draft changes a word that may be edited{kept}"


def _described(state: State, energy: Energy, undone: Callable[[State], list[State]], options: Options) -> Rewrite:
    """`undone` gives the state with each of its edits taken back in turn, for an explanation."""
    space, explanation = state.space, []
    assert isinstance(space, Editable)
    if options.explain:
        terms = [term for term in energy.terms if not isinstance(term, Check) or term.explains]
        after, *befores = energy.parts([state, *undone(state)], terms)
        explanation = [{name: after[name] - before[name] for name in after} for before in befores]
    return Rewrite(space.edits(state.units), space.edit_count(state.units), explanation)


def _each_slot_undone(state: State) -> list[State]:
    return [state.put({slot: unit}) for slot, unit in enumerate(state.space.source)]


def _each_word_edit_undone(state: State) -> list[State]:
    """In the word search, one edit may cover several slots."""
    passage, states = state.space, []
    assert isinstance(passage, Passage)
    for slot, edit in passage.slot_edits(state.units).items():
        covered = [i for i, (start, end) in enumerate(passage.slots) if edit.start <= start and end <= edit.end]
        slots = [i for i in (covered if edit.old else [slot]) if i <= slot or not edit.new]
        states.append(state.put({i: passage.source[i] for i in slots}))
    return states

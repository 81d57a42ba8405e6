"""Each sentence's best rewrites, from the word search alone or from checked drafts."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from retone.checks.checker import Fault
from retone.drafters.brief import Brief, Drafter, Given
from retone.drafters.local import LocalDrafter
from retone.drafters.remote import RemoteDrafter
from retone.drafters.words import WordSearch
from retone.results import Edit
from retone.rewrite.drafting import Drafting, spares
from retone.rewrite.trials import Trials
from retone.sampling import Energy, State
from retone.settings import Options
from retone.settings.schema import COLUMN, WORDS, is_url
from retone.styles.goal import Panel
from retone.text.passage import Editable, Passage
from retone.text.quotations import quoted

GIVEN = "drafts"  # the drafter's name for a request's own drafts, where the settings name no column

_RULES = ("limits", "closeness", "facts", "borrowed")  # they rule a state out or cost nothing, so they explain no edit


class Rewrite(NamedTuple):
    edits: Sequence[Edit] = ()  # offsets into the sentence
    edit_count: int = 0
    explanation: Sequence[Mapping[str, float]] = ()
    drafter: str | None = None
    fault: Fault | None = None
    soundness: float = 1.0  # the chance that the critic finds no fault in it, where there is a critic


def rewrite(panel: Panel, briefs: Sequence[Brief], options: Options) -> list[list[Rewrite]]:
    """For each sentence, different rewrites, best first: at least one, and spares if the text may refuse some."""
    names = tuple(name for name in panel.resources.settings.drafters if name != WORDS or panel.readers)
    if any(GIVEN in brief.given for brief in briefs):
        own = [brief for brief in briefs if GIVEN in brief.given]
        others = [brief for brief in briefs if GIVEN not in brief.given]
        found = dict(zip(own, _drafted(panel, (GIVEN, *names), own, options), strict=True))
        found.update(zip(others, rewrite(panel, others, options) if others else (), strict=True))
        return [found[brief] for brief in briefs]
    unchecked = names == (WORDS,) and not options.keep_meaning
    return _searched(panel, briefs, options) if unchecked else _drafted(panel, names, briefs, options)


def _searched(panel: Panel, briefs: Sequence[Brief], options: Options) -> list[list[Rewrite]]:
    found, energy = WordSearch(panel, options).search(briefs)

    def undone(state: State) -> list[State]:
        passage = state.space
        assert isinstance(passage, Passage)
        states = []
        for slot, edit in passage.slot_edits(state.units).items():
            covered = [i for i, (start, end) in enumerate(passage.slots) if edit.start <= start and end <= edit.end]
            slots = [i for i in (covered if edit.old else [slot]) if i <= slot or not edit.new]
            states.append(state.put({i: passage.source[i] for i in slots}))
        return states

    nothing = Rewrite(fault=Fault("an expert rules out every rewrite found", binding=False))
    return [
        [_described(state, WORDS, energy, undone if options.explain else None) for state in states[: spares(options)]]
        or [nothing]
        for states in found
    ]


def _drafted(panel: Panel, names: Sequence[str], briefs: Sequence[Brief], options: Options) -> list[list[Rewrite]]:
    drafting, drafters = Drafting(panel, options), [_drafter(name, panel, options) for name in names]
    batches = [[brief] for brief in briefs] if options.trace else [briefs]  # a trace counts one sentence's calls

    def undone(state: State) -> list[State]:
        return [state.put({slot: unit}) for slot, unit in enumerate(state.space.source)]

    def rewrites(trials: Trials) -> list[Rewrite]:
        best = drafting.finalists(trials)[: spares(options)]
        best = [trial for trial in best if trial.rank[0] < 2] or best[:1]
        energy, explain = drafting.checks.energy, undone if options.explain else None
        return [
            _described(trials.each_edit(trial.edits), trial.drafter, energy, explain)._replace(
                fault=trial.score.fault, soundness=drafting.checks.soundness(trial.score)
            )
            for trial in best
        ] or [Rewrite(fault=Fault(_why_none(trials, options), binding=all(aim.between_poles for aim in panel.aims)))]

    return [rewrites(trials) for batch in batches for trials in drafting.run(drafters, batch)]


def _drafter(name: str, panel: Panel, options: Options) -> Drafter:
    if name == GIVEN or name.startswith(COLUMN):
        return Given(name)
    if is_url(name):
        return RemoteDrafter(name, panel, options)
    return WordSearch(panel, options) if name == WORDS else LocalDrafter(name, panel, options)


def _why_none(trials: Trials, options: Options) -> str:
    if trials.ranked():
        return "an expert rules out every rewrite found"
    for draft, fault in ((text, trial.score.fault) for text, trial in trials.tried.items() if trial.score.fault):
        return f"the draft {quoted(draft)} is ruled out, as {fault.reason}"
    given = [draft for drafts in trials.brief.given.values() for draft in drafts]
    if given and not any(map(str.strip, given)):
        return "its draft is empty"
    kept = ", and some are to be kept" if options.keep or options.keep_regex else ""
    return f"no draft changes a word that may be edited{kept}"


def _described(state: State, drafter: str, energy: Energy, undone: Callable[[State], list[State]] | None) -> Rewrite:
    """`undone` gives the state with each of its edits taken back in turn, for an explanation."""
    space, explanation = state.space, []
    assert isinstance(space, Editable)
    if undone:
        after, *befores = energy.parts([state, *undone(state)])
        explanation = [{name: after[name] - old[name] for name in after if name not in _RULES} for old in befores]
    return Rewrite(space.edits(state.units), space.edit_count(state.units), explanation, drafter)

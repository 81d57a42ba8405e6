"""The rewrites tried for one sentence, and how each fared."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from retone.checks.checker import Checker, Score
from retone.checks.closeness import words_in
from retone.drafters.brief import Brief
from retone.lattice.alignment import Alignment, Hunk
from retone.lattice.slots import Lattice, SentenceLattice, each_edit, slots_of
from retone.models.meter import METER
from retone.results import Edit, TraceStep
from retone.sampling import State


class Trial(NamedTuple):
    """A draft, or a subset of its edits, with its score."""

    state: State
    drafter: str
    score: Score

    @property
    def edits(self) -> list[Edit]:
        assert isinstance(self.state.space, Lattice)
        return self.state.space.edits(self.state.units)

    @property
    def fails(self) -> bool:
        return self.score.fault is not None and self.score.fault.decisive

    @property
    def rank(self) -> tuple[int, float]:
        """Those that pass sort first, then those with a minor fault, then those that fail. Energy breaks ties."""
        fault = self.score.fault
        return 0 if fault is None else 1 + fault.decisive, self.score.energy


class Trials:
    def __init__(self, brief: Brief, alignment: Alignment, checker: Checker, *, trace: bool) -> None:
        self.brief, self.alignment, self._checker, self._trace = brief, alignment, checker, trace
        self.tried: dict[str, Trial] = {}  # by their text
        self._hunks: dict[str, list[Hunk]] = {}  # by its text, the differences of each draft from the source
        self._seen: dict[str, str | None] = {}  # each draft as it was written, with its text once it is aligned
        self._calls_before = METER.calls
        if trace:
            source = self.each_edit([])
            self._record(Trial(source, "", checker.scores([source])[0]), leads=False)

    @property
    def best(self) -> Trial | None:
        return next(iter(self.ranked()), None)

    def ranked(self) -> list[Trial]:
        """The trials that no check rules out, best first. Of those with the same words, only the best is listed."""
        by_words: dict[tuple[str, ...], Trial] = {}
        for trial in sorted(self.tried.values(), key=lambda trial: trial.rank):
            if trial.score.energy < math.inf:
                by_words.setdefault(words_in(trial.state.text), trial)
        return [*by_words.values()]

    @property
    def some_are_ruled_out(self) -> bool:
        return any(trial.score.energy == math.inf for trial in self.tried.values())

    def passing(self) -> list[Trial]:
        return [trial for trial in self.ranked() if trial.score.fault is None]

    def worth_reading(self, best_case: Trial, wanted: int) -> bool:
        """Whether a draft could be among the `wanted` best. One that is ruled out counts, as it is free to score."""
        rivals = self.ranked()[wanted - 1 : wanted]
        return not rivals or best_case.rank < rivals[0].rank or best_case.score.energy == math.inf

    def aligned(self, drafts: Sequence[str], drafter: str) -> list[State]:
        """The drafts that are new, as edits to the source."""
        new, states = [draft for draft in dict.fromkeys(drafts) if draft not in self._seen], []
        self._seen |= dict.fromkeys(new)
        for draft, hunks in ((draft, hunks) for draft in new if (hunks := self.alignment.hunks(draft))):
            state = self._lattice([hunks], drafter).path([hunk.edit for hunk in hunks])
            self._seen[draft] = state.text
            if state.text not in self._hunks:
                self._hunks[state.text] = hunks
                states.append(state)
        return states

    def best_drafts(self, drafter: str, count: int) -> State | None:
        """The drafter's best draft, as a path in a lattice that also has the edits of its next best, up to `count`."""
        own = [trial for text, trial in self.tried.items() if text in self._hunks and trial.drafter == drafter]
        best = sorted(own, key=lambda trial: trial.rank)[:count]
        if best and best[0].score.fault is None:  # it needs no mending from the others
            del best[1:]
        return self._lattice([self._hunks[t.state.text] for t in best], drafter).path(best[0].edits) if best else None

    def each_edit(self, edits: Sequence[Edit]) -> State:
        return each_edit(self.brief.sentence, edits)

    def add(self, trial: Trial) -> None:
        if trial.state.text in self.tried or not trial.edits:
            return
        self.tried[trial.state.text] = trial
        if fault := trial.score.fault:
            self.brief.refusals |= {
                draft: fault.reason for draft, text in self._seen.items() if text == trial.state.text
            }
        if trial.score.energy < math.inf:
            self._record(trial, leads=self.best is trial)

    def _record(self, trial: Trial, *, leads: bool) -> None:
        if self._trace:
            brief, score, calls = self.brief, trial.score, METER.calls - self._calls_before
            step = (len(brief.trace), trial.state.text, score.energy, score.parts, 0.0, leads, calls)
            origin = "draft" if trial.state.text in self._hunks else "path" if trial.drafter else "source"
            brief.trace.append(TraceStep(brief.number, 0, *step, origin, score.fault.reason if score.fault else None))

    def _lattice(self, drafts: Sequence[Sequence[Hunk]], drafter: str) -> Lattice:
        by_editor = self._checker.is_editor(drafter)
        return SentenceLattice(self.brief.sentence, slots_of(drafts), self.brief.max_edits, by_editor)

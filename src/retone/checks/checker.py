"""Scoring drafts: the energy that ranks them, the first check that each fails, and the confidence in it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from retone.checks.built_in import built_in_checks
from retone.checks.check import NO_MODEL, WITH_DRAFT, Check, Fault
from retone.checks.closeness import words_in
from retone.checks.critic import Critic
from retone.checks.users import for_drafts
from retone.sampling import Energy, State
from retone.styles.plan import Plan

SOURCE_WORDS = "source words"  # beside the checks' energies, the confidence depends on how long the sentence is


class Score(NamedTuple):
    energy: float
    parts: dict[str, float]  # each check's weighted energy
    fault: Fault | None
    confidence: float  # the chance that a reader accepts the draft, or 1 where no editor marks drafts


class Checker:
    """Scores the states of a `SentenceLattice`. It remembers the scores, so use a new one for each batch."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self.critic = plan, Critic(plan.critic, plan) if plan.critic else None
        self._built_in, users = built_in_checks(plan, self.critic), [*map(for_drafts, plan.setup.experts)]
        self.for_finalists = [check for check in users if check.finalists]
        self.energy = Energy([*self._built_in, *(check for check in users if not check.finalists)])
        self.checks = [term for term in self.energy.terms if isinstance(term, Check)]
        self.has_users_checks = len(self.checks) > len(self._built_in)
        of_classifiers = [check for check in self._built_in if check.of_style and plan.classifier_styles]
        self._users = [*of_classifiers, *self.checks[len(self._built_in) :]]

    def is_editor(self, drafter: str) -> bool:
        return self.critic is not None and drafter == self._plan.settings.models.guide

    def scores(self, states: Sequence[State], *, given: bool = False) -> list[Score]:
        """If the drafts are `given` by the user or a service, their length and likelihood do not lower confidence."""
        return self._scores(states, self.checks, given)

    def best_cases(self, states: Sequence[State], *, given: bool = False) -> list[Score] | None:
        """A bound on each state's score, from the checks that cost no pass of a model. None if there is no bound."""
        if self.critic is None or self._plan.setup.experts:  # a user's energy may be negative
            return None
        return self._scores(states, [check for check in self.checks if check.stage <= WITH_DRAFT], given)

    def energies(self, states: Sequence[State]) -> list[float]:
        return [score.energy for score in self.scores(states)]

    def no_worse(self, bars: Mapping[State, Mapping[str, float]], slack: float) -> list[State]:
        """The states whose energy under each check is at most `slack` over that in `bars`. Cheap checks run first."""
        states = list(bars)
        for check in sorted(self.checks, key=lambda check: check.stage):
            found = zip(states, self.energy.parts(states, [check]), strict=True)
            states = [state for state, parts in found if parts[check.name] <= bars[state][check.name] + slack]
        return states

    def users_energies(self, states: Sequence[State]) -> list[float]:
        """The energy under the user's own classifiers and experts alone. It is capped, so that it can be ranked."""
        return [min(sum(parts.values()), 1e9) for parts in self.energy.parts(states, self._users)]

    def _scores(self, states: Sequence[State], checks: Sequence[Check], given: bool) -> list[Score]:
        """The exact checks run first, so that no model reads a state that they rule out."""
        exact = [check for check in checks if check.stage == NO_MODEL]
        parts = dict(zip(states, self.energy.parts(states, exact), strict=True))
        allowed = [state for state in parts if sum(parts[state].values()) < math.inf]
        parts |= zip(allowed, self.energy.parts(allowed, checks), strict=True)
        return [self._score(state, parts[state], given or self._plan.aims_at_boundary) for state in states]

    def _score(self, state: State, parts: dict[str, float], given: bool) -> Score:
        failed = [check for check in self.checks if parts.get(check.name, -math.inf) >= check.weight * check.limit]
        worst = min(failed, key=lambda check: not check.decisive, default=None)
        fault = worst.fault(state) if worst else None
        confidence = self._confidence(state, parts, given)
        if self.critic and confidence < self._plan.settings.checks.min_confidence and not (fault and fault.decisive):
            fault = self.critic.fault(state)
        return Score(sum(parts.values()), parts, fault, confidence)

    def _confidence(self, state: State, parts: Mapping[str, float], given: bool) -> float:
        if self.critic is None:
            return 1.0
        energies = {
            check.name: parts.get(check.name, 0) / check.weight
            for check in self._built_in
            if not (given and check.own_drafts_only) and not (check.of_style and self._plan.classifier_styles)
        }
        words = {} if given else {SOURCE_WORDS: len(words_in(state.source.text))}
        return self.critic.guide.calibration.confidence(energies | words, given=given)

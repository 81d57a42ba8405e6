"""The energy of a draft, and the checks that it must pass."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import softplus

from retone.assembly.terms import Panel
from retone.errors import UsageError
from retone.experts.black_box import BlackBox
from retone.experts.closeness import Closeness, WordEdits, words_in
from retone.experts.critic import Critic
from retone.experts.distance import Limits
from retone.experts.idiom import Idiom
from retone.experts.meaning import Entailment, SameFacts
from retone.experts.similarity import Similarity
from retone.experts.style import Clauses, Shortfall
from retone.guides.polarity import PolarityReferee
from retone.guides.verdicts import ClassifierReferee
from retone.lattice.word_states import as_words
from retone.models.memo import Memo
from retone.sampling import Energy, Expert, Space, State, Term
from retone.settings import Options
from retone.settings.schema import CheckTerm
from retone.settings.styles import TOXICITY

_HARD, _READING = range(2)  # stages: no model reads a state that the first rules out
_LEANING = 1.0  # a guide's energy above which some word may be to blame
_GOAL = 3.0  # the margin, in logits, past which more style is worth little
_CRITICS = ("critic", "likelihood")
_OWN_DRAFTS = ("edit_distance", "likelihood")  # they foretell a fault only in what retone's drafters write


class Fault(NamedTuple):
    reason: str
    binding: bool  # it is a fault of the whole text too. Otherwise the whole text is asked again


class Score(NamedTuple):
    energy: float
    parts: dict[str, float]
    fault: Fault | None
    enough: bool  # no redraft is worth its time


@dataclass(frozen=True)
class _Check:
    term: Term
    limit: float = math.inf  # a weighted energy that reaches this fails
    reason: str | Callable[[State], str | None] = ""
    binding: bool = True

    def fault(self, state: State) -> Fault:
        return Fault(self.reason if isinstance(self.reason, str) else self.reason(state) or "", self.binding)


class _OfStates(Expert):
    def __init__(self, score: Callable[[Sequence[State]], Sequence[float] | Tensor]) -> None:
        self._score = score

    def energy(self, states: Sequence[State]) -> Tensor:
        return torch.as_tensor(self._score(states), dtype=torch.float64)


class Checks:
    """They remember what they have scored, so they serve one batch. Put each lattice's limit in `max_edits`."""

    def __init__(self, panel: Panel, options: Options) -> None:
        self._panel, self._options, self._settings = panel, options, panel.resources.settings
        self.max_edits: dict[Space, int] = {}
        self.critic: Critic | None = None
        self.idiom: Idiom | None = None
        self._together: Sequence[str] = ()  # the terms whose sum foretells a reader's verdict better than any one
        users = [replace(term, expert=_on_words(term), stage=_READING) for term in panel.resources.user_terms]
        self.dear = [term for term in users if term.finalists]
        checks = [*self._hard(), *self._style(), *self._reading(), *self._meaning(), *self._asked_for()]
        checks += [_Check(term, reason=f"{term.name} rules it out") for term in users if not term.finalists]
        self._checks = [check for check in checks if check.term.weight]
        self.energy = Energy([check.term for check in self._checks])
        self._blaming = Energy([term for term in self.energy.terms if term in users or "classifier" in term.name])

    def scores(self, states: Sequence[State], *, given: bool = False) -> list[Score]:
        """A draft that the user has `given` may be wordy, and unlike what the critic's model would write."""
        parts = self._parts(states, self.energy.terms)
        return [self._score(state, parts[state], given) for state in states]

    def hopes(self, states: Sequence[State], *, given: bool = False) -> list[Score] | None:
        """What each scores at best, from the terms that the critic's one reading gives. None if there is no telling."""
        if self.critic is None or self._panel.resources.user_terms:
            return None
        parts = self._parts(states, [t for t in self.energy.terms if t.stage == _HARD or t.name in _CRITICS])
        if self.idiom and (weight := self._settings.checks.idiom.weight):
            for state, least in zip(states, self.idiom.least(states).tolist(), strict=True):
                parts[state]["idiom"] = weight * least
        return [self._score(state, parts[state], given) for state in states]

    def energies(self, states: Sequence[State]) -> list[float]:
        return [score.energy for score in self.scores(states)]

    def no_worse(self, bars: Mapping[State, Mapping[str, float]], slack: float) -> list[State]:
        """The states that no term puts above their bar. Most fail on likelihood, which spares the other models."""
        states = list(bars)
        for term in sorted(self.energy.terms, key=lambda term: (term.stage, term.name != "likelihood")):
            values = (term.weight * term.expert.energy(states)).tolist() if states else []
            states = [
                state for state, value in zip(states, values, strict=True) if value <= bars[state][term.name] + slack
            ]
        return states

    def misses_style(self, score: Score) -> bool:
        """Whether leaving a word out could help."""
        return any(score.parts[term.name] > term.weight * _LEANING for term in self._blaming.terms)

    def blame(self, states: Sequence[State], without: Sequence[State]) -> list[float]:
        """What the guides and the user's experts gain from each state to the same one `without` a word."""
        return [min(a, 1e9) - min(b, 1e9) for a, b in zip(self._blaming(states), self._blaming(without), strict=True)]

    def _parts(self, states: Sequence[State], terms: Sequence[Term]) -> dict[State, dict[str, float]]:
        parts = dict(zip(states, self.energy.parts(states, [t for t in terms if t.stage == _HARD]), strict=True))
        allowed = [state for state in parts if sum(parts[state].values()) < math.inf]
        return parts | dict(zip(allowed, self.energy.parts(allowed, terms), strict=True))

    def _score(self, state: State, parts: dict[str, float], given: bool) -> Score:
        failed = [check for check in self._checks if parts.get(check.term.name, 0) >= check.limit]
        worst = min(failed, key=lambda check: not check.binding, default=None)
        fault = worst.fault(state) if worst else None
        overall = self._settings.checks.overall
        given = given or self._panel.just_crosses(self._options)  # as when only some of a draft's edits are kept
        doubt = sum(parts.get(name, 0) for name in self._together if not (given and name in _OWN_DRAFTS))
        doubt -= 0 if given else overall.allowance * len(words_in(state.source.text))
        if doubt >= (overall.given_limit if given else overall.limit) and not (fault and fault.binding):
            fault = Fault("the best rewrite may not make sense", binding=True)
        enough = overall.limit if overall.enough is None else overall.enough
        near_miss = fault is not None and fault.binding and enough > overall.limit and not given
        settled = doubt <= enough and all(parts.get(t.name, 0) <= t.enough for t in self.energy.terms)
        return Score(sum(parts.values()), parts, fault, settled and (near_miss or not fault))

    def _hard(self) -> list[_Check]:
        settings, options = self._settings, self._options
        closeness = Closeness(
            settings.drafts, None if settings.words.allow_profanity else self._panel.resources.language
        )
        limits = Limits(self.max_edits, options.avoid)
        return [
            _Check(Term("edit_distance", WordEdits(), settings.experts.edit_distance.weight or 1, _HARD)),
            _Check(Term("limits", limits, stage=_HARD), reason="it has too many edits, or a word to avoid"),
            _Check(Term("closeness", closeness, stage=_HARD), reason=closeness.fault),
        ]

    def _style(self) -> list[_Check]:
        settings, checks = self._settings.checks, []
        for number, referee in enumerate(self._panel.referees, start=1):
            suffix, aim = f" {number}" if number > 1 else "", referee.aim
            goal = _GOAL + self._panel.push * (
                not isinstance(referee, PolarityReferee)
            )  # whose margin is not its force
            on_the_line = float(softplus(torch.tensor(goal - (settings.classifier.limit or 0), dtype=torch.float64)))
            table = settings.classifier.model_copy(update={"limit": on_the_line})
            reason = f"{aim.labelling.guide.name} does not read it as {aim.name}"
            throughout = aim.between_poles and not self._panel.just_crosses(self._options)
            checks.append(_check(f"classifier{suffix}", Shortfall(referee.margins, goal), table, reason, throughout))
            if isinstance(referee, ClassifierReferee) and throughout:
                tolerance = self._settings.experts.clauses.tolerance
                clauses = Clauses(referee.margins, referee.reader, self._panel.resources.language, tolerance)
                checks.append(_check(f"clauses{suffix}", clauses, settings.clauses, f"part of it is not {aim.name}"))
        return checks

    def _reading(self) -> list[_Check]:
        """The critic where there is one. Otherwise, general models of fluency and likeness."""
        panel, settings, first = self._panel, self._settings.checks, self._panel.referees[0]
        resources = panel.resources
        if resources.is_tone:
            model, keeps = panel.tone_model(self._settings.models.tone), panel.keeps_meaning(self._options)
            self._together = (*_OWN_DRAFTS, "classifier", "critic", "backwards", "lost", "invented", "contradicted")
            checks = self._criticised(Critic.of_tone(model, panel.described, judges_meaning=keeps))
            if keeps and not resources.styles[0].is_described:  # a description has no opposite that the model knows
                old_style = next(label for label in first.aim.labelling.labels if label not in first.aim.wanted)
                back = Critic.backwards(model, old_style)
                checks.append(_check("backwards", back, settings.backwards, back.fault))
            return checks
        if panel.pole and (guide := resources.critic):
            own = isinstance(first, PolarityReferee)
            critic = Critic.of_sentiment(guide, panel.pole, panel.degree, resources.language, judges_style=own)
            self.idiom = Idiom(guide, resources.language, settings.idiom.allowance)
            self._together = ("edit_distance", "critic", "likelihood", "idiom", *["classifier"] * own)
            return [
                *self._criticised(critic),
                _check("idiom", self.idiom, settings.idiom, "it does not read naturally"),
            ]
        checks = []
        if settings.fluency.weight:
            checks.append(_check("fluency", panel.fluency(), settings.fluency, "it does not read naturally"))
        if settings.similarity.weight:
            similarity = Similarity(panel.resources.encoder)
            checks.append(_check("similarity", similarity, settings.similarity, "it says something else"))
        return checks

    def _criticised(self, critic: Critic) -> list[_Check]:
        settings, self.critic = self._settings.checks, critic
        likelihood = _OfStates(partial(critic.unlikelihood, allowance=settings.likelihood.allowance))
        return [
            _check("critic", critic, settings.critic, critic.fault),
            _check("likelihood", likelihood, settings.likelihood, "it is no plain rewrite"),
        ]

    def _meaning(self) -> list[_Check]:
        resources, settings = self._panel.resources, self._settings.checks
        if not self._panel.keeps_meaning(self._options):
            return []
        if not resources.language.meaning:
            raise UsageError("--keep-meaning reads English only.")
        facts = SameFacts(resources.language)
        checks = [_Check(Term("facts", facts, stage=_HARD), reason=facts.fault)]
        if any(style.built_in == TOXICITY for style in resources.styles):
            emptied = Term("substance", _OfStates(facts.emptied), stage=_HARD)
            checks.append(_Check(emptied, 1, "nothing is left once the abuse is gone"))
        if settings.lost.weight or settings.invented.weight or settings.contradicted.weight:
            model = Entailment(resources.entailment)
            checks += [
                _check("contradicted", _OfStates(model.contradicted), settings.contradicted, "it says the opposite"),
                _check("lost", _OfStates(model.lost), settings.lost, "it leaves something out"),
                _check("invented", _OfStates(model.invented), settings.invented, "it adds something"),
            ]
        return checks

    def _asked_for(self) -> list[_Check]:
        """`verify` and `min_similarity` are put to the whole text. Here they choose among a sentence's drafts."""
        panel, options, checks = self._panel, self._options, []
        if options.verify:
            verifier = panel.verifier(options.verify)
            missed = BlackBox(lambda texts: [float(margin <= 0) for margin in verifier.margins(texts)])
            checks.append(_Check(Term("verifier", missed, stage=_READING), 1, "the verifier disagrees", binding=False))
        if options.min_similarity is not None:
            term = Term("min_similarity", Similarity(panel.resources.encoder), stage=_READING)
            checks.append(_Check(term, 1 - options.min_similarity, "its similarity is too low", binding=False))
        return checks


def _check(
    name: str, expert: Expert, table: CheckTerm, reason: str | Callable[[State], str], binding: bool = True
) -> _Check:
    limit = math.inf if table.limit is None else table.weight * table.limit
    return _Check(Term(name, expert, table.weight, _READING), limit, reason, binding)


def _on_words(term: Term) -> Expert:
    """A user's expert is shown each text once, and as words."""
    energy = Energy([replace(term, weight=1)], remember=False)
    known = Memo[tuple[str, str], float](lambda pairs: energy([as_words(*pair) for pair in pairs]))
    return _OfStates(lambda states: known([(state.source.text, state.text) for state in states]))

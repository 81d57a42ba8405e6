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

from retone.checks.closeness import Closeness, WordEdits, borrows, words_in
from retone.checks.critic import FAULTS, STYLE_FAULT, Critic, Pair
from retone.checks.idiom import Idiom
from retone.checks.meaning import Entailment, SameFacts
from retone.errors import UsageError
from retone.lattice.alignment import Hunk
from retone.lattice.slots import Lattice, each_edit, lattice_of
from retone.lattice.word_states import as_words
from retone.models.memo import Memo
from retone.results import Edit
from retone.sampling import Energy, Expert, Space, State, Term
from retone.sampling.black_box import BlackBox
from retone.search.experts.distance import Limits
from retone.search.experts.similarity import Similarity
from retone.search.experts.style import Clauses
from retone.settings import Options
from retone.settings.schema import CheckTerm
from retone.styles.classified import ClassifierStyle
from retone.styles.edited import SentimentStyle
from retone.styles.goal import Panel
from retone.styles.protocol import StyleModel
from retone.text.prose import Sentence

_HARD, _READING = range(2)  # stages: no model reads a state that the first rules out
_LEANING = 1.0  # a guide's energy above which some word may be to blame
_GOAL = 3.0  # the margin, in logits, past which more style is worth little
_CRITICS = ("critic", "likelihood")
_ENTAILMENT = ("lost", "invented", "contradicted")
_OWN_DRAFTS = ("edit_distance", "likelihood")  # they foretell a fault only in what retone's drafters write


class Fault(NamedTuple):
    reason: str
    binding: bool  # it is a fault of the whole text too. Otherwise the whole text is asked again
    of_style: bool = False  # some of the old style is left
    advice: str = "Reword it yourself."  # where there is no rewrite to offer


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
    of_style: bool = False

    def fault(self, state: State) -> Fault:
        reason = self.reason if isinstance(self.reason, str) else self.reason(state) or ""
        return Fault(reason, self.binding, self.of_style or reason == STYLE_FAULT)


class _OfStates(Expert):
    def __init__(self, score: Callable[[Sequence[State]], Sequence[float] | Tensor]) -> None:
        self._score = score

    def energy(self, states: Sequence[State]) -> Tensor:
        return torch.as_tensor(self._score(states), dtype=torch.float64)


class Checks:
    """They remember what they have scored, so they serve one batch. They score the states that they have made."""

    def __init__(self, panel: Panel, options: Options) -> None:
        self._panel, self._options, self._settings = panel, options, panel.resources.settings
        self._sentences: dict[Space, Sentence] = {}
        self._max_edits: dict[Space, int] = {}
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

    def state_of(self, sentence: Sentence, edits: Sequence[Edit]) -> State:
        state = each_edit(sentence.text, edits)
        self._sentences[state.space] = sentence
        return state

    def lattice_of(self, sentence: Sentence, drafts: Sequence[Sequence[Hunk]], max_edits: int | None) -> Lattice:
        lattice = lattice_of(sentence.text, drafts)
        self._sentences[lattice] = sentence
        if max_edits is not None:
            self._max_edits[lattice] = max_edits
        return lattice

    def soundness(self, score: Score) -> float:
        """The chance that the critic finds no fault, or 1 where there is no critic."""
        return math.exp(-score.parts["critic"] / self._settings.checks.critic.weight) if "critic" in score.parts else 1

    def scores(self, states: Sequence[State], *, given: bool = False) -> list[Score]:
        """A draft that the user has `given` may be wordy, and unlike what the critic's model would write."""
        parts = self._parts(states, self.energy.terms)
        return [self._score(state, parts[state], given) for state in states]

    def hopes(self, states: Sequence[State], *, given: bool = False) -> list[Score] | None:
        """What each scores at best, from the terms that the critic's one reading gives. None if there is no telling."""
        if self.critic is None or self._panel.resources.user_terms:
            return None
        parts = self._parts(states, [t for t in self.energy.terms if t.stage == _HARD or t.name in _CRITICS])
        if self.idiom:
            for state, least in zip(states, self.idiom.least(states).tolist(), strict=True):
                parts[state]["idiom"] = self._settings.checks.idiom.weight * least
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

    def _pair_of(self, state: State) -> Pair:
        assert isinstance(state.space, Lattice)
        sentence = self._sentences[state.space]
        return sentence.edited(()), sentence.edited(state.space.edits(state.units))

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
            fault = Fault("that may not be right", binding=True)
        enough = overall.limit if overall.enough is None else overall.enough
        near_miss = fault is not None and fault.binding and enough > overall.limit and not given
        settled = doubt <= enough and all(parts.get(t.name, 0) <= t.enough for t in self.energy.terms)
        return Score(sum(parts.values()), parts, fault, settled and (near_miss or not fault))

    def _hard(self) -> list[_Check]:
        settings, options = self._settings, self._options
        closeness = Closeness(
            settings.drafts, None if settings.words.allow_profanity else self._panel.resources.language
        )
        limits = Limits(self._max_edits, options.avoid)
        return [
            _Check(Term("edit_distance", WordEdits(), settings.experts.edit_distance.weight or 1, _HARD)),
            _Check(Term("limits", limits, stage=_HARD), reason="it has too many edits, or a word to avoid"),
            _Check(Term("closeness", closeness, stage=_HARD), reason=closeness.fault),
        ]

    def _style(self) -> list[_Check]:
        panel, settings, checks = self._panel, self._settings.checks, []
        for number, style in enumerate(panel.styles, start=1):
            suffix, aim = f" {number}" if number > 1 else "", style.aim
            # Under sentiment the editor's margin measures its confidence, and not the text's intensity.
            goal = _GOAL if isinstance(style, SentimentStyle) else _GOAL + panel.push
            on_the_line = float(softplus(torch.tensor(goal - (settings.classifier.limit or 0), dtype=torch.float64)))
            table = settings.classifier.model_copy(update={"limit": on_the_line})
            reason = f"{aim.labelling.guide.name} does not read it as {aim.name}"
            throughout = aim.between_poles and not panel.just_crosses(self._options)
            shortfall = _OfStates(partial(self._shortfall, style, goal))
            checks.append(_check(f"classifier{suffix}", shortfall, table, reason, throughout))
            if isinstance(style, ClassifierStyle) and throughout:
                tolerance = self._settings.experts.clauses.tolerance
                clauses = Clauses(style.margins, style.reader, panel.resources.language, tolerance)
                checks.append(_check(f"clauses{suffix}", clauses, settings.clauses, f"part of it is not {aim.name}"))
        return [replace(check, of_style=True) for check in checks]

    def _shortfall(self, style: StyleModel, goal: float, states: Sequence[State]) -> Tensor:
        readings = style.read([self._pair_of(state)[1] for state in states])
        return softplus(goal - torch.tensor([reading.margin for reading in readings], dtype=torch.float64))

    def _reading(self) -> list[_Check]:
        """The critic where there is one. Otherwise, general models of fluency and likeness."""
        panel, settings = self._panel, self._settings.checks
        if guide := panel.critic:
            own = not panel.readers  # or the style is the business of the user's classifier
            meaning = bool(panel.pole) or panel.keeps_meaning(self._options)
            unjudged = [*["style"] * (not own), *["meaning", "opposite"] * (not meaning)]
            critic = Critic(guide, panel.request, [mark for mark in FAULTS if mark not in unjudged], self._pair_of)
            likelihood = _OfStates(partial(critic.unlikelihood, allowance=settings.likelihood.allowance))
            self.critic = critic
            self.idiom = Idiom(guide, settings.idiom.allowance) if panel.pole and settings.idiom.weight else None
            self._together = (
                *_OWN_DRAFTS,
                "critic",
                *(["idiom"] if panel.pole else _ENTAILMENT),
                *["classifier"] * own,
            )
            return [
                _check("critic", critic, settings.critic, critic.fault),
                _check("likelihood", likelihood, settings.likelihood, "it is no plain rewrite"),
                *([_check("idiom", self.idiom, settings.idiom, FAULTS["language"])] if self.idiom else []),
            ]
        checks = []
        if settings.fluency.weight:
            checks.append(_check("fluency", panel.fluency(), settings.fluency, "it does not read naturally"))
        if settings.similarity.weight:
            similarity = Similarity(panel.resources.encoder)
            checks.append(_check("similarity", similarity, settings.similarity, "it says something else"))
        return checks

    def _meaning(self) -> list[_Check]:
        resources, settings = self._panel.resources, self._settings.checks
        if not self._panel.keeps_meaning(self._options):
            return []
        if not resources.language.meaning:
            raise UsageError("--keep-meaning reads English only.")
        facts = SameFacts(resources.language)
        borrowed = _OfStates(lambda states: [math.inf if borrows(*self._pair_of(state)) else 0 for state in states])
        checks = [
            _Check(Term("facts", facts, stage=_HARD), 1, facts.fault),
            _Check(Term("borrowed", borrowed, stage=_HARD), reason="it repeats an earlier sentence"),
        ]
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

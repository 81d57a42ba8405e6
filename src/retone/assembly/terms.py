"""From settings to the terms of an energy."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from retone.assembly.resources import Resources, term
from retone.experts.distance import EditDistance, Hamming
from retone.experts.fluency import CausalSurprise, Fluency, MaskedSurprise
from retone.experts.masked_lm import MaskedLMExpert, MaskedPasses
from retone.experts.similarity import Similarity
from retone.experts.style import Adviser, ClassifierExpert, Clauses, RawLogit, Shortfall
from retone.guides.aims import Aim, Labelling, Plain
from retone.guides.margins import Margins, Reader, adviser_margins
from retone.guides.messages import MessageReferee
from retone.guides.polarity import PolarityReferee
from retone.guides.sentiment import SentimentGuide
from retone.guides.tone import ToneGuide, ToneModel
from retone.guides.verdicts import ClassifierReferee, Referee
from retone.models.classifier import Classifier
from retone.models.fitted import POLES
from retone.sampling import Expert, Term
from retone.settings import Options, Style
from retone.settings.schema import WORDS
from retone.settings.styles import Pairs

_MARGIN_RANGE = 5.0  # logits between strength 0 and strength 1
_DEGREES = ("slightly", "", "extremely")  # what a drafter is told, for each third of that range


class Panel:
    """The experts for one set of aims. They remember what they have scored, so a panel serves one batch."""

    def __init__(self, resources: Resources, aims: Sequence[Aim], strength: float | None = None) -> None:
        self.resources, self.aims, self._strength = resources, aims, strength
        self.push = 0.0 if strength is None else (strength - 0.5) * _MARGIN_RANGE
        self.degree = _DEGREES[1 if strength is None else min(int(strength * len(_DEGREES)), len(_DEGREES) - 1)]
        self._verifiers: dict[str, Referee] = {}

    def afresh(self) -> Panel:
        """For the next batch of sentences, so that memory stays flat on a long text. Only a fitted guide remembers."""
        panel = Panel(self.resources, self.aims, self._strength)
        panel.referees = [
            panel._referee(index) if isinstance(old, ClassifierReferee) else old
            for index, old in enumerate(self.referees)
        ]
        return panel

    @property
    def context(self) -> str | None:
        return self.aims[0].labelling.context

    @property
    def pole(self) -> str | None:
        """The sentiment, if that is all that is asked for."""
        wanted = [label.casefold() for aim in self.aims for label in aim.wanted]
        alone = len(wanted) == 1 and self.resources.language.code == "en" and not self.resources.is_tone
        return wanted[0] if alone and wanted[0] in POLES and self.context is None else None

    @property
    def described(self) -> str:
        """The aims, in words for a language model."""
        if description := self.resources.styles[0].describe:
            return description
        parts, degree = [], "" if self.resources.is_tone else self.degree
        for aim in self.aims:
            named = [f"not {aim.labelling.labels[index]}" for index in aim.indices]
            parts += [f"{degree} {aim.wanted[0]}".strip()] if len(aim.wanted) == 1 else named
        return " and ".join(parts).replace("_", " ")

    @property
    def examples(self) -> Pairs:
        """Pairs in the first aim's style: the user's, or else the style folder's."""
        folder, wanted = self.resources.folders[0], self.aims[0].wanted
        stored = folder.examples.get(wanted[0], ()) if folder and len(wanted) == 1 else ()
        return self.resources.styles[0].examples or stored

    def just_crosses(self, options: Options) -> bool:
        """A built-in guide reads each sentence, so its boundary is its verdict."""
        return options.goal == "boundary" and len(self.readers) == len(self.aims)

    @cached_property
    def reviewer(self) -> Panel | None:
        """The built-in sentiment, beside a classifier of it that may be content with a review that is half turned."""
        if not (self.pole and self.readers and (guide := self.resources.critic)):
            return None
        return Panel(self.resources, [Labelling(guide, Style()).aim(self.pole)], self._strength)

    def keeps_meaning(self, options: Options) -> bool:
        return self.resources.is_tone if options.keep_meaning is None else options.keep_meaning

    def tone_model(self, name: str) -> ToneModel:
        return self.resources.tone_model(name, self.described, self.examples)

    @cached_property
    def readers(self) -> list[Reader]:
        """One for each aim that has a classifier."""
        remember = self.resources.settings.shortcuts
        return [Reader(aim, remember=remember) for aim in self.aims if isinstance(aim.labelling.guide, Plain)]

    @cached_property
    def margins(self) -> list[Margins]:
        """One for each aim."""
        return [*(reader.margins for reader in self.readers), *(referee.margins for referee in self._fitted_referees)]

    @property
    def _fitted_referees(self) -> list[Referee]:
        return [referee for referee in self.referees if not isinstance(referee, ClassifierReferee)]

    @cached_property
    def referees(self) -> list[Referee]:
        return [self._referee(index) for index in range(len(self.aims))]

    def verifier(self, model: str) -> Referee:
        """The first aim, by name, among a second classifier's labels."""
        if model not in self._verifiers:
            self._verifiers[model] = self.plain_referee(self.resources.verifier(model).aim(self.aims[0].name))
        return self._verifiers[model]

    def plain_referee(self, aim: Aim, adviser: Margins | None = None) -> Referee:
        resources = self.resources
        if isinstance(guide := aim.labelling.guide, SentimentGuide):
            return PolarityReferee(aim, guide, resources.settings, resources.language)
        if isinstance(guide, ToneGuide):
            tone, style = resources.settings.tone, resources.styles[0]
            return MessageReferee(aim, guide, tone.sure + tone.leeway * (style.is_described and not style.threshold))
        return ClassifierReferee(Reader(aim), resources.language.code, resources.settings.sentences, adviser)

    def _referee(self, index: int) -> Referee:
        advised = index == 0 and self.resources.settings.drafters == (WORDS,)
        return self.plain_referee(self.aims[index], self.adviser if advised else None)

    @cached_property
    def passes(self) -> MaskedPasses:
        return MaskedPasses(self.resources.masked, remember=self.resources.settings.shortcuts)

    @cached_property
    def adviser(self) -> Margins | None:
        used = self.resources.settings.experts.adviser.weight and isinstance(self.aims[0].labelling.guide, Classifier)
        return adviser_margins(self.resources.adviser, self.aims[0]) if used else None

    def terms(self) -> list[Term]:
        experts, resources = self.resources.settings.experts, self.resources
        makers: dict[str, Callable[[], Expert]] = {
            "masked_lm": lambda: MaskedLMExpert(self.passes),
            "fluency": self.fluency,
            "fit": lambda: Fluency(MaskedSurprise(resources.reader, experts.fit.reach), experts.fit),
            "hamming": Hamming,
            "edit_distance": EditDistance,
            "similarity": lambda: Similarity(resources.encoder),
        }
        general = [
            term(name, make(), table) for name, make in makers.items() if (table := getattr(experts, name)).weight
        ]
        return [*self.style_terms(), *general, *resources.user_terms]

    def style_terms(self) -> list[Term]:
        """The terms that do not compare a text with its source."""
        clauses, terms = self.resources.settings.experts.clauses, []
        for number, reader in enumerate(self.readers, start=1):
            suffix = f" {number}" if number > 1 else ""
            by_clause = Clauses(reader.margins, reader, self.resources.language, clauses.tolerance)
            terms.append(self._classifier_term(f"classifier{suffix}", reader))
            terms.append(term(f"clauses{suffix}", by_clause, clauses))
        for number, referee in enumerate(self._fitted_referees, start=len(self.readers) + 1):
            table = self.resources.settings.experts.classifier
            expert = Shortfall(referee.margins, table.margin + self.push)
            terms.append(term(f"classifier {number}" if number > 1 else "classifier", expert, table))
        return [*(found for found in terms if found.weight), *self._adviser_terms()]

    def _classifier_term(self, name: str, reader: Reader) -> Term:
        settings = self.resources.settings
        table, goal = settings.experts.classifier, settings.experts.classifier.margin + self.push
        if table.energy == "margin":
            return replace(term(name, ClassifierExpert(reader, table, goal), table), least=0)
        raw = term(name, RawLogit(Reader(reader.aim, remember=settings.shortcuts, raw=True), table, goal), table)
        return raw if self._strength is None else replace(raw, weight=raw.weight * (0.5 + self._strength))

    def _adviser_terms(self) -> list[Term]:
        if self.adviser is None:
            return []
        settings, reader = self.resources.settings.experts.adviser, self.readers[0]
        whole = term("adviser", Adviser(self.adviser, reader, settings.margin + self.push), settings)
        by_clause = Clauses(self.adviser, reader, self.resources.language, settings.tolerance)
        weight = whole.weight * settings.clause_weight
        return [whole, replace(whole, name="adviser clauses", expert=by_clause, weight=weight)] if weight else [whole]

    def fluency(self) -> Fluency:
        resources, settings = self.resources, self.resources.settings.experts.fluency
        if settings.masked:
            return Fluency(MaskedSurprise(resources.reader, settings.reach), settings)
        cue = resources.cue(self.aims)
        return Fluency(
            CausalSurprise(resources.causal, settings, cue, shortcuts=resources.settings.shortcuts), settings
        )

"""From settings to the terms of an energy."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from retone.models.classifier import Classifier
from retone.models.editors import has_editor
from retone.resources import Resources, term
from retone.sampling import Expert, Term
from retone.search.experts.distance import EditDistance, Hamming
from retone.search.experts.fluency import CausalSurprise, Fluency, MaskedSurprise
from retone.search.experts.masked_lm import MaskedLMExpert, MaskedPasses
from retone.search.experts.similarity import Similarity
from retone.search.experts.style import Adviser, ClassifierExpert, Clauses, RawLogit, Shortfall
from retone.settings import Options, Style
from retone.settings.schema import WORDS
from retone.settings.styles import BUILT_IN, SENTIMENT, Pairs, StyleRules
from retone.styles.aims import Aim, Labelling, Plain
from retone.styles.classified import ClassifierStyle
from retone.styles.edited import EditedStyle, SentimentStyle, ToneStyle
from retone.styles.editor_guide import EditorGuide
from retone.styles.margins import Margins, Reader, adviser_margins
from retone.styles.protocol import StyleModel

_MARGIN_RANGE = 5.0  # logits between strength 0 and strength 1
_DEGREES = ("slightly", "", "extremely")  # what a drafter is told, for each third of that range


class Panel:
    """The experts for one set of aims. They remember what they have scored, so a panel serves one batch."""

    def __init__(self, resources: Resources, aims: Sequence[Aim], strength: float | None = None) -> None:
        self.resources, self.aims, self._strength = resources, aims, strength
        self.push = 0.0 if strength is None else (strength - 0.5) * _MARGIN_RANGE
        self.degree = _DEGREES[1 if strength is None else min(int(strength * len(_DEGREES)), len(_DEGREES) - 1)]
        self._verifiers: dict[str, StyleModel] = {}

    def afresh(self) -> Panel:
        """For the next batch of sentences, so that memory stays flat. Only the editor's verdicts are kept."""
        panel = Panel(self.resources, self.aims, self._strength)
        panel.styles = [
            panel._style(index) if isinstance(old, ClassifierStyle) else old for index, old in enumerate(self.styles)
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
        return wanted[0] if alone and wanted[0] in BUILT_IN[SENTIMENT].labels and self.context is None else None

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
        if not (self.pole and self.readers and (guide := self.critic)):
            return None
        return Panel(self.resources, [Labelling(guide, Style()).aim(self.pole)], self._strength)

    def keeps_meaning(self, options: Options) -> bool:
        return self.resources.is_tone if options.keep_meaning is None else options.keep_meaning

    @property
    def critic(self) -> EditorGuide | None:
        """The editor that marks drafts. Beside a user's classifier of sentiment, only if the run loads it anyway."""
        settings = self.resources.settings
        if self.resources.is_tone:
            return self._tone_editor(settings.models.tone)
        loaded = not self.readers or settings.models.guide in settings.drafters
        usable = self.pole and loaded and has_editor(settings.models.guide)
        return self.resources.built_in(SENTIMENT, settings.models.guide) if usable else None

    def editor(self, model: str, options: Options) -> EditorGuide | None:
        """A drafting model's editor, if it has one that was fitted to write what these aims ask for."""
        if not has_editor(model):
            return None
        if self.pole:
            told = self.examples or self.resources.styles[0].describe  # it was not fitted to read these for sentiment
            return None if told else self.resources.built_in(SENTIMENT, model)
        return self._tone_editor(model) if self.resources.is_tone or self.keeps_meaning(options) else None

    @property
    def request(self) -> str:
        """The style, as the editor is asked to write it."""
        return f"{self.degree} {self.pole}".strip() if self.pole else self.described

    def _tone_editor(self, model: str) -> EditorGuide:
        editor, wanted = self.resources.editor(model, self.described, self.examples), self.described
        return EditorGuide(editor, wanted, StyleRules((f"not {wanted}", wanted)))

    @cached_property
    def readers(self) -> list[Reader]:
        """One for each aim that has a classifier."""
        remember = self.resources.settings.shortcuts
        return [Reader(aim, remember=remember) for aim in self.aims if isinstance(aim.labelling.guide, Plain)]

    @cached_property
    def margins(self) -> list[Margins]:
        """One for each aim."""
        return [*(reader.margins for reader in self.readers), *(style.margins for style in self.edited_styles)]

    @cached_property
    def styles(self) -> list[StyleModel]:
        """One for each aim."""
        return [self._style(index) for index in range(len(self.aims))]

    @property
    def edited_styles(self) -> list[EditedStyle]:
        return [style for style in self.styles if isinstance(style, EditedStyle)]

    @property
    def classifier_styles(self) -> list[ClassifierStyle]:
        return [style for style in self.styles if isinstance(style, ClassifierStyle)]

    def verifier(self, model: str) -> StyleModel:
        """The first aim, by name, among a second classifier's labels."""
        if model not in self._verifiers:
            self._verifiers[model] = self._style_of(self.resources.verifier(model).aim(self.aims[0].name))
        return self._verifiers[model]

    def _style(self, index: int) -> StyleModel:
        advised = index == 0 and self.resources.settings.drafters == (WORDS,)
        return self._style_of(self.aims[index], self.adviser if advised else None)

    def _style_of(self, aim: Aim, adviser: Margins | None = None) -> StyleModel:
        settings, guide = self.resources.settings, aim.labelling.guide
        if not isinstance(guide, EditorGuide):
            return ClassifierStyle(Reader(aim), self.resources.language.code, settings.sentences, adviser)
        if guide.rules.is_tone:
            return ToneStyle(aim, guide, settings.tone.sure)
        return SentimentStyle(aim, guide, settings.sentences.doubt)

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
        for number, style in enumerate(self.edited_styles, start=len(self.readers) + 1):
            table = self.resources.settings.experts.classifier
            expert = Shortfall(style.margins, table.margin + self.push)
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

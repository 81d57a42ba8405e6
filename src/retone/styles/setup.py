"""One set of styles, resolved once: the guide of each, with the settings, models and experts that serve them."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain, starmap

from retone.errors import UsageError
from retone.models.cache import ModelCache
from retone.models.classifier import Classifier
from retone.models.shared import shared
from retone.models.style_folder import StyleFolder, read_style_folder
from retone.sampling import Term
from retone.settings import DEFAULT_STYLE, Settings, Style
from retone.settings.schema import WORDS
from retone.settings.styles import LIKE_THE_EXAMPLES, SENTIMENT, Habits, first_that_fit, validated
from retone.styles.aims import Labelling, OneWay
from retone.styles.described import without_lone_names
from retone.styles.editor_guide import EditorGuide
from retone.styles.objects import guide_of
from retone.text.glossary import Glossary, GlossaryTerm
from retone.text.habits import habits
from retone.text.language import Language
from retone.text.learnt_terms import learnt_terms
from retone.text.prose import Message, Sentence, read_message
from retone.text.sentences import LONGEST
from retone.text.stand_ins import Span
from retone.text.writable import Writable

_LONGEST_EDITED = 600  # characters. The editor needs a sentence whole, and its cost grows only with the length


@dataclass(eq=False)
class Setup:
    settings: Settings
    styles: Sequence[Style]
    experts: Sequence[Term]  # the user's
    language: Language
    models: ModelCache
    trust_remote_code: bool = False
    terms: Sequence[GlossaryTerm] = ()  # the glossary's, and then any that the style's pairs replace
    fitted: Habits | None = None  # those of the pairs that the editor was fitted on, if it is a style folder's own
    _verifier: Labelling | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        if self.settings.drafters == (WORDS,) and any(style.is_tone for style in self.styles):
            raise UsageError(
                "The word search needs a classifier's gradients, which a tone style and a described one lack. "
                "Use --preset default or fast, or name a classifier with --style."
            )
        examples = [style.examples for style in self.styles if style.is_described]
        self.habits = {pairs: self.fitted or habits(pairs) for pairs in examples}
        terms, language = (*self.terms, *chain.from_iterable(map(learnt_terms, examples))), self.language
        # Takes one call's own entries, which win over the others.
        self.glossary = lru_cache(maxsize=8)(lambda own: Glossary([*starmap(GlossaryTerm, own), *terms], language))
        self.labellings = [*map(self._labelling, self.styles)]
        self.folders: list[StyleFolder | None] = [
            read_style_folder(style.model or DEFAULT_STYLE, style.revision) if style.guide is None else None
            for style in self.styles
        ]

    @cached_property
    def writable(self) -> Writable:
        return Writable(self.models, self.language, self.settings)

    @property
    def editor_guides(self) -> list[EditorGuide]:
        return [labelling.guide for labelling in self.labellings if isinstance(labelling.guide, EditorGuide)]

    @property
    def skips_headings(self) -> bool:
        return sum(guide.rules.skips_headings for guide in self.editor_guides) == len(self.styles)

    def read(self, text: str, kept: Sequence[Span] = ()) -> Message:
        longest = _LONGEST_EDITED if len(self.editor_guides) == len(self.styles) else LONGEST
        return read_message(text, self.language, [kind for kind, on in self.settings.protect if on], kept, longest)

    def sentences_to_judge(self, message: Message, *, is_title: bool) -> Sequence[Sentence]:
        if is_title and self.skips_headings:
            return ()
        shunned = {word for own in self.habits.values() for word in own.shunned}
        return without_lone_names(message.sentences, shunned) if self.habits else message.sentences

    def with_own_editor(self, editors_settings: Callable[[], Settings]) -> Setup | None:
        """A copy in which the style folder's own editor, if it has one, both writes and judges its label."""
        (style, *others), folder, model = self.styles, self.folders[0], self.settings.models.guide
        if others or not (folder and folder.fitted_label) or self.settings.drafters == (WORDS,):
            return None
        editor, base = folder.editor_for(model)
        if base != model:
            logging.getLogger("retone").info("%s was trained on %s, so that model is used.", style.model, base)
        settings = editors_settings()
        models = settings.models.model_copy(update={"guide": base})
        drafters = tuple(base if name == model else name for name in settings.drafters)
        described = Style(describe=folder.fitted_label, threshold=style.threshold)
        return replace(
            self,
            settings=settings.model_copy(update={"models": models, "drafters": drafters}),
            styles=[described],
            models=ModelCache(models, self.models.runtime, editor),
            terms=[*self.terms, *starmap(GlossaryTerm, folder.terms)],
            fitted=folder.habits,
        )

    def verifier(self, model: str) -> Labelling:
        """The classifier that `verify` names. Only the latest one stays loaded."""
        if self._verifier is None or self._verifier.guide.name != model:
            self._verifier = self._labelling(validated(Style(model)))
        return self._verifier

    def _labelling(self, style: Style) -> Labelling:
        editor, runtime = self.settings.models.guide, self.models.runtime
        if style.is_described:
            wanted = style.describe or LIKE_THE_EXAMPLES
            shown = first_that_fit(style.examples)
            return OneWay(EditorGuide.described(self.models.editor(editor, wanted, shown), wanted), style)
        if style.guide is not None:
            return Labelling(guide_of(style, runtime), style)
        # The word search follows a classifier's gradients, so for sentiment it gets the default classifier.
        if style.is_tone or not (style.names_a_classifier or WORDS in self.settings.drafters):
            guide = EditorGuide.built_in(self.models.editor(editor), style.built_in or SENTIMENT)
            return (OneWay if guide.rules.one_way else Labelling)(guide, style)
        name = style.model or DEFAULT_STYLE
        return Labelling(shared(Classifier, name, runtime, style.revision, self.trust_remote_code), style)

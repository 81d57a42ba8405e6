"""The aims and options that a group of texts share, and the models and prompts that follow from them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property

from retone.models.classifier import Classifier
from retone.models.editors import find_editor
from retone.settings import Options, Style
from retone.settings.schema import WORDS
from retone.settings.styles import BUILT_IN, SENTIMENT, Pairs, first_that_fit
from retone.styles.adviser import adviser_margins
from retone.styles.aims import Aim, Labelling
from retone.styles.classified import ClassifierStyle
from retone.styles.described import DescribedStyle
from retone.styles.edited import EditedStyle, SentimentStyle, ToneStyle
from retone.styles.editor_guide import EditorGuide
from retone.styles.margins import ClassifierScores, Margins
from retone.styles.protocol import StyleModel, Verdict
from retone.styles.setup import Setup
from retone.text.prose import Message
from retone.text.words import whole_word

_MARGIN_RANGE = 5.0  # logits between strength 0 and strength 1
_DEGREES = ("slightly", "", "extremely")  # what a drafter is told, for each third of that range
# Labels that say nothing to a language model.
_NAMELESS = re.compile(r"((label|class)[ _-]?)?(-?[\d.]+|[a-z])|true|false|yes|no")
_SENTIMENTS = BUILT_IN[SENTIMENT].labels
_PLAIN_OPINIONS = (  # on which any classifier of sentiment is right: negative, and then positive
    ("the food was awful.", "the food was great."),
    ("it was a terrible movie", "it was an excellent movie"),
    ("the service was very bad.", "the service was very good."),
)


class Plan:
    """What is to be done to a group of texts. Its styles remember what they read, so use a new one for each batch."""

    def __init__(self, setup: Setup, aims: Sequence[Aim], options: Options) -> None:
        self.setup, self.settings, self.aims, self.options = setup, setup.settings, aims, options
        self.context, self.glossary = aims[0].labelling.context, setup.glossary(options.glossary)
        self.on_fail = options.on_fail or setup.settings.on_fail
        self.is_tone = all(aim.labelling.style.is_tone for aim in aims)
        self.keeps_meaning = self.is_tone if options.keep_meaning is None else options.keep_meaning
        strength = 0.5 if options.strength is None else options.strength
        self.extra_margin = (strength - 0.5) * _MARGIN_RANGE
        self._degree = "" if self.is_tone else _DEGREES[min(int(strength * len(_DEGREES)), len(_DEGREES) - 1)]
        # The editor judges each sentence by itself, so for its styles the goal makes no difference.
        self.aims_at_boundary = options.goal == "boundary" and not setup.editor_guides

    @cached_property
    def styles(self) -> list[StyleModel]:
        """The model of each aim's style."""
        return [self._style_of(aim, advised=aim is self.aims[0]) for aim in self.aims]

    def verdicts(self, message: Message) -> list[Verdict]:
        """Each style's verdict on a whole text."""
        return [style.verdicts([message])[0] for style in self.styles]

    def afresh(self) -> Plan:
        """A copy that has forgotten all but the editor's verdicts, so that memory stays flat over a long text."""
        plan = Plan(self.setup, self.aims, self.options)
        plan.styles = [
            old if old in self.edited_styles else new for old, new in zip(self.styles, plan.styles, strict=True)
        ]
        return plan

    @property
    def edited_styles(self) -> list[EditedStyle]:
        return [style for style in self.styles if isinstance(style, EditedStyle)]

    @property
    def classifier_styles(self) -> list[ClassifierStyle]:
        return [style for style in self.styles if isinstance(style, ClassifierStyle)]

    @cached_property
    def verifier(self) -> StyleModel | None:
        """The first aim, found by its name among the labels of the classifier that `verify` names."""
        model = self.options.verify
        return self._style_of(self.setup.verifier(model).aim(self.aims[0].name)) if model else None

    @cached_property
    def adviser(self) -> Margins | None:
        """A second opinion on the first aim, for the word search."""
        wanted = self.settings.experts.adviser.weight and isinstance(self.aims[0].labelling.guide, Classifier)
        return adviser_margins(self.setup.models.reader, self.aims[0]) if wanted else None

    @cached_property
    def sentiment(self) -> str | None:
        """The sentiment to write, if that is the only aim.

        A label's name proves nothing, since a test result can be "positive" and a sentiment can be "1". So a classifier
        counts only if it sorts some plain opinions correctly.
        """
        aim, label = self.aims[0], " ".join(label for aim in self.aims for label in aim.wanted).casefold()
        if self.is_tone or self.context is not None or self.setup.language.code != "en":
            return None
        if self.edited_styles or not (label in _SENTIMENTS or _NAMELESS.fullmatch(label)):
            return label if label in _SENTIMENTS else None
        logits = aim.labelling.guide.logits([text for pair in _PLAIN_OPINIONS for text in pair])
        meets = (aim.margin(logits) > 0).view(-1, len(_SENTIMENTS))
        if (meets != meets[0]).any() or meets[0].sum() != 1:
            return None
        sentiment = _SENTIMENTS[int(meets[0, 1])]
        return sentiment if label == sentiment or label not in _SENTIMENTS else None

    @property
    def has_named_labels(self) -> bool:
        return not any(_NAMELESS.fullmatch(label.casefold()) for aim in self.aims for label in aim.wanted)

    @property
    def can_describe_aims(self) -> bool:
        """Whether a language model can be told what to write."""
        return bool(self.has_named_labels or self.setup.styles[0].describe or self.examples or self.sentiment)

    @property
    def description(self) -> str:
        """The aims, in words for a language model."""
        if description := self.setup.styles[0].describe:
            return description
        parts = []
        for aim in self.aims:
            if len(aim.wanted) == 1:
                nameless = _NAMELESS.fullmatch(aim.wanted[0].casefold())
                parts.append(f"{self._degree} {(nameless and self.sentiment) or aim.wanted[0]}".strip())
            else:
                parts += [f"not {aim.labelling.labels[index]}" for index in aim.indices]
        return " and ".join(parts).replace("_", " ")

    @property
    def adjective(self) -> str:
        """The aims, as a user is told of them."""
        return self.aims[0].adjective if self.setup.styles[0].is_described else self.description

    @property
    def style_for_editor(self) -> str:
        """The style, as the editor is asked to write it."""
        return f"{self._degree} {self.sentiment}".strip() if self.sentiment else self.description

    @property
    def examples(self) -> Pairs:
        """Pairs in the first aim's style: as many of the user's as a prompt holds, or else the style folder's."""
        folder, wanted = self.setup.folders[0], self.aims[0].wanted
        stored = folder.examples.get(wanted[0], ()) if folder and len(wanted) == 1 else ()
        return first_that_fit(self.setup.styles[0].examples) or stored

    @cached_property
    def cue(self) -> str:
        """A sentence in the first aim's style: the user's, the style folder's, or the language's for that label."""
        (label, *others), folder = self.aims[0].wanted or [""], self.setup.folders[0]
        if others or not self.settings.words.use_cues:
            return ""
        own = {**(folder.cues if folder else {}), **self.settings.words.cues}
        cues = {name.casefold(): cue for name, cue in own.items()}
        if label.casefold() in cues:
            return cues[label.casefold()]
        cue = self.setup.language.cues.get(label.casefold(), "")  # it serves only if the guide agrees with it
        return cue if cue and self.styles[0].margins([cue])[0] > 0 else ""

    def words_to_avoid(self, text: str) -> list[str]:
        """Those that the text lacks. One that it has already may stay."""
        return [word for word in self.options.avoid if word.strip() and not whole_word(word).search(text)]

    def editor(self, model: str) -> EditorGuide | None:
        """A base model's editor, if it has one, and that was fitted to write what the aims ask for."""
        if find_editor(model) is None:
            return None
        if self.sentiment:
            return EditorGuide.built_in(self.setup.models.editor(model), SENTIMENT)
        if not (self.is_tone or self.keeps_meaning):
            return None
        editor = self.setup.models.editor(model, self.description, self.examples)
        built_in = self.aims[0].labelling.style.built_in if len(self.aims) == 1 else None
        return EditorGuide.built_in(editor, built_in) if built_in else EditorGuide.described(editor, self.description)

    def drafting_editor(self, model: str) -> EditorGuide | None:
        """Like `editor`, but None for sentiment with a description or examples, which it was not fitted to read."""
        return None if self.sentiment and (self.examples or self.setup.styles[0].describe) else self.editor(model)

    @cached_property
    def critic(self) -> EditorGuide | None:
        """The editor that marks drafts. Beside a classifier, it is loaded only to draft or to judge the meaning."""
        model = self.settings.models.guide
        needed = self.edited_styles or self.keeps_meaning or model in self.settings.drafters
        return self.editor(model) if needed else None

    @cached_property
    def built_in_sentiment(self) -> Plan | None:
        """For a classifier of sentiment, the same aim under the editor, which notices a half-reversed review."""
        if not (self.classifier_styles and self.critic and self.sentiment):
            return None
        return Plan(self.setup, [Labelling(self.critic, Style()).aim(self.sentiment)], self.options)

    def _style_of(self, aim: Aim, *, advised: bool = False) -> StyleModel:
        settings, guide = self.settings, aim.labelling.guide
        if not isinstance(guide, EditorGuide):
            adviser = self.adviser if advised and settings.drafters == (WORDS,) else None
            return ClassifierStyle(ClassifierScores(aim), self.setup.language.code, settings.sentences, adviser)
        if aim.labelling.style.is_described:
            habits = self.setup.habits[aim.labelling.style.examples]
            return DescribedStyle(aim, guide, settings.tone, habits, is_fitted=bool(self.setup.fitted))
        return ToneStyle(aim, guide, settings.tone) if guide.rules.is_tone else SentimentStyle(aim, guide)

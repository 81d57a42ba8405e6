"""The models and word lists of one `Retoner`, each loaded when a preset first needs it."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from importlib import import_module
from typing import Any

import regex
import torch
from torch import Tensor

from retone.errors import ModelError, UsageError
from retone.models import editor_lines
from retone.models.causal import CausalLM
from retone.models.classifier import Classifier
from retone.models.decoder import Decoder, Speller
from retone.models.editor import Editor
from retone.models.encoder import SentenceEncoder
from retone.models.engines import load_engine
from retone.models.entailment import EntailmentModel
from retone.models.language_model import LanguageModel
from retone.models.masked import MaskedLM
from retone.models.prompted import PromptedClassifier
from retone.models.runtime import Runtime
from retone.models.shared import shared
from retone.models.style_folder import read_style_folder
from retone.sampling import Expert, Term
from retone.sampling.black_box import BlackBox, Scorer
from retone.settings import DEFAULT_STYLE, Settings, Style
from retone.settings.schema import WORDS, CustomTerm, Weighted
from retone.settings.styles import BUILT_IN, LIKE_THE_EXAMPLES, SENTIMENT, Pairs, StyleRules, settled
from retone.styles.aims import Aim, Labelling, OneWay
from retone.styles.editor_guide import EditorGuide
from retone.styles.objects import guide_of
from retone.text.language import Language
from retone.text.piece_passage import CONTINUES
from retone.text.prose import Message, read_message
from retone.text.sentences import LONGEST
from retone.text.stand_ins import Span
from retone.text.vocabulary import Vocabulary

UserExpert = Term | Expert | Scorer

_LONGEST_EDITED = 600  # characters. The editor needs a sentence whole, and its cost grows only with the length
_PROSE = regex.compile(r" ?[\p{L}\p{M}\d$&]+|[,.!?;:%'’-]\p{L}*")  # no brackets, quotes or line breaks to leave open


class Resources:
    def __init__(
        self,
        settings: Settings,
        styles: Sequence[Style],
        experts: Sequence[UserExpert],
        language: Language,
        runtime: Runtime,
        trust_remote_code: bool = False,
    ) -> None:
        self.settings, self.language, self.runtime = settings, language, runtime
        self._trust_remote_code = trust_remote_code
        self.user_terms = [*self._configured_terms(), *(_as_term(e, number) for number, e in enumerate(experts, 1))]
        self._prompted: dict[tuple[str, str], LanguageModel] = {}
        self._editors: dict[tuple[str, str], Editor] = {}
        self.styles, self.is_tone = styles, all(style.is_tone for style in styles)
        self.labellings = [self._labelling(style) for style in styles]
        self.folders = [
            read_style_folder(style.model or DEFAULT_STYLE, style.revision) if style.guide is None else None
            for style in styles
        ]
        self._verifier: Labelling | None = None
        self._prose: dict[Speller, Tensor] = {}

    @property
    def spares_titles(self) -> bool:
        return all(isinstance(one.guide, EditorGuide) and one.guide.rules.skips_headings for one in self.labellings)

    def read(self, text: str, kept: Sequence[Span] = ()) -> Message:
        edited = all(isinstance(labelling.guide, EditorGuide) for labelling in self.labellings)
        protect = [kind for kind, on in self.settings.protect if on]
        return read_message(text, self.language, protect, kept, _LONGEST_EDITED if edited else LONGEST)

    @cached_property
    def masked(self) -> MaskedLM:
        return shared(MaskedLM, self.settings.models.masked, self.runtime)

    @cached_property
    def reader(self) -> MaskedLM:
        return shared(MaskedLM, self.settings.models.reader, self.runtime)

    @cached_property
    def causal(self) -> CausalLM:
        return shared(CausalLM, self.settings.models.causal, self.runtime)

    @cached_property
    def decoder(self) -> Decoder:
        return shared(Decoder, self.settings.models.causal, self.runtime)

    @cached_property
    def encoder(self) -> SentenceEncoder:
        return shared(SentenceEncoder, self.settings.models.encoder, self.runtime)

    @cached_property
    def entailment(self) -> EntailmentModel:
        return shared(EntailmentModel, self.settings.models.entailment, self.runtime)

    @cached_property
    def adviser(self) -> PromptedClassifier:
        """A second opinion on the first style."""
        settings, labels = self.settings.experts.adviser, self.labellings[0].labels
        answers = [settings.answers.get(label, (label,)) for label in labels]
        offsets = [settings.offsets.get(label, 0.0) for label in labels]
        return PromptedClassifier(self.reader, settings.question, answers, offsets)

    def editor(self, model: str, style: str = "", examples: Pairs = ()) -> Editor:
        """One that has read these examples of the style."""
        shown = editor_lines.shown(examples, style)
        if (model, shown) not in self._editors:
            self._editors[model, shown] = shared(Editor, model, self.runtime, shown)
        return self._editors[model, shown]

    def built_in(self, style: str, model: str) -> EditorGuide:
        return EditorGuide(self.editor(model), style, BUILT_IN[style])

    def prompted(self, model: str, preamble: str) -> LanguageModel:
        if (model, preamble) not in self._prompted:
            engine = shared(load_engine, model, self.runtime)
            self._prompted[model, preamble] = LanguageModel(engine, preamble=preamble)
        return self._prompted[model, preamble]

    def verifier(self, model: str) -> Labelling:
        if self._verifier is None or self._verifier.guide.name != model:
            self._verifier = self._labelling(settled(Style(model)))
        return self._verifier

    def cue(self, aims: Sequence[Aim]) -> str:
        """A sentence in the first aim's style: the user's, the style folder's, or the language's for that label."""
        if not self.settings.words.use_cues:
            return ""
        wanted, folder = aims[0].wanted, self.folders[0]
        sources = [self.language.cues, folder.cues if folder else {}, self.settings.words.cues]
        cues = {label.casefold(): cue for source in sources for label, cue in source.items()}
        return cues.get(wanted[0].casefold(), "") if len(wanted) == 1 else ""

    @cached_property
    def vocabulary(self) -> Vocabulary:
        pieces = self.masked.tokens.pieces
        if self.settings.units == "pieces":
            if not any(piece.startswith(CONTINUES) for piece in pieces):
                raise ModelError(f'units = "pieces" needs a WordPiece model such as BERT, not {self.masked.name}.')
            return Vocabulary(pieces)
        words = self.masked.tokens.whole_words()
        if not self.language.capital_nouns:  # the place, not the model, decides a word's case
            words = {token: word for token, word in words.items() if word.islower()}
        return Vocabulary([words.get(token, "") for token in range(len(pieces))])

    def allowed(self, avoid: Sequence[str]) -> Tensor:
        """[vocabulary]: the units that may be brought in."""
        avoided = {word.strip().casefold() for word in avoid}
        if not avoided:
            return self._writable
        return self._writable & torch.tensor([word.casefold() not in avoided for word in self.vocabulary.spellings])

    def allowed_tokens(self, decoder: Speller, avoid: Sequence[str]) -> Tensor:
        """[vocabulary]: the tokens of a causal LM that a continuation may hold."""
        if decoder not in self._prose:
            rules, swears = self.language, self.settings.words.allow_profanity
            self._prose[decoder] = torch.tensor(
                [
                    _PROSE.fullmatch(text) is not None and (swears or text[0] != " " or not rules.is_profane(text[1:]))
                    for text in decoder.spellings
                ]
            )
        if avoided := {f" {word.strip().casefold()}" for word in avoid}:
            return self._prose[decoder] & torch.tensor([text.casefold() not in avoided for text in decoder.spellings])
        return self._prose[decoder]

    @cached_property
    def _writable(self) -> Tensor:
        rules, swears = self.language, self.settings.words.allow_profanity

        def writable(spelling: str) -> bool:
            word = spelling.removeprefix(CONTINUES)
            is_word = word.isalpha() and (len(spelling) > 1 or word in rules.function_words)
            return is_word and (word.isascii() or rules.in_script(word)) and (swears or not rules.is_profane(word))

        return torch.tensor([writable(spelling) for spelling in self.vocabulary.spellings])

    def _labelling(self, style: Style) -> Labelling:
        """The word search needs a classifier's gradients. Without it, sentiment has a better guide."""
        models = self.settings.models
        if style.is_described:
            wanted = style.describe or LIKE_THE_EXAMPLES
            rules = StyleRules((f"not {wanted}", wanted), passes_at=1 / (1 + math.exp(self.settings.tone.leeway)))
            editor = self.editor(models.tone, wanted, style.examples)
            return OneWay(EditorGuide(editor, "the described style", rules), style)
        if style.built_in and style.is_tone:
            guide = self.built_in(style.built_in, models.tone)
            return (OneWay if guide.rules.one_way else Labelling)(guide, style)
        if style.guide is not None:
            return Labelling(guide_of(style, self.runtime), style)
        plain = style.model is None and style.labels is None and style.revision is None and style.activation == "auto"
        if plain and WORDS not in self.settings.drafters:
            return Labelling(self.built_in(SENTIMENT, models.guide), style)
        name = style.model or DEFAULT_STYLE
        return Labelling(shared(Classifier, name, self.runtime, style.revision, self._trust_remote_code), style)

    def _configured_terms(self) -> list[Term]:
        terms = []
        for name, custom in self.settings.experts.custom.items():
            if custom.weight:
                found = imported(custom.path)
                expert = construct(found, **custom.options) if isinstance(found, type) else found
                terms.append(term(name, _as_expert(expert), custom, finalists=custom.finalists))
        return terms


def term(name: str, expert: Expert, settings: Weighted, *, finalists: int | None = None) -> Term:
    enough = float("inf") if settings.enough is None else settings.enough
    return Term(
        name, expert, settings.weight, settings.stage, enough, finalists, steady=not isinstance(settings, CustomTerm)
    )


def imported(path: str) -> Any:
    """The object that `module:name` names. Only the user's own preset or config can lead here."""
    module, name = path.split(":")
    try:
        return getattr(import_module(module), name)
    except (ImportError, AttributeError, TypeError) as error:
        raise UsageError(f"Cannot import {path}: {error}. Is its folder on PYTHONPATH?") from error


def construct(make: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    try:
        return make(*arguments, **options)
    except (TypeError, ValueError) as error:
        raise UsageError(f"The options {options} do not suit {make.__name__}: {str(error).rstrip('.')}.") from error


def _as_term(expert: UserExpert, number: int) -> Term:
    return expert if isinstance(expert, Term) else Term(f"expert {number}", _as_expert(expert))


def _as_expert(expert: Any) -> Expert:
    if all(hasattr(expert, method) for method in ("energy", "slopes", "salience")):
        found: Expert = expert
        return found
    if callable(expert):
        return BlackBox(expert)
    raise UsageError(f"{expert!r} is neither a subclass of retone.sampling.Expert nor a function from texts to scores.")

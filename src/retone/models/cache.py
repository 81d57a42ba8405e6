"""The models of one `Retoner`. Each is loaded when it is first needed."""

from __future__ import annotations

from functools import cached_property, lru_cache
from pathlib import Path

from retone.models import editor_lines
from retone.models.editor import Editor
from retone.models.encoder import SentenceEncoder
from retone.models.engines import load_engine
from retone.models.language_model import LanguageModel
from retone.models.masked import MaskedLM
from retone.models.runtime import Runtime
from retone.models.scoring import ScoringEngine
from retone.models.shared import shared
from retone.settings.schema import Models
from retone.settings.styles import Pairs

_KEPT_PROMPTS = 4  # a model holds an attention cache for each preamble that it has read


class ModelCache:
    """`own_editor` is a folder that stands in for the editor of `names.guide`."""

    def __init__(self, names: Models, runtime: Runtime, own_editor: Path | None = None) -> None:
        self.names, self.runtime = names, runtime
        self.prompted = lru_cache(_KEPT_PROMPTS)(
            lambda name, preamble: LanguageModel(shared(load_engine, name, runtime), preamble=preamble)
        )
        self.scorer = lru_cache(_KEPT_PROMPTS)(
            lambda preamble: LanguageModel(shared(ScoringEngine, names.causal, runtime), preamble=preamble)
        )
        self._editor = lru_cache(_KEPT_PROMPTS)(lambda name, examples: shared(Editor, name, runtime, examples))
        self._own_editor = own_editor and Editor(names.guide, runtime, folder=own_editor)

    @cached_property
    def masked(self) -> MaskedLM:
        return shared(MaskedLM, self.names.masked, self.runtime)

    @cached_property
    def reader(self) -> MaskedLM:
        return shared(MaskedLM, self.names.reader, self.runtime)

    @cached_property
    def encoder(self) -> SentenceEncoder:
        return shared(SentenceEncoder, self.names.encoder, self.runtime)

    def editor(self, name: str, style: str = "", examples: Pairs = ()) -> Editor:
        """A base model's editor, which reads these examples of the style before each message."""
        if self._own_editor and name == self.names.guide:
            return self._own_editor
        return self._editor(name, editor_lines.shown(examples, style))

"""The built-in sentiment guide: a language model whose adapter gives a sentence's tone, and marks a rewrite of it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import torch
from torch import Tensor

from retone.errors import ModelError
from retone.models.adapter import Adapter
from retone.models.engines import load_engine
from retone.models.fitted import MARKS, POLES, PREAMBLE, TONES, Lines, adapter_file
from retone.models.language_model import LanguageModel, Marked
from retone.models.runtime import Runtime
from retone.models.shared import shared
from retone.text.sentences import sentence_spans
from retone.text.tidy import tidied

_REVIEWS = (
    "Sentences from customer reviews, good and bad:\n\n"
    "The staff could not have been more helpful.\nI wouldn't waste my money on it again.\n"
)


class SentimentGuide:
    """It reads one sentence at a time. The model loads when it is first asked."""

    name = "sentiment"
    labels: tuple[str, ...] = POLES
    multi_label = False

    def __init__(self, model: str, runtime: Runtime) -> None:
        if not adapter_file(model).is_file():
            raise ModelError(f"retone has no sentiment adapter for {model}, so it cannot be models.guide.")
        self._name, self._runtime = model, runtime

    @cached_property
    def model(self) -> LanguageModel:
        engine = shared(load_engine, self._name, self._runtime)
        return LanguageModel(engine, Adapter.read(adapter_file(self._name)), PREAMBLE, (*TONES, *MARKS))

    @cached_property
    def _unadapted(self) -> LanguageModel:
        return LanguageModel(shared(load_engine, self._name, self._runtime), preamble=_REVIEWS)

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.model.encode)

    def tones(self, sentences: Sequence[str]) -> Tensor:
        """[sentences, tones]: the probability of each of `TONES`."""
        scores = self.model.score([self.lines.text(tidied(text)) for text in sentences])
        found = torch.tensor([answers[: len(TONES)] for _, answers in scores], dtype=torch.float64)
        return found.view(-1, len(TONES)).softmax(1)

    def logits(self, texts: Sequence[str], *, exact: bool = False) -> Tensor:
        """[texts, poles], from all of each text's sentences."""
        parts = [[text[start:end] for start, end in sentence_spans(text, "en")] or [""] for text in texts]
        tones = self.tones([part for row in parts for part in row]).split([len(row) for row in parts])
        return torch.stack([row[:, : len(POLES)].mean(0).log() for row in tones])

    def surprisals(self, sentences: Sequence[str]) -> list[list[tuple[str, float]]]:
        """Each token and its surprisal, to the model without its adapter, which has a better ear for idiom."""
        rows, spell = [self.lines.text(tidied(text)) for text in sentences], self.model.tokens.tokenizer.decode
        scores = self._unadapted.score(rows)
        return [list(zip(map(spell, row), found, strict=True)) for row, (found, _) in zip(rows, scores, strict=True)]

    def marks(self, pairs: Sequence[tuple[str, str]], target: str, degree: str) -> list[Marked]:
        """Each rewrite, as a draft for its source."""
        requests = [self.lines.request(tidied(source), target, degree) for source, _ in pairs]
        return self.model.marked(requests, [self.lines.rewrite(tidied(new)) for _, new in pairs], MARKS)

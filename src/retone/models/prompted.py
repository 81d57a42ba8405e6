"""A masked language model used as a classifier: it fills in a blank in a sentence appended to the text."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from retone.errors import UsageError
from retone.models.masked import MaskedLM


class PromptedClassifier:
    """`question` has {} for the mask. Each label has `answers` (words for it) and an offset that corrects bias."""

    def __init__(
        self, model: MaskedLM, question: str, answers: Sequence[Sequence[str]], offsets: Sequence[float]
    ) -> None:
        self.model, self._offsets = model, torch.tensor(offsets)
        self._before, _, self._after = question.partition("{}")
        self._answers = [torch.tensor([self._token(word) for word in words]) for words in answers]

    def logits(self, texts: Sequence[str]) -> Tensor:
        """[texts, labels]"""
        rows = self.model.around([(f"{text} {self._before}", self._after) for text in texts])
        features = torch.stack(self.model.features(rows))[:, None]  # [texts, 1, width]
        votes = [self.model.logits_of(features, tokens).logsumexp(1) for tokens in self._answers]
        return torch.stack(votes, 1) + self._offsets

    def _token(self, word: str) -> int:
        ids = self.model.tokens.encode([f" {word}"], special=False)[0]
        if len(ids) != 1:
            raise UsageError(f"The adviser's answer {word!r} is not one token of {self.model.name}.")
        return ids[0]

"""A user's function or scikit-learn model as the guide."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from retone.errors import GuideError
from retone.models.meter import METER
from retone.text.quotations import quoted

_BATCH = 256  # texts in one call
_ROUNDING = 0.01  # how far from 1 the sum of a row's probabilities may be
_SMALLEST = 1e-12  # a probability of 0 is raised to this, so that its logarithm is finite


@dataclass(eq=False)
class CalledGuide:
    """`call` takes a list of texts, or of (context, text) pairs, and gives a row of probabilities for each."""

    name: str
    labels: tuple[str, ...]
    call: Callable[[list[Any]], Any]
    multi_label: bool = False
    context: str | None = None

    def given(self, context: str) -> Self:
        return replace(self, context=context)

    def logits(self, texts: Sequence[str], *, exact: bool = False) -> Tensor:
        parts = [self._probabilities(texts[start : start + _BATCH]) for start in range(0, len(texts), _BATCH)]
        found = torch.cat([torch.zeros(0, len(self.labels), dtype=torch.float64), *parts])
        return found.logit(_SMALLEST) if self.multi_label else found.clamp(min=_SMALLEST).log()

    def word_logits(self, words: Sequence[str]) -> Tensor:
        return self.logits(words).float()

    def _probabilities(self, texts: Sequence[str]) -> Tensor:
        try:
            with METER.count(len(texts)):
                answer = self.call([*texts] if self.context is None else [(self.context, text) for text in texts])
        except Exception as error:
            raise GuideError(f"The guide {self.name} raised {type(error).__name__}: {error}") from error
        try:
            rows = np.asarray(answer.detach().cpu().double() if isinstance(answer, Tensor) else answer, np.float64)
        except (TypeError, ValueError) as error:
            raise GuideError(
                f"The guide {self.name} returned something other than equally long rows of numbers."
            ) from error
        if fault := self._fault(rows, texts):
            raise GuideError(f"The guide {self.name} returned {fault}.")
        return torch.tensor(rows)

    def _fault(self, rows: Any, texts: Sequence[str]) -> str | None:
        if rows.ndim != 2 or rows.shape[1] != len(self.labels):
            return (
                f"the shape {rows.shape}, where each text needs a row with a probability for {', '.join(self.labels)}"
            )
        if len(rows) != len(texts):
            return f"{len(rows)} rows for {len(texts)} texts"

        def first(wrong: Any) -> str:
            return quoted(texts[wrong.argmax()])

        if (wrong := np.isnan(rows).any(1)).any():
            return f"NaN for {first(wrong)}"
        if (wrong := (rows.min(1) < 0) | (rows.max(1) > 1 + _ROUNDING)).any():
            return f"numbers outside 0 to 1 for {first(wrong)}, where probabilities are needed"
        if not self.multi_label and (wrong := abs(rows.sum(1) - 1) > _ROUNDING).any():
            advice = "If several labels can hold at once, use --activation sigmoid"
            return f"probabilities for {first(wrong)} that do not add up to 1. {advice}"
        return None

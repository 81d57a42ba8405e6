"""A language model that only scores texts, as GPT-2 does for the word search and for perplexity."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from retone.models import int8
from retone.models.engines.transformers_model import TransformersEngine
from retone.models.language_model import LanguageModel, Line
from retone.models.runtime import Runtime

_LARGE_FEATURES = 16


class ScoringEngine(TransformersEngine):
    """It runs in int8 where that is allowed, which is too rough for writing but not for scoring, or else in float32."""

    def __init__(self, name: str, runtime: Runtime) -> None:
        super().__init__(name, Runtime(runtime.device))
        if runtime.device == "cpu" and runtime.may_quantise and int8.available():
            output = _OutputLayer(self.model)
            self.model = Runtime("cpu", "int8").fast_twin(self.model)
            self.model.set_output_embeddings(output)


class _OutputLayer(nn.Module):
    """A few of a model's final features are so large that int8 would round the rest away, so those stay in float32."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        layer, features = model.get_output_embeddings(), list[Tensor]()
        with layer.register_forward_pre_hook(lambda _, inputs: features.extend(inputs)):
            model(input_ids=torch.arange(5, 21)[None])  # the same features are large for any text
        self._large = features[0].abs().amax((0, 1)).topk(_LARGE_FEATURES).indices
        self._exact, self._rough = layer.weight[:, self._large].T, int8.Int8Linear(layer.weight, layer.bias)

    def forward(self, features: Tensor) -> Tensor:
        logits: Tensor = self._rough(features.index_fill(-1, self._large, 0))
        return logits.add_(features[..., self._large] @ self._exact)


def surprisals(model: LanguageModel, rows: Sequence[Sequence[int]]) -> list[list[float]]:
    """-log p of each token of each row, after the model's preamble. Tokens past its window are left out."""
    lines = [Line(tuple(row[: model.room]), 0) for row in rows]
    scores = iter(model.score([line for line in lines if line.row]))
    return [next(scores)[0] if line.row else [] for line in lines]

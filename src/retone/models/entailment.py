"""A natural-language-inference classifier, which reads two texts."""

from __future__ import annotations

from collections.abc import Sequence

import torch

from retone.errors import ModelError
from retone.models.batching import map_by_length, pad
from retone.models.loading import load_pretrained
from retone.models.meter import METER
from retone.models.runtime import Runtime
from retone.models.tokens import Tokens

_LABELS = ("entailment", "contradiction")


class EntailmentModel:
    def __init__(self, name: str, runtime: Runtime) -> None:
        model, tokenizer = load_pretrained("classifier", name)
        labels = {str(label).casefold(): index for index, label in model.config.id2label.items()}
        if not labels.keys() >= set(_LABELS):
            raise ModelError(f"{name} cannot be models.entailment: it lacks the labels {' and '.join(_LABELS)}.")
        self._columns, self._device = [labels[label] for label in _LABELS], runtime.device
        self._tokens, self._model = Tokens(tokenizer, model.config), runtime.fast_twin(model)

    def read(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[float, float]]:
        """For each premise and hypothesis, the probabilities of entailment and of contradiction."""
        rows = [self._tokens.encode_pair(*pair) for pair in pairs]

        def run(batch: list[int]) -> list[tuple[float, float]]:
            given = {key: pad([rows[row][key] for row in batch], 0, self._device)[0] for key in rows[0]}
            given["input_ids"] = pad([rows[row]["input_ids"] for row in batch], self._tokens.pad_id, self._device)[0]
            with METER.count(len(batch)), torch.inference_mode():
                chances = self._model(**given).logits.float().softmax(1)[:, self._columns]
            return [(entails, contradicts) for entails, contradicts in chances.tolist()]

        return map_by_length([len(row["input_ids"]) for row in rows], run, self._device)

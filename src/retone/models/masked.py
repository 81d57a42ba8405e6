"""A masked language model, with its output layer run at the masked position only."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from retone.errors import ModelError
from retone.models.batching import map_by_length, pad
from retone.models.last_layer import only_at
from retone.models.loading import load_pretrained
from retone.models.meter import METER
from retone.models.runtime import Runtime
from retone.models.tokens import Tokens

ROWS_OF_LOGITS = 64  # to ask for at a time: each is as long as the vocabulary


class MaskedLM:
    def __init__(self, name: str, runtime: Runtime) -> None:
        model, tokenizer = load_pretrained("masked", name)
        self.name, self.runtime = name, runtime
        self.tokens = Tokens(tokenizer, model.config)
        self.mask_id: int = tokenizer.mask_token_id
        self.embeddings: Tensor = model.get_input_embeddings().weight.data  # [vocabulary, width], on the CPU
        output = model.get_output_embeddings()
        if not isinstance(output, nn.Linear) or self.mask_id is None:
            raise ModelError(f"{name} cannot propose words: it has no mask token or no linear output layer.")
        self._weight: Tensor = output.weight.data
        self._bias: Tensor = torch.zeros(len(self._weight)) if output.bias is None else output.bias.data
        # With the output layer taken out, the model's "logits" are the features that the layer would read.
        model.set_submodule(next(path for path, layer in model.named_modules() if layer is output), nn.Identity())
        self._output = runtime.fast_twin(output)
        self._model = runtime.fast_twin(model)

    def around(self, contexts: Sequence[tuple[str, str]]) -> list[list[int]]:
        """Token ids for a mask between each pair of texts."""
        sides = self.tokens.encode([side for left, right in contexts for side in (left.rstrip(), right)], special=False)
        return [self.between(left, right) for left, right in zip(sides[::2], sides[1::2], strict=True)]

    def between(self, left: Sequence[int], right: Sequence[int]) -> list[int]:
        """A mask between these tokens, with the model's markers, cut to the window around the mask."""
        before, after = self.tokens.markers
        reach = (self.tokens.window - len(before) - len(after) - 1) // 2
        return [*before, *left[-reach:], self.mask_id, *right[:reach], *after]

    def features(self, rows: Sequence[Sequence[int]]) -> list[Tensor]:
        """For each row, the float32 vector [width] that the output layer reads at its first mask."""

        def run(batch: list[int]) -> Tensor:
            ids, mask = pad([rows[row] for row in batch], self.tokens.pad_id, self.runtime.device)
            where = (ids == self.mask_id).int().argmax(1)

            def keep_masked(_module: Any, _inputs: Any, output: Any) -> None:
                if not trimmed:
                    output.last_hidden_state = output.last_hidden_state[torch.arange(len(ids)), where, None]

            with (
                METER.count(len(batch)),
                torch.no_grad(),
                only_at(self._model, where) as trimmed,
                self._model.base_model.register_forward_hook(keep_masked),
            ):
                found: Tensor = self._model(input_ids=ids, attention_mask=mask).logits
                return found[:, 0].float().cpu()

        return map_by_length([len(row) for row in rows], run, self.runtime.device)

    def logits(self, features: Sequence[Tensor]) -> Tensor:
        """[rows, vocabulary]"""
        with METER.count(0), torch.no_grad():
            stacked = torch.stack(list(features)).to(self.runtime.device, self._output.weight.dtype)
            found: Tensor = self._output(stacked)
            return found.float().cpu()

    def logits_of(self, features: Tensor, tokens: Tensor) -> Tensor:
        """The logits of `tokens` [n] alone, from features [n, width] or [width]."""
        return (features * self._weight[tokens]).sum(-1) + self._bias[tokens]

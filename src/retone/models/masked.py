"""A masked language model, with its output layer run at the masked position only."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor, nn

from retone.errors import ModelError
from retone.models.agreement import PROBES, agrees
from retone.models.batching import map_by_length, pad
from retone.models.last_layer import only_at
from retone.models.loading import load_pretrained
from retone.models.meter import METER
from retone.models.runtime import Runtime
from retone.models.tokens import Tokens

_ROWS_OF_LOGITS = 64  # how many rows of logits to compute at a time, since each is as long as the vocabulary


class MaskedLM:
    def __init__(self, name: str, runtime: Runtime) -> None:
        model, tokenizer = load_pretrained("masked", name)
        self.name, self.runtime = name, runtime
        self.tokens = Tokens(tokenizer, model.config)
        self.mask_id: int = tokenizer.mask_token_id
        self.embeddings: Tensor = model.get_input_embeddings().weight.data  # [vocabulary, width], on the CPU
        output = model.get_output_embeddings()
        if self.mask_id is None:
            raise ModelError(f"{name} cannot propose words: it has no mask token.")
        self._model = model.to(runtime.device)
        self._output: Any = None  # the detached output layer; None if it stays in the model, so features are logits
        if isinstance(output, nn.Linear):
            self._try_without(output)
        self._model = runtime.fast_twin(model)

    @METER.paused()
    def _try_without(self, output: nn.Linear) -> None:
        """Detach the output layer, so that the model returns that layer's input. Undo this if the logits change."""
        rows = self.around([(text, ".") for text in PROBES])
        plain = self.logits(self.features(rows))
        path = next(path for path, layer in self._model.named_modules() if layer is output)
        self._model.set_submodule(path, nn.Identity())
        self._output = output
        if not agrees(lambda: self.logits(self.features(rows)), plain):
            self._model.set_submodule(path, output)
            self._output = None
            return
        self._weight: Tensor = output.weight.data.cpu()
        self._bias: Tensor = torch.zeros(len(self._weight)) if output.bias is None else output.bias.data.cpu()
        self._output = self.runtime.fast_twin(output)

    def around(self, contexts: Sequence[tuple[str, str]]) -> list[list[int]]:
        """Token ids for a mask between each pair of texts."""
        sides = self.tokens.encode([side for left, right in contexts for side in (left.rstrip(), right)], special=False)
        return [self.between(left, right) for left, right in zip(sides[::2], sides[1::2], strict=True)]

    def between(self, left: Sequence[int], right: Sequence[int]) -> list[int]:
        """A mask between these tokens, with the model's special tokens, trimmed around the mask to fit the window."""
        before, after = self.tokens.markers
        reach = (self.tokens.window - len(before) - len(after) - 1) // 2
        return [*before, *left[-reach:], self.mask_id, *right[:reach], *after]

    def features(self, rows: Sequence[Sequence[int]]) -> list[Tensor]:
        """For each row, the float32 vector [width] that the output layer reads at its first mask."""

        def run(batch: list[int]) -> Tensor:
            ids, mask = pad([rows[row] for row in batch], self.tokens.pad_id, self.runtime.device)
            where = (ids == self.mask_id).int().argmax(1)
            shortcut = nullcontext(False) if self._output is None else only_at(self._model, where)
            with METER.count(len(batch)), torch.no_grad(), shortcut as trimmed:
                found: Tensor = self._model(input_ids=ids, attention_mask=mask).logits
                return found[torch.arange(len(ids)), 0 if trimmed else where].float().cpu()

        if self._output is None:  # the plain path, which the fast one is checked against
            return [run([row])[0] for row in range(len(rows))]
        return map_by_length([len(row) for row in rows], run, self.runtime.device)

    def logits(self, features: Sequence[Tensor]) -> Tensor:
        """[rows, vocabulary], left on the model's device so that callers can reduce them before copying."""
        stacked = torch.stack(list(features)).to(self.runtime.device, non_blocking=True)
        if self._output is None:
            return stacked
        with torch.no_grad():
            found: Tensor = self._output(stacked.to(self._output.weight.dtype))
            return found.float()

    def reduced(self, features: Sequence[Tensor], reduce: Callable[[Tensor, slice], Sequence[Tensor]]) -> list[Tensor]:
        """Apply `reduce` to the logits one chunk of rows at a time, and concatenate its results on the CPU."""
        runs = (slice(start, start + _ROWS_OF_LOGITS) for start in range(0, len(features), _ROWS_OF_LOGITS))
        found = [reduce(self.logits(features[run]), run) for run in runs]
        return [torch.cat(parts).cpu() for parts in zip(*found, strict=True)]

    def logits_of(self, features: Tensor, tokens: Tensor) -> Tensor:
        """The logits of `tokens` [n] alone, from features [n, width] or [width]."""
        if self._output is None:
            return features.expand(len(tokens), -1)[torch.arange(len(tokens)), tokens]
        rows = self._weight.index_select(0, tokens)
        return (rows @ features if features.dim() == 1 else (rows * features).sum(1)) + self._bias[tokens]

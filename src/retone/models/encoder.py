"""A sentence encoder: the mean of a text's token vectors, at unit length."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from retone.models.batching import map_by_length, pad
from retone.models.loading import load_pretrained
from retone.models.meter import METER
from retone.models.runtime import Runtime
from retone.models.tokens import Tokens


class SentenceEncoder:
    def __init__(self, name: str, runtime: Runtime) -> None:
        model, tokenizer = load_pretrained("encoder", name)
        self.name, self.runtime = name, runtime
        self.tokens = Tokens(tokenizer, model.config)
        self._model = runtime.fast_twin(model)

    def embed(self, texts: Sequence[str]) -> Tensor:
        """[texts, width]. A text longer than the window is read in parts, which are summed."""
        window = self.tokens.window
        parts = [
            (text, ids[start : start + window] or [self.tokens.pad_id])
            for text, ids in enumerate(self.tokens.encode(texts))
            for start in range(0, max(len(ids), 1), window)
        ]

        def run(batch: list[int]) -> Tensor:
            ids, mask = pad([parts[part][1] for part in batch], self.tokens.pad_id, self.runtime.device)
            with METER.count(len(batch)), torch.no_grad():
                hidden: Tensor = self._model(input_ids=ids, attention_mask=mask).last_hidden_state
                return (hidden.float() * mask[..., None]).sum(1).cpu()

        sums = torch.stack(map_by_length([len(ids) for _, ids in parts], run, self.runtime.device))
        owners = torch.tensor([text for text, _ in parts])
        return torch.nn.functional.normalize(torch.zeros(len(texts), sums.shape[1]).index_add_(0, owners, sums))

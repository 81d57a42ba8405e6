"""Any sequence classifier: its logits, and their gradients at its input embeddings."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from retone.models.batching import map_by_length, pad
from retone.models.last_layer import only_at
from retone.models.loading import load_pretrained
from retone.models.meter import METER
from retone.models.runtime import Runtime
from retone.models.tokens import Tokens

Loss = Callable[[Tensor], Tensor]  # logits [..., labels] to losses [...]


class Classifier:
    def __init__(
        self, name: str, runtime: Runtime, revision: str | None = None, trust_remote_code: bool = False
    ) -> None:
        model, tokenizer = load_pretrained("classifier", name, revision=revision, trust_remote_code=trust_remote_code)
        self.name, self.runtime = name, runtime
        self.model = model.to(runtime.device)
        self.tokens = Tokens(tokenizer, model.config, literal=False)  # as the user's own call would read the text
        if getattr(model.config, "pad_token_id", None) is None:  # decoders find a text's end by the padding
            model.config.pad_token_id = self.tokens.pad_id = tokenizer.eos_token_id or self.tokens.pad_id
        self.labels = tuple(str(model.config.id2label[index]) for index in range(model.config.num_labels))
        self.multi_label: bool = model.config.problem_type == "multi_label_classification"
        self.embeddings: Tensor = model.get_input_embeddings().weight  # [vocabulary, width]
        self._word_logits: dict[str, list[float]] = {}

    @cached_property
    def _fast(self) -> Any:
        return self.runtime.fast_twin(self.model)

    def logits(self, texts: Sequence[str], *, exact: bool = False) -> Tensor:
        """[texts, labels]. `exact` runs in float32 whatever the precision. Text past the window is not read."""
        rows = [self._fit(ids) for ids in self.tokens.encode(texts)]
        model = self.model if exact else self._fast

        def run(batch: list[int]) -> list[list[float]]:
            ids, mask = pad([rows[row] for row in batch], self.tokens.pad_id, self.runtime.device)
            with METER.count(len(batch)), torch.inference_mode(), only_at(model, 0):
                return list(model(input_ids=ids, attention_mask=mask).logits.tolist())

        found = map_by_length([len(row) for row in rows], run, self.runtime.device)
        return torch.tensor(found).view(len(rows), len(self.labels))

    def word_logits(self, words: Sequence[str]) -> Tensor:
        """[words, labels]: what the classifier makes of each word alone. Each word is run once."""
        if len(self._word_logits) > 200_000:  # users' own words come through here too, without bound
            self._word_logits.clear()
        new = [word for word in dict.fromkeys(words) if word not in self._word_logits]
        if new:
            self._word_logits.update(zip(new, self.logits(new).tolist(), strict=True))
        return torch.tensor([self._word_logits[word] for word in words]).view(len(words), len(self.labels))

    def gradients(self, rows: Sequence[Sequence[int]], loss: Loss) -> list[tuple[float, Tensor]]:
        """Each row's loss, and its float32 gradient [tokens, width] at the row's input embeddings."""

        def run(batch: list[int]) -> list[tuple[float, Tensor]]:
            ids, mask = pad([self._fit(rows[row]) for row in batch], self.tokens.pad_id, self.runtime.device)
            leaves: list[Tensor] = []

            # A hook, not `inputs_embeds`: several architectures need the ids to place positions or find the end.
            def as_leaf(_module: Any, _inputs: Any, output: Tensor) -> Tensor:
                leaves.append(output.detach().requires_grad_())
                return leaves[-1].clone()

            table = self.embeddings
            layers = [module for module in self.model.modules() if getattr(module, "weight", None) is table]
            hooks = [layer.register_forward_hook(as_leaf) for layer in layers]
            try:
                with (
                    METER.count(2 * len(batch)),
                    torch.inference_mode(False),
                    torch.enable_grad(),
                    only_at(self.model, 0),
                ):
                    losses = loss(self.model(input_ids=ids.clone(), attention_mask=mask.clone()).logits)
                    gradient = torch.autograd.grad(losses.sum(), leaves[0])[0].cpu()
            finally:
                for hook in hooks:
                    hook.remove()
            return [(value, gradient[i, : len(rows[batch[i]])]) for i, value in enumerate(losses.tolist())]

        return map_by_length([len(row) for row in rows], run, self.runtime.device)

    def _fit(self, ids: Sequence[int]) -> Sequence[int]:
        if len(ids) <= self.tokens.window:
            return ids or [self.tokens.pad_id]
        ending = self.tokens.markers[1]
        return [*ids[: self.tokens.window - len(ending)], *ending]

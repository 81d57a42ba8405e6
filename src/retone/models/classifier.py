"""Any sequence classifier: its logits, and their gradients at its input embeddings."""

from __future__ import annotations

import copy
import logging
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import cached_property
from typing import Any, Self

import torch
from torch import Tensor

from retone.models.agreement import PROBES, agrees
from retone.models.batching import map_by_length, pad
from retone.models.last_layer import only_at
from retone.models.loading import load_pretrained
from retone.models.meter import METER
from retone.models.runtime import Runtime
from retone.models.tokens import Tokens
from retone.pauses import pause

Loss = Callable[[Tensor], Tensor]  # logits [..., labels] to losses [...]


class Classifier:
    def __init__(
        self,
        name: str,
        runtime: Runtime,
        revision: str | None = None,
        trust_remote_code: bool = False,
        loaded: tuple[Any, Any] | None = None,
    ) -> None:
        """`loaded` is an already loaded (model, tokenizer). This object takes ownership and may modify them."""
        hub: dict[str, Any] = {"revision": revision, "trust_remote_code": trust_remote_code}
        model, tokenizer = loaded or load_pretrained("classifier", name, **hub)
        self.name, self.runtime = name, runtime
        self.model = model.to(runtime.device)
        # Parse special tokens as the user's own tokenizer call would.
        self.tokens = Tokens(tokenizer, model.config, literal=False)
        self.labels = tuple(str(model.config.id2label[index]) for index in range(model.config.num_labels))
        self.multi_label: bool = model.config.problem_type == "multi_label_classification"
        self.embeddings: Tensor = model.get_input_embeddings().weight  # [vocabulary, width]
        self._word_logits: dict[str, list[float]] = {}
        self._probes = [self._fit(ids) for ids in self.tokens.encode(PROBES)]
        self._batches = False  # whether its logits are unchanged by padding and by the `only_at` shortcut
        with METER.paused():
            self._plain = self._read(self.model, self._probes)
        self._try_batches(tokenizer.eos_token_id)

    def given(self, context: str) -> Self:
        """The same model, reading each text as the second of a pair."""
        paired = copy.copy(self)
        paired.tokens, paired._word_logits, paired._fast = self.tokens.after(context), {}, self._fast
        return paired

    def _try_batches(self, end_id: int | None) -> None:
        config = self.model.config
        stated = getattr(config, "pad_token_id", None)
        if stated is None:  # decoder models use the padding token to find where a text ends
            config.pad_token_id = self.tokens.pad_id = end_id or self.tokens.pad_id
        self._batches = True
        if not agrees(lambda: self._read(self.model, self._probes), self._plain):
            config.pad_token_id, self._batches = stated, False
            logging.getLogger("retone").info("%s reads a padded text differently, so it gets one at a time.", self.name)

    @cached_property
    @torch.inference_mode(False)  # gradients pass through its weights
    def _fast(self) -> Any:
        twin = self.runtime.fast_twin(self.model)
        return twin if agrees(lambda: self._read(twin, self._probes), self._plain, roughly=True) else self.model

    def logits(self, texts: Sequence[str], *, exact: bool = False) -> Tensor:
        """[texts, labels]. `exact` runs in float32 whatever the precision. Text past the window is not read."""
        rows = [self._fit(ids) for ids in self.tokens.encode(texts)]
        return self._read(self.model if exact else self._fast, rows, before_batch=pause)

    def _read(
        self, model: Any, rows: Sequence[Sequence[int]], before_batch: Callable[[], None] = lambda: None
    ) -> Tensor:
        def run(batch: list[int]) -> list[list[float]]:
            before_batch()
            with METER.count(len(batch)), torch.inference_mode(), self._cut_short(model):
                return list(model(**self._inputs([rows[row] for row in batch])).logits.tolist())

        return torch.tensor(self._map(rows, run)).view(len(rows), len(self.labels))

    def _map(self, rows: Sequence[Sequence[int]], run: Callable[[list[int]], list[Any]]) -> list[Any]:
        if self._batches:
            return map_by_length([len(row) for row in rows], run, self.runtime.device)
        return [answer for row in range(len(rows)) for answer in run([row])]

    def _cut_short(self, model: Any) -> AbstractContextManager[Any]:
        return only_at(model, 0) if self._batches else nullcontext()

    def _inputs(self, rows: Sequence[Sequence[int]]) -> dict[str, Tensor]:
        ids, mask = pad(rows, self.tokens.pad_id, self.runtime.device)
        inputs = {"input_ids": ids, "attention_mask": mask}
        if self.tokens.segments(0) is not None:
            types = [(self.tokens.segments(len(row)) or [])[: len(row)] for row in rows]
            inputs["token_type_ids"] = pad(types, 0, self.runtime.device)[0]
        return inputs

    def word_logits(self, words: Sequence[str]) -> Tensor:
        """[words, labels]: the classifier's logits for each word on its own. Results are cached."""
        if len(self._word_logits) > 200_000:  # cap the cache, since users' texts can add any number of words
            self._word_logits.clear()
        new = [word for word in dict.fromkeys(words) if word not in self._word_logits]
        if new:
            self._word_logits.update(zip(new, self.logits(new).tolist(), strict=True))
        return torch.tensor([self._word_logits[word] for word in words]).view(len(words), len(self.labels))

    def gradients(self, rows: Sequence[Sequence[int]], loss: Loss) -> list[tuple[float, Tensor]]:
        """Each row's loss, and its gradient [tokens, width] at the row's input embeddings, at the run's precision."""
        model, table = self._fast, self._fast.get_input_embeddings().weight
        embedding_layers = [layer for layer in model.modules() if getattr(layer, "weight", None) is table]

        def run(batch: list[int]) -> list[tuple[float, Tensor]]:
            leaves: list[Tensor] = []

            # A hook, not `inputs_embeds`: several architectures need the ids to place positions or find the end.
            def as_leaf(_module: Any, _inputs: Any, output: Tensor) -> Tensor:
                leaves.append(output.detach().requires_grad_())
                return leaves[-1].clone()

            with ExitStack() as hooks, METER.count(2 * len(batch)), torch.inference_mode(False), torch.enable_grad():
                hooks.enter_context(self._cut_short(model))
                for layer in embedding_layers:
                    hooks.enter_context(layer.register_forward_hook(as_leaf))
                losses = loss(model(**self._inputs([self._fit(rows[row]) for row in batch])).logits.float())
                gradient = torch.autograd.grad(losses.sum(), leaves[0])[0].float().cpu()
            gradient = gradient.reshape(len(batch), -1, gradient.shape[-1])  # XLNet's shape is [tokens, batch, width]
            return [(value, gradient[i, : len(rows[batch[i]])]) for i, value in enumerate(losses.tolist())]

        return self._map(rows, run)

    def _fit(self, ids: Sequence[int]) -> Sequence[int]:
        if len(ids) <= self.tokens.window:
            return ids or [self.tokens.pad_id]
        ending = self.tokens.markers[1]
        return [*ids[: self.tokens.window - len(ending)], *ending]

"""Any causal language model, through its own `forward`."""

from __future__ import annotations

import inspect
import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear

from retone.errors import lacks_memory
from retone.models.adapter import Adapter
from retone.models.batching import pad
from retone.models.engines.conversion import convertible
from retone.models.engines.cuda_graphs import GraphedPass
from retone.models.engines.protocol import MOST_NODES, Pass, Sizes
from retone.models.loading import load_pretrained
from retone.models.runtime import Runtime
from retone.models.tokens import Tokens

_GPU_BYTES_A_NODE = 4 << 20  # room for two attention caches of a 7B model, and their log-probabilities
_MOST_GPU_NODES = 8192  # past this, attention costs more than fewer passes save


class TransformersEngine:
    """It runs in bfloat16 or float32. Plain int8 spoils a language model's writing."""

    def __init__(self, name: str, runtime: Runtime) -> None:
        dtype = torch.bfloat16 if runtime.precision == "bf16" else torch.float32
        model, tokenizer = load_pretrained("causal", name, dtype=dtype)
        self.name, self.model = name, model.to(runtime.device)
        self.tokens = Tokens(tokenizer, model.config)
        self._kind = _TreePass if self._reads_trees() else _PathPass
        self.device, self.sizes = runtime.device, Sizes()
        if self._kind is _PathPass:
            logging.getLogger("retone").info("%s cannot share work between texts, so it will be slow.", name)
        if runtime.device == "cuda" and self._kind is _TreePass:  # a small pass costs nearly as much as a large
            tree = min(max(torch.cuda.mem_get_info()[0] // _GPU_BYTES_A_NODE, MOST_NODES), _MOST_GPU_NODES)
            self.sizes = Sizes(
                tree, recent=2 * tree, group=tree * 2 // 3, roomy=tree // 4, a_pass=tree // 8, free=tree // 64
            )

    def open(self, adapter: Adapter | None) -> Pass:
        if self.device == "cuda" and convertible(self.model.config):  # other families may wait for the host in a pass
            return GraphedPass(_TreePass(self.model, adapter).forward, self.model, self.sizes)
        return self._kind(self.model, adapter)

    def _reads_trees(self) -> bool:
        """Whether the model takes its positions and mask wholly from the caller, judged on a tree of two branches."""
        if getattr(self.model.config, "sliding_window", None):  # its cache drops the oldest nodes, whatever their depth
            return False
        tokens, positions = torch.arange(5, 11), torch.tensor([0, 1, 2, 3, 1, 2])
        visible = torch.ones(6, 6, dtype=torch.bool).tril()
        visible[4:, 1:4] = False
        tree, every = _TreePass(self.model, None), torch.arange(6)
        try:
            tree(tokens[:5].flip(0), positions[:5], visible[:5, :5], every[:1])
            first = tree(tokens[:3], positions[:3], visible[:3, :3], every[:3])
            tree(tokens[:1], positions[3:4], visible[3:4, :4], every[:1])
            found = torch.cat([first, tree(tokens[3:], positions[3:], visible[3:], every[:3])])
        except Exception as error:  # each architecture refuses in its own way
            if lacks_memory(error):
                raise
            return False
        plain = _PathPass(self.model, None)(tokens, positions, visible, every)
        return bool((found - plain).std() <= max(8 * torch.finfo(self.model.dtype).eps, 1e-4) * plain.std())


def cache_name(model: Any) -> str:
    """The argument that takes a model's attention cache, which transformers renamed within version 5."""
    return "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"


class _Pass:
    def __init__(self, model: Any, adapter: Adapter | None) -> None:
        self._model = model
        self._factors = {
            model.get_submodule(name): [factor.to(model.device, model.dtype) for factor in pair]
            for name, pair in (adapter.factors if adapter else {}).items()
        }

    @contextmanager
    def _adapted(self) -> Iterator[None]:
        with ExitStack() as hooks, torch.no_grad():
            for layer, (down, up) in self._factors.items():
                hooks.enter_context(layer.register_forward_hook(partial(_add_low_rank, down, up)))
            yield


def _add_low_rank(down: Tensor, up: Tensor, _layer: Any, inputs: tuple[Tensor], output: Tensor) -> Tensor:
    return output + linear(linear(inputs[0], down), up)


class _TreePass(_Pass):
    _cache: Any = None

    def __call__(self, tokens: Tensor, positions: Tensor, visible: Tensor, wanted: Tensor) -> Tensor:
        kept = visible.shape[1] - len(tokens)
        if kept and (surplus := self._cache.get_seq_length() - kept):
            self._cache.crop(-surplus)
        output = self.forward(tokens, positions, visible, self._cache if kept else None)
        self._cache = output[cache_name(self._model)]
        logits: Tensor = output.logits[0, wanted].float()
        return logits

    def forward(self, tokens: Tensor, positions: Tensor, visible: Tensor, cache: Any) -> Any:
        model = self._model
        with self._adapted():
            return model(
                input_ids=tokens[None].to(model.device),
                position_ids=positions[None].to(model.device),
                attention_mask=(~visible.to(model.device))[None, None].to(model.dtype) * torch.finfo(model.dtype).min,
                use_cache=True,
                **{cache_name(model): cache},
            )


class _PathPass(_Pass):
    """With no cache: each branch is read again from its root. Slow, and right for every architecture."""

    _seen = torch.zeros(0, dtype=torch.long)

    def __call__(self, tokens: Tensor, positions: Tensor, visible: Tensor, wanted: Tensor) -> Tensor:
        kept, visible = visible.shape[1] - len(tokens), visible.cpu()
        self._seen = torch.cat([self._seen[:kept], tokens.cpu()])
        found: dict[int, Tensor] = {}
        for node in reversed(wanted.tolist()):
            if node not in found:
                path = visible[node].nonzero()[:, 0]
                ids, mask = pad([self._seen[path].tolist()], 0, self._model.device)
                with self._adapted():
                    logits = self._model(input_ids=ids, attention_mask=mask).logits[0]
                found.update(
                    zip((path[path >= kept] - kept).tolist(), logits[-int((path >= kept).sum()) :].float(), strict=True)
                )
        return torch.stack([found[node] for node in wanted.tolist()])

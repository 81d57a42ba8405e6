"""A Llama model in rotated int8, on ONNX Runtime."""

from __future__ import annotations

import math
import mmap
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from retone.models.adapter import Adapter
from retone.models.engines.conversion import EMBEDDINGS_FILE, GRAPH_FILE
from retone.models.engines.protocol import MOST_NODES, PRODUCTS, Pass, Sizes
from retone.models.engines.sessions import session
from retone.models.loading import load_tokenizer
from retone.models.tokens import SavedTokens, Tokens

_CACHES = ("keys.", "values.")  # how the names of those inputs begin
_HIDDEN = -1e9  # added to the attention score of a token in another branch
# A tree holds a batch's reading and a group of drafts. A larger group shares the cost of reading the weights, but each
# of its tokens attends to them all. That pays less for a narrow model, which should also stay small in memory.
_WIDE = 2048  # features
_LARGE = Sizes(tree=4608, group=1200, roomy=4608)
_SMALL = Sizes(tree=3584, recent=256, group=700, roomy=3584, a_pass=128, free=12)
_NODES_A_COPY = 128  # bounds the memory that filling the cache takes
_SPARE_NODES = 192  # the nodes that attention may cover in vain before its cache is filled afresh


class OnnxEngine:
    device = "cpu"

    def __init__(self, name: str, folder: Path) -> None:
        """`folder` holds the model as it was converted."""
        self.name, self.session = name, session(folder / GRAPH_FILE)
        self.tokens: Tokens = SavedTokens(folder, lambda: load_tokenizer(name))
        self.embeddings = np.load(folder / EMBEDDINGS_FILE, mmap_mode="r")
        caches = [spec.shape for spec in self.session.get_inputs() if spec.name.startswith(_CACHES)]
        self.cache_shape = (len(caches), caches[0][1], caches[0][3])  # two for each layer, heads, a head's size
        self.sizes = _LARGE if self.embeddings.shape[1] >= _WIDE else _SMALL

    def open(self, adapter: Adapter | None) -> Pass:
        return _OnnxPass(self, adapter)


class _OnnxPass:
    """Every node's keys and values are kept in a store. Attention's own cache holds only the nodes that are in use.

    Attention costs as much for a node that is masked as for one that is seen, so this keeps a large tree cheap.
    """

    def __init__(self, engine: OnnxEngine, adapter: Adapter | None) -> None:
        self._engine, self._binding = engine, engine.session.io_binding()
        self._arrays: list[Any] = []  # the binding holds only their addresses
        caches, heads, size = engine.cache_shape
        self._cache = _untouched((caches, heads, MOST_NODES, size), torch.float32)
        self._store = _untouched((engine.sizes.tree, caches, heads, size), torch.float16)
        self._cached = torch.zeros(0, dtype=torch.long)  # the node at each place in the cache
        layers = iter(self._cache.numpy())
        for spec in engine.session.get_inputs():
            if spec.name.startswith(_CACHES):  # attention writes to its cache in place
                cache = self._bind(spec.name, next(layers)[None])
                self._binding.bind_output(f"new.{spec.name}", "cpu", 0, np.float32, cache.shape, cache.ctypes.data)
            elif spec.name.startswith(("down.", "up.")):
                self._bind(spec.name, _factor(adapter, *spec.name.split("."), width=spec.shape[1]))

    def __call__(self, tokens: Tensor, positions: Tensor, visible: Tensor, wanted: Tensor) -> Tensor:
        new, total = visible.shape
        kept, half = total - new, new // 2
        needed = visible[:, :kept].any(0).nonzero()[:, 0]
        if len(needed) + new > MOST_NODES:
            first = self(tokens[:half], positions[:half], visible[:half, : kept + half], torch.arange(half))
            second = self(tokens[half:], positions[half:], visible[half:], torch.arange(new - half))
            return torch.cat([first, second])[wanted]
        self._fill_cache(needed, kept, room=MOST_NODES - new)
        columns = torch.cat([self._cached, torch.arange(kept, total)])
        logits = self._run(tokens, positions, visible[:, columns], wanted)
        self._store[kept:total] = self._cache[:, :, len(self._cached) : len(columns)].permute(2, 0, 1, 3)
        self._cached = columns
        return logits

    def _fill_cache(self, needed: Tensor, kept: int, room: int) -> None:
        """Add the needed nodes that it lacks. It is emptied first if it holds a dropped node, or many idle ones."""
        missing = needed[~torch.isin(needed, self._cached)]
        if (self._cached >= kept).any() or len(self._cached) + len(missing) > min(len(needed) + _SPARE_NODES, room):
            self._cached, missing = needed[:0], needed
        places = self._cache[:, :, len(self._cached) : len(self._cached) + len(missing)]
        for part, nodes in zip(places.split(_NODES_A_COPY, 2), missing.split(_NODES_A_COPY), strict=True):
            part.copy_(self._store[nodes].permute(1, 2, 0, 3))
        self._cached = torch.cat([self._cached, missing])

    def _run(self, tokens: Tensor, positions: Tensor, visible: Tensor, wanted: Tensor) -> Tensor:
        inputs = {
            "embeddings": self._engine.embeddings[tokens.numpy()].astype(np.float32),
            "positions": positions.numpy()[None],
            "bias": np.where(visible.numpy(), np.float32(0), np.float32(_HIDDEN))[None, None],
            "wanted": wanted.numpy(),
            "last": np.array([visible.shape[1] - 1], np.int32),
            "total": np.array([visible.shape[1]], np.int32),
        }
        for name, values in inputs.items():
            self._binding.bind_cpu_input(name, values)
        logits = torch.empty(len(wanted), len(self._engine.embeddings))
        self._binding.bind_output("logits", "cpu", 0, np.float32, logits.shape, logits.data_ptr())
        self._engine.session.run_with_iobinding(self._binding)
        return logits

    def _bind(self, name: str, values: Any) -> Any:
        self._arrays.append(values)
        self._binding.bind_cpu_input(name, values)
        return values


def _untouched(shape: tuple[int, ...], dtype: torch.dtype) -> Tensor:
    """Zeros that take memory only where they are written. torch.zeros would take all of it at once."""
    pages = mmap.mmap(-1, dtype.itemsize * math.prod(shape), access=mmap.ACCESS_COPY)
    return torch.frombuffer(pages, dtype=dtype).view(shape)


def _factor(adapter: Adapter | None, side: str, product: str, layer: str, *, width: int) -> Any:
    """[rank, width]: one of the two matrices that adapt a product. Its rank is 0 where there is nothing to add."""
    names = [f"model.layers.{layer}.{part}" for part in PRODUCTS[product]]
    if adapter is None or names[0] not in adapter.factors:
        return np.zeros((0, width), np.float32)
    downs, ups = zip(*(adapter.factors[name] for name in names), strict=True)
    return (torch.cat(downs) if side == "down" else torch.block_diag(*ups).T).contiguous().numpy()

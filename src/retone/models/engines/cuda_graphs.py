"""A model's passes as CUDA graphs: launched from Python, its two thousand kernels leave a GPU mostly idle."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from retone.models.engines.protocol import Sizes

_FEWEST_ROWS, _COLUMNS = 64, 2048  # a graph has one shape, so a pass is padded: to a power of two, and a multiple


class _FixedCache:
    """An attention cache that stays where it is. New nodes go to `slots`, and the first `seen` are attended to."""

    slots: Tensor
    seen: int

    def __init__(self, size: int) -> None:
        self._size = size
        self._layers: dict[int, list[Tensor]] = {}

    def update(self, keys: Tensor, values: Tensor, layer: int, *_: Any, **__: Any) -> list[Tensor]:
        if layer not in self._layers:
            self._layers[layer] = [new.new_zeros(1, new.shape[1], self._size, new.shape[3]) for new in (keys, values)]
        pairs = zip(self._layers[layer], (keys, values), strict=True)
        return [kept.index_copy_(2, self.slots, new)[:, :, : self.seen] for kept, new in pairs]


class GraphedPass:
    """`forward` is the model's, for a pass's arguments and a cache. Each shape is recorded at its first use."""

    def __init__(self, forward: Callable[[Tensor, Tensor, Tensor, Any], Any], model: Any, sizes: Sizes) -> None:
        rows, columns = _padded(sizes.a_pass, sizes.tree)
        self._forward, self._cache = forward, _FixedCache(columns + rows)  # the padding is written past the last node
        self._inputs = torch.zeros(3, rows, dtype=torch.long, device=model.device)  # tokens, positions, slots
        self._visible = torch.zeros(rows, columns, dtype=torch.bool, device=model.device)
        self._logits = torch.empty(rows, model.config.vocab_size, dtype=model.dtype, device=model.device)
        self._graphs: dict[tuple[int, int], torch.cuda.CUDAGraph] = {}
        self._stream, self._pool = torch.cuda.Stream(), torch.cuda.graph_pool_handle()

    def __call__(self, tokens: Tensor, positions: Tensor, visible: Tensor, wanted: Tensor) -> Tensor:
        self._replay(tokens, positions, visible)
        return self._logits[wanted].float()

    @torch.inference_mode()  # whatever the caller's mode, since the buffers outlast it
    def _replay(self, tokens: Tensor, positions: Tensor, visible: Tensor) -> None:
        new, total = visible.shape
        rows, columns = shape = _padded(new, total)
        self._inputs[0, :new], self._inputs[1, :new] = tokens, positions
        torch.arange(total - new, total - new + rows, out=self._inputs[2, :rows])
        self._visible[:rows, :columns] = False
        self._visible[:new, :total], self._visible[new:rows, 0] = visible, True
        if shape not in self._graphs:
            self._graphs[shape] = self._record(rows, columns)
        self._graphs[shape].replay()

    def _record(self, rows: int, columns: int) -> torch.cuda.CUDAGraph:
        tokens, positions, self._cache.slots = self._inputs[:, :rows]
        self._cache.seen, graph = columns, torch.cuda.CUDAGraph()

        def run() -> None:
            output = self._forward(tokens, positions, self._visible[:rows, :columns], self._cache)
            self._logits[:rows] = output.logits[0]

        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            run()  # the cache and the kernels set themselves up, which a graph may not hold
        with torch.cuda.graph(graph, self._pool, self._stream, capture_error_mode="thread_local"):
            run()
        return graph


def _padded(new: int, total: int) -> tuple[int, int]:
    return max(1 << (new - 1).bit_length(), _FEWEST_ROWS), -(-total // _COLUMNS) * _COLUMNS

"""Running many sequences through a model in batches of near-equal length."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from retone.errors import lacks_memory

T = TypeVar("T")

CPU_BATCH_TOKENS = (
    384  # with more, the allocator returns memory between layers, and page faults take a third of the time
)
_CPU_CALL_TOKENS = 48  # an extra model call costs about as much as this many padding tokens
_GPU_BYTES_PER_TOKEN = 1 << 20  # room for a backward pass through a base-sized model


def batch_tokens(device: str) -> int:
    if device == "cuda":
        return min(max(torch.cuda.mem_get_info()[0] // _GPU_BYTES_PER_TOKEN, 512), 65536)
    return 4096 if device == "mps" else CPU_BATCH_TOKENS


def map_by_length(lengths: Sequence[int], run: Callable[[list[int]], Sequence[T] | Tensor], device: str) -> list[T]:
    """Call `run` on batches of row numbers, and return its answers in row order.

    When the device runs out of memory the batch is halved, and the work goes on.
    """
    order = sorted(range(len(lengths)), key=lambda row: -lengths[row])
    budget = batch_tokens(device)
    answers: dict[int, T] = {}
    while len(answers) < len(order):
        longest = max(lengths[order[len(answers)]], 1)
        batch = order[len(answers) : len(answers) + max(budget // longest, 1)]
        if device == "cpu":  # on a CPU, padding tokens cost as much as real ones
            padding = accumulate(longest - lengths[row] for row in batch)
            batch = [row for row, total in zip(batch, padding, strict=True) if total <= _CPU_CALL_TOKENS]
        try:
            answers.update(zip(batch, run(batch), strict=True))
        except RuntimeError as error:
            if len(batch) == 1 or not (isinstance(error, torch.OutOfMemoryError) or lacks_memory(error)):
                raise
            budget = len(batch) // 2 * longest
    return [answers[row] for row in range(len(order))]


def sent(values: Sequence[int] | np.ndarray, device: str | torch.device) -> Tensor:
    """Copy integers to the device without waiting for the work that is queued there."""
    return torch.from_numpy(np.asarray(values, np.int64)).to(device, non_blocking=True)


def pad(rows: Sequence[Sequence[int]], pad_id: int, device: str) -> tuple[Tensor, Tensor]:
    """Token ids padded on the right, and their attention mask: both [rows, longest]."""
    longest = max(map(len, rows))
    ids = torch.tensor([[*row, *[pad_id] * (longest - len(row))] for row in rows])
    mask = torch.arange(longest) < torch.tensor([len(row) for row in rows])[:, None]
    return ids.to(device, non_blocking=True), mask.long().to(device, non_blocking=True)

"""Remembering a batched function's answers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Memo(Generic[K, V]):
    """Calls `compute` once a batch, on the keys not seen before."""

    def __init__(self, compute: Callable[[list[K]], Sequence[V]]) -> None:
        self._compute = compute
        self._known: dict[K, V] = {}

    def __call__(self, keys: Sequence[K]) -> list[V]:
        new = [key for key in dict.fromkeys(keys) if key not in self._known]
        if new:
            self._known.update(zip(new, self._compute(new), strict=True))
        return [self._known[key] for key in keys]

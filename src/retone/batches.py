"""Cutting a stream of requests into the batches that advance together."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

_CHARACTERS_A_ROW = 128


def in_batches(requests: Iterable[T], size: int) -> Iterator[list[T]]:
    """Up to `size` short texts, or fewer long ones, so that the editor can keep its reading of the whole batch."""
    batch, room = [], size * _CHARACTERS_A_ROW
    for request in requests:
        batch.append(request)
        room -= len(str(getattr(request, "text", "")))
        if len(batch) == size or room <= 0:
            yield batch
            batch, room = [], size * _CHARACTERS_A_ROW
    if batch:
        yield batch

"""Comparing a fast path with the plain model when a model loads, so that it is used only if it is right."""

from __future__ import annotations

from collections.abc import Callable

from torch import Tensor

from retone.errors import lacks_memory
from retone.models.meter import METER

# Of unequal length, so that some are padded; and two begin alike, so that a tree branches.
PROBES = ("The room was not very clean.", "The room was good and we paid by card.", "Never.")


@METER.paused()
def agrees(fast: Callable[[], Tensor], plain: Tensor, *, roughly: bool = False) -> bool:
    """Whether `fast` runs and gives these logits: to float32's rounding, or `roughly`, as a lower precision can."""
    try:
        gap = float((fast() - plain).abs().max())
    except Exception as error:  # each architecture refuses in its own way
        if lacks_memory(error):
            raise
        return False
    return gap <= (0.25 if roughly else 2e-4) * max(float(plain.abs().max()), 2.0)

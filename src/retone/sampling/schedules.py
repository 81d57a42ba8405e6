"""Step sizes over time."""

from __future__ import annotations

import math
from collections.abc import Callable

Schedule = Callable[[int], float]


def constant(step_size: float) -> Schedule:
    return lambda step: step_size


def cyclical(largest: float, smallest: float, cycle: int) -> Schedule:
    """Eq. 10, with the cosine scaled so that it runs from `largest` down to `smallest` in each cycle."""
    return lambda step: max(largest / 2 * (math.cos(math.pi * (step % cycle) / cycle) + 1), smallest)

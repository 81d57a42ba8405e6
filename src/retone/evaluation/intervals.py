"""95% intervals by resampling sources. Several samples of one source are drawn together.

Each is the percentile interval of 1,000 seeded resamples. Resampling with replacement would add repeats to distinct-n,
so its interval is the spread of random halves. A share of exactly 0 or 1 has no spread, so its interval is too narrow.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

RESAMPLES = 1000
SEED = 0


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def format(self, digits: int = 2) -> str:
        between = " to " if self.low < 0 else "–"
        return f"{self.value:.{digits}f} ({self.low:.{digits}f}{between}{self.high:.{digits}f})"


def bootstrap(
    statistics: ArrayLike, figure: Callable[[NDArray[np.float64]], float], groups: Sequence[int] | None = None
) -> Estimate:
    """A figure that is a function of the column sums of `statistics` [rows, k], with its percentile interval."""
    rows = np.asarray(statistics, dtype=np.float64)
    sources, owners = np.unique(range(len(rows)) if groups is None else groups, return_inverse=True)
    table = np.zeros((len(sources), rows.shape[1]))
    np.add.at(table, owners, rows)
    rng, count = np.random.default_rng(SEED), len(table)
    draws = [figure(np.bincount(rng.integers(count, size=count), minlength=count) @ table) for _ in range(RESAMPLES)]
    value = figure(table.sum(0))
    defined = [draw for draw in draws if not np.isnan(draw)] or [value]
    low, high = np.percentile(defined, [2.5, 97.5])
    return Estimate(float(value), float(low), float(high))


def mean(values: ArrayLike, groups: Sequence[int] | None = None) -> Estimate:
    """The mean of the values that are not NaN. For a paired interval, pass the differences."""
    column = np.asarray(values, dtype=np.float64)
    return bootstrap(np.column_stack([np.nan_to_num(column), ~np.isnan(column)]), ratio, groups)


def ratio(sums: NDArray[np.float64]) -> float:
    return float(sums[0] / sums[1]) if sums[1] else float("nan")


def grams(text: str, n: int) -> list[tuple[str, ...]]:
    return [*zip(*(text.split()[start:] for start in range(n)), strict=False)]


def distinct(texts: Sequence[str], n: int, groups: Sequence[int] | None = None) -> Estimate:
    """The share of all the texts' n-grams that are different.

    Drawing with replacement would count its own repeats, so the interval is the spread of random halves, moved onto
    the figure. For a mean, that has the same width as the bootstrap's.
    """
    numbers: dict[tuple[str, ...], int] = {}
    found = [(row, numbers.setdefault(gram, len(numbers))) for row, text in enumerate(texts) for gram in grams(text, n)]
    if not found:
        return Estimate(float("nan"), float("nan"), float("nan"))
    rows, ids = np.array(found).T
    sources, owners = np.unique(rows if groups is None else np.asarray(groups)[rows], return_inverse=True)
    rng = np.random.default_rng(SEED)
    halves = (ids[(rng.permutation(len(sources)) < len(sources) / 2)[owners]] for _ in range(RESAMPLES))
    shares = np.array([np.count_nonzero(np.bincount(half)) / len(half) for half in halves])
    value = len(numbers) / len(ids)
    low, high = np.clip(value + np.percentile(shares - np.median(shares), [2.5, 97.5]), 0, 1)
    return Estimate(value, float(low), float(high))

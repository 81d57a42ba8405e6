"""A penalty for tokens that repeat earlier samples of the same prompt."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import torch
from torch import Tensor

from retone.sampling.protocols import Units
from retone.text.language import Language
from retone.text.vocabulary import EMPTY

_GRAMMATICAL = 0.25  # function words get only this fraction of the penalty, since some have to be repeated


class Repetition:
    """log(1 + uses of a token in earlier samples) + log(1 + uses of it there after the same preceding token)."""

    def __init__(self, spellings: Sequence[str], language: Language) -> None:
        self._spellings, self._language = spellings, language
        self._tables = lru_cache(256)(self._count)

    def __call__(self, earlier: tuple[Units, ...], done: Units, units: Tensor) -> Tensor:
        """The penalty [units] for each candidate as the next token after `done`."""
        alone, after = self._tables(earlier)
        followers = after[done[-1] if done else EMPTY]
        return torch.tensor([alone.get(unit, 0.0) + math.log1p(followers[unit]) for unit in units.tolist()])

    def _count(self, earlier: tuple[Units, ...]) -> tuple[dict[int, float], dict[int, Counter[int]]]:
        after: dict[int, Counter[int]] = defaultdict(Counter)
        for row in earlier:
            for first, second in pairwise((EMPTY, *row)):
                after[first][second] += 1
        counts = Counter(unit for row in earlier for unit in row if unit != EMPTY)
        return {unit: math.log1p(count) * self._share(unit) for unit, count in counts.items()}, after

    def _share(self, unit: int) -> float:
        word = self._spellings[unit].strip().lower()
        return 0.0 if not word.isalpha() else _GRAMMATICAL if self._language.is_grammatical(word) else 1.0

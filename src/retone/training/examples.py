"""Labelled texts: checking them, holding some out, and choosing those that a token budget pays for."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from retone.errors import UsageError

MIN_ROWS_PER_LABEL = 10
HELD_OUT_SHARE = 0.1
HELD_OUT_MOST = 1500  # in all; enough for accuracy to within about one point


@dataclass(frozen=True)
class Examples:
    """Texts, each with the index of its label in `names`."""

    texts: Sequence[str]
    labels: Sequence[int]
    names: Sequence[str]

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Sequence[int]) -> Examples:
        return Examples([self.texts[row] for row in rows], [self.labels[row] for row in rows], self.names)

    def rows_by_label(self) -> list[list[int]]:
        groups: list[list[int]] = [[] for _ in self.names]
        for row, label in enumerate(self.labels):
            groups[label].append(row)
        return groups


def collect(pairs: Iterable[tuple[str, str]]) -> Examples:
    """Drop blank texts, and repeated ones, which would leak from the training part into the held-out part.

    Labels that differ only in letter case are one label, since `--to` cannot tell them apart.
    """
    spellings: dict[str, str] = {}
    stripped = ((text.strip(), label.strip()) for text, label in pairs)
    usable = dict.fromkeys(
        (text, spellings.setdefault(label.casefold(), label)) for text, label in stripped if text and label
    )
    counts = Counter(label for _, label in usable)
    _check_counts(counts)
    index = {name: number for number, name in enumerate(sorted(counts))}
    return Examples([text for text, _ in usable], [index[label] for _, label in usable], list(index))


def _check_counts(counts: Counter[str]) -> None:
    if not counts:
        raise UsageError("No row has both a text and a label.")
    if len(counts) == 1:
        raise UsageError(f"Every row has the label '{next(iter(counts))}'. A style needs at least two labels.")
    scarce = [f"'{label[:40]}' has {count}" for label, count in counts.items() if count < MIN_ROWS_PER_LABEL]
    if scarce:
        more = f", and {len(scarce) - 5} more labels are short (is this the label column?)" if len(scarce) > 5 else ""
        raise UsageError(
            f"Too few rows: each label needs at least {MIN_ROWS_PER_LABEL} different texts, "
            f"but {', '.join(scarce[:5])}{more}."
        )


def hold_out(examples: Examples, seed: int) -> tuple[Examples, Examples]:
    """Split into (training, held out). Each is shuffled with the labels alternating, so any prefix is balanced."""
    rng = random.Random(seed)
    training, held = [], []
    for rows in examples.rows_by_label():
        rng.shuffle(rows)
        count = max(2, min(round(len(rows) * HELD_OUT_SHARE), HELD_OUT_MOST // len(examples.names)))
        held.append(rows[:count])
        training.append(rows[count:])
    return examples.take(_in_turns(training)), examples.take(_in_turns(held))


def _in_turns(groups: Sequence[Sequence[int]]) -> list[int]:
    return [row for turn in zip_longest(*groups) for row in turn if row is not None]

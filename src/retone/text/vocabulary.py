"""The units that a rewrite may bring in."""

from __future__ import annotations

from collections.abc import Sequence

EMPTY = -1  # the unit that spells nothing: a deleted word, or a gap with no insertion


class Vocabulary:
    """A model's tokens by id. An id with an empty spelling is not a unit."""

    def __init__(self, spellings: Sequence[str]) -> None:
        self.spellings = spellings
        self.units = {spelling: unit for unit, spelling in enumerate(spellings) if spelling}

    def __len__(self) -> int:
        return len(self.spellings)

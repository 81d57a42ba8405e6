"""The lattice: a slot wherever a draft differs from the source, and in each slot the ways to fill it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate, combinations, pairwise, product
from typing import NamedTuple

import torch
from torch import Tensor

from retone.lattice.alignment import Hunk
from retone.results import Edit, apply_edits
from retone.sampling import Place, Shortlist, Space, State
from retone.sampling.protocols import Units
from retone.text.passage import Editable
from retone.text.prose import Sentence
from retone.text.stand_ins import merged

Option = tuple[Edit, ...]  # one way to fill a slot
Slots = Sequence[Sequence[Option]]


class Lattice(Editable):
    """A `Space` whose units are options. Each slot's first option is the source's own text."""

    def __init__(self, original: str, slots: Slots) -> None:
        super().__init__(original)
        self._options = [option for options in slots for option in ((), *options)]
        firsts = [0, *accumulate(len(options) + 1 for options in slots)]
        self.choices = [range(first, following) for first, following in pairwise(firsts)]
        self.source, self.editable = tuple(firsts[:-1]), tuple(range(len(slots)))
        edits = [[edit for option in options for edit in option] for options in slots]
        self._spans = [(min(edit.start for edit in row), max(edit.end for edit in row)) for row in edits]

    def edits(self, units: Units) -> list[Edit]:
        return [edit for unit in units for edit in self._options[unit]]

    def spell(self, unit: int) -> str:
        start, end = next(span for span, units in zip(self._spans, self.choices, strict=True) if unit in units)
        whole = apply_edits(self.original, self._options[unit])
        return whole[start : len(whole) - len(self.original) + end]

    def spans(self, units: Units) -> list[tuple[int, int]]:
        spans, shift = [], 0
        for (start, end), unit in zip(self._spans, units, strict=True):
            spans.append((start + shift, start + shift + len(self.spell(unit))))
            shift = spans[-1][1] - end
        return spans

    def path(self, edits: Sequence[Edit]) -> State:
        """The path that makes these edits, which must all come from one draft."""
        chosen = [max(units, key=lambda unit: self._overlap(unit, edits)) for units in self.choices]
        return State(self, tuple(chosen))

    def paths(self) -> Iterator[State]:
        return (State(self, units) for units in product(*self.choices))

    def _overlap(self, unit: int, edits: Sequence[Edit]) -> int:
        return len(self._options[unit]) if set(self._options[unit]) <= set(edits) else -1


class SentenceLattice(Lattice):
    """The lattice of one sentence's drafts, with what the checks need to know of them."""

    def __init__(self, sentence: Sentence, slots: Slots, max_edits: int | None = None, by_editor: bool = True) -> None:
        super().__init__(sentence.text, slots)
        self.sentence, self.max_edits, self.by_editor = sentence, max_edits, by_editor


class Pair(NamedTuple):
    source: Sentence
    rewrite: Sentence


def pair_of(state: State) -> Pair:
    assert isinstance(state.space, SentenceLattice)
    return Pair(state.space.sentence.edited(()), state.space.sentence.edited(state.space.edits(state.units)))


def each_edit(sentence: Sentence, edits: Sequence[Edit]) -> State:
    """The path that makes all these edits, each in a slot of its own."""
    return SentenceLattice(sentence, [[(edit,)] for edit in edits]).path(edits)


def slots_of(drafts: Sequence[Sequence[Hunk]]) -> Slots:
    """Hunks that touch share a slot. So do two that move a word, since either alone would lose it or repeat it."""
    ranges = [(hunk.first, hunk.last) for hunks in drafts for hunk in hunks]
    for hunks in drafts:
        ranges += [(a.first, b.last) for a, b in combinations(hunks, 2) if _moves_a_word(a, b) or _moves_a_word(b, a)]
    options = (
        [tuple(hunk.edit for hunk in hunks if first <= hunk.first <= last) for hunks in drafts]
        for first, last in merged(ranges, keep_empty=True)  # an insertion has an empty range
    )
    return [list(dict.fromkeys(filter(None, row))) for row in options]


def _moves_a_word(one: Hunk, other: Hunk) -> bool:
    return any(word[0].isalnum() for word in one.lost & other.gained)


class EveryOption:
    """The `Candidates` of any lattice: all of a slot's options, with no preference."""

    def everything(self, space: Space, slot: int) -> Tensor:
        assert isinstance(space, Lattice)
        return torch.tensor(space.choices[slot])

    def shortlists(self, places: Sequence[Place]) -> list[Shortlist]:
        rows = [self.everything(state.space, slot) for state, slot in places]
        return [Shortlist(units, torch.zeros(len(units), dtype=torch.float64)) for units in rows]

"""Converting a rewrite to a state with one slot for each word, which is the form that users' experts expect."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest

from rapidfuzz.distance import Levenshtein

from retone.sampling import State
from retone.sampling.protocols import Units
from retone.text.vocabulary import EMPTY
from retone.text.words import KINDS, find_words, plain_form


class _TwoTexts:
    """A `Space` of two states, a source and a rewrite, with a slot for each word of either."""

    def __init__(self, source: str, rewrite: str) -> None:
        texts = (source, rewrite)
        spans = [[(word.start, word.end) for word in find_words(text, KINDS)] for text in texts]
        words = [[plain_form(text[slice(*span)]) for span in row] for text, row in zip(texts, spans, strict=True)]
        self._spellings = list(dict.fromkeys(words[0] + words[1]))
        slots: list[tuple[int | None, int | None]] = []
        for step in Levenshtein.opcodes(*words):
            slots += zip_longest(range(step.src_start, step.src_end), range(step.dest_start, step.dest_end))
        self._states: dict[Units, tuple[str, list[tuple[int, int]]]] = {}
        for side, text in enumerate(texts):
            own, places = [slot[side] for slot in slots], [(0, 0)]
            for word in own:
                places.append((places[-1][1],) * 2 if word is None else spans[side][word])
            self.rewrite = tuple(EMPTY if word is None else self._spellings.index(words[side][word]) for word in own)
            self._states[self.rewrite] = (text, places[1:])
        self.source, self.editable = next(iter(self._states)), tuple(range(len(slots)))

    def text(self, units: Units) -> str:
        return self._states[units][0] if units in self._states else " ".join(filter(None, map(self.spell, units)))

    def spans(self, units: Units) -> Sequence[tuple[int, int]]:
        return self._states[units][1]

    def spell(self, unit: int) -> str:
        return "" if unit == EMPTY else self._spellings[unit]


def as_words(source: str, rewrite: str) -> State:
    space = _TwoTexts(source, rewrite)
    return State(space, space.rewrite)

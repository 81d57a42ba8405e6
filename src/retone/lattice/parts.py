"""Cutting a draft of a whole text into the parts that stand for each of its sentences.

The two texts' sentences are paired first, in order, by the words that they share. A writer may split, join, drop or add
sentences, so a pairing may have several on one side, or none. Words are then aligned only within a pairing.
"""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from retone.lattice.alignment import differences, tokens_of
from retone.text.passage import capitalised
from retone.text.sentences import sentence_spans
from retone.text.stand_ins import Span

# What each shape of pairing costs, in shared words, by its numbers of sentences in the source and in the draft.
_SHAPES = {(1, 1): 0.0, (1, 0): 0.6, (0, 1): 0.6, (1, 2): 0.3, (1, 3): 0.6, (1, 4): 0.9, (2, 1): 1.9, (3, 1): 3.8}
_REMARK = 2.0  # the cost of a new line or a new closing colon, either of which suggests a remark by the writer
_BEAM = 15  # how many of the draft's sentences are considered on each side of the likeliest
_JOINT = regex.compile(r" ?[,;:—–](?: ?\w+)?$")  # such as ", so"


class _Path(NamedTuple):
    score: float
    previous: tuple[int, int]


class _Side:
    def __init__(self, text: str, language: str) -> None:
        self.text, self.spans = text, sentence_spans(text, language, len(text))
        self.tokens, self._bounds = tokens_of(text), {bound for span in self.spans for bound in span}
        self._starts = [token.start for token in self.tokens]
        self._words = [
            Counter(self.tokens[at].key for at in self.inside(*span) if self.tokens[at].wordy) for span in self.spans
        ]

    def inside(self, start: int, end: int) -> range:
        """The numbers of the tokens that begin in this span."""
        return range(bisect_left(self._starts, start), bisect_left(self._starts, end))

    def part(self, start: int, end: int, source: str) -> str:
        """This stretch as a whole sentence. If the draft joined two, its half gets a capital or a closing mark."""
        part = self.text[start:end]
        if start not in self._bounds and source[0].isupper():
            part = capitalised(part)
        if end not in self._bounds and source[-1] in ".!?" and part[-1] not in ".!?":
            part = _JOINT.sub("", part) + source[-1]
        return part

    def span(self, first: int, last: int) -> Span:
        return self.spans[first][0], self.spans[last - 1][1]

    def words(self, first: int, last: int) -> Counter[str]:
        return sum(self._words[first + 1 : last], self._words[first])


def parts_of(text: str, spans: Sequence[Span], draft: str, language: str = "en") -> list[str]:
    """For each span of `text`, the corresponding part of `draft`. It is empty where the draft has dropped the span."""
    old, new = _Side(text, language), _Side(draft, language)
    places: dict[int, tuple[int, int]] = {}  # for each token of the source, the run of the draft's that stands for it
    for ours, theirs in _pairings(old, new):
        cuts, matched = [], (0, 0)
        changed = differences(old.tokens[ours.start : ours.stop], new.tokens[theirs.start : theirs.stop])
        for first, last, start, end in [*changed, (len(ours), len(ours), len(theirs), len(theirs))]:
            cuts += [*range(matched[1], matched[1] + first - matched[0]), *[start] * (last - first)]
            matched = last, end
        cuts = [0, *cuts[1:], len(theirs)]
        places |= {token: (theirs.start + cuts[at], theirs.start + cuts[at + 1]) for at, token in enumerate(ours)}
    found = ([places[token] for token in old.inside(*span) if token in places] for span in spans)
    runs = (new.tokens[own[0][0] : own[-1][1]] if own else [] for own in found)
    return [
        new.part(run[0].start, run[-1].end, text[slice(*span)]) if run else ""
        for span, run in zip(spans, runs, strict=True)
    ]


def _pairings(old: _Side, new: _Side) -> Iterator[tuple[range, range]]:
    """The tokens of each pairing that has both sides, last first."""
    best: list[dict[int, _Path]] = [{} for _ in range(len(old.spans) + 1)]  # by the sentences used up on each side
    best[0][0] = _Path(0, (0, 0))
    for i, row in enumerate(best):
        likeliest = max(row, key=lambda j: row[j].score)
        for j in range(likeliest - _BEAM, likeliest + _BEAM):
            for (a, b), cost in _SHAPES.items():
                if j in row and i + a <= len(old.spans) and j + b <= len(new.spans):
                    score = row[j].score - cost + (_likeness(old, i, i + a, new, j, j + b) if a and b else 0)
                    if j + b not in best[i + a] or score > best[i + a][j + b].score:
                        best[i + a][j + b] = _Path(score, (i, j))
    i = len(old.spans)
    j = max(best[i], key=lambda j: best[i][j].score + _SHAPES[0, 1] * j)  # the rest of the draft is left over
    while i or j:
        first, start = best[i][j].previous
        if first < i and start < j:
            yield old.inside(*old.span(first, i)), new.inside(*new.span(start, j))
        i, j = first, start


def _likeness(old: _Side, first: int, last: int, new: _Side, start: int, end: int) -> float:
    ours, theirs = old.text[slice(*old.span(first, last))], new.text[slice(*new.span(start, end))]
    breaks_a_line = end - start > 1 and theirs.count("\n") > ours.count("\n")
    shared = (old.words(first, last) & new.words(start, end)).total()
    return shared - _REMARK * (breaks_a_line or theirs[-1] == ":" != ours[-1])

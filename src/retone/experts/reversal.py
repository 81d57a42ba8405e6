"""A first try at a whole sentence: turn every clause at once, by the language's opposites and negations."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import torch

from retone.experts.leaps import polarity_flips
from retone.experts.readers import Reader
from retone.experts.spaces import words_of
from retone.sampling import Place, State
from retone.text.word_passage import Change, WordPassage

Site = list[Change]  # the ways to turn one word or phrase, likeliest first

_GAIN = 1.0  # logits by which an opposite, on its own, must lie nearer the aim than what it replaces
_MOST_SITES = 8


class Reversals:
    """`choices` opposites are tried for each word. `neutral` tells which sentences carry no style."""

    def __init__(self, readers: Sequence[Reader], choices: int, neutral: Callable[[list[str]], list[bool]]) -> None:
        self.readers, self.choices, self.neutral = readers, choices, neutral

    def __call__(self, sources: Sequence[State]) -> list[list[State]]:
        rows = zip(sources, self._sites(sources), self.neutral([source.text for source in sources]), strict=True)
        return [_variants(source, sites) + (self._remarks(source) if plain else []) for source, sites, plain in rows]

    def _remarks(self, source: State) -> list[State]:
        """A neutral sentence can be given an opinion. Before a complaint, "I'm glad" would only be sarcasm."""
        passage = words_of(source)
        remarks = passage.language.remarks if passage.is_editable(0) and "?" not in source.text else []
        margins = torch.stack([reader.word_margins(remarks) for reader in self.readers]).amax(0)
        return [source.put({0: passage.unit(r)}) for r, margin in zip(remarks, margins, strict=True) if margin > _GAIN]

    def _sites(self, sources: Sequence[State]) -> list[list[Site]]:
        clauses = {source: _clauses(source) for source in sources}
        for reader in self.readers:  # one batch for all the sentences
            reader.margins([text for row in clauses.values() for text, _ in row])
            reader.word_margins([word for source in sources for word in words_of(source).listed_words()])
        return [[site for clause in clauses[s] for site in self._in_clause(s, *clause)][:_MOST_SITES] for s in sources]

    def _in_clause(self, source: State, text: str, slots: Sequence[int]) -> list[Site]:
        """Each word that leans against the aim; or the negation of words that do not; or else a new negation."""
        passage = words_of(source)
        if not slots or min(reader.margins([text])[0] for reader in self.readers) > _GAIN:
            return []
        sites: list[Site] = []
        negation: Site = []
        for slot in slots:
            if sites and slot <= max(sites[-1][0]):
                continue
            listed = passage.opposites.get(slot, [])
            if passage.language.denies(passage.spell(source.units[slot])):
                negation = listed[: self.choices]
            elif useful := [change for change in listed if self._gain(passage, change) > _GAIN]:
                sites, negation = [*sites, useful[: self.choices]], []
        if not sites and not negation:
            negation = [state.changes_from(source) for state in polarity_flips(Place(source, slots[-1]))]
        return [*sites, negation] if negation else sites

    def _gain(self, passage: WordPassage, change: Change) -> float:
        margins = torch.stack([reader.word_margins(passage.phrases(change)) for reader in self.readers])
        return float((margins[:, 1] - margins[:, 0]).masked_fill(margins[:, 0] > _GAIN, 0).max())


def _clauses(source: State) -> list[tuple[str, list[int]]]:
    passage = words_of(source)
    spans = passage.language.clause_spans(source.text)
    return [
        (
            source.text[start:end].strip() if len(spans) > 1 else source.text,
            [slot for slot in range(1, len(passage.slots), 2) if start <= passage.slots[slot][0] < end],
        )
        for start, end in spans
    ]


def _variants(source: State, sites: Sequence[Site]) -> list[State]:
    """Every site turned its likeliest way; then each in turn by its other ways, left as it is, or turned alone."""
    firsts = [site[0] for site in sites]
    sets = [firsts, *([first] for first in firsts)]
    for index, site in enumerate(sites):
        sets += [[*firsts[:index], other, *firsts[index + 1 :]] for other in (*site[1:], {})]
    return [source.put({slot: unit for change in changes for slot, unit in change.items()}) for changes in sets]

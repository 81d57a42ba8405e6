"""Whole words to try: the masked LM's likeliest, and the moves that respect negation."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from retone.experts.memo import Memo
from retone.models.masked import MaskedLM
from retone.sampling import Place, Shortlist, Space, State
from retone.sampling.protocols import Neighbourhood
from retone.text.vocabulary import EMPTY
from retone.text.word_passage import WordPassage

_ROWS_OF_LOGITS = 64  # at a time: each is as long as the vocabulary
_OFF_LIST = -8.0  # the log prior of a source word that the masked LM does not list
_NO_WORD = {True: 1.0, False: -4.0}  # the log prior of EMPTY, in a gap and in a word's slot


class WordCandidates:
    """`cue` is a sentence in the target style, which the masked LM reads before the text."""

    def __init__(self, model: MaskedLM, allowed: Tensor, shortlist: int, cue: str, *, deletions: bool) -> None:
        self.model, self.cue, self.deletions = model, cue, deletions
        self._words = allowed.nonzero()[:, 0]
        self._size = min(shortlist or len(self._words), len(self._words))
        self._likeliest = Memo[tuple[str, str], Shortlist](self._predict)

    def everything(self, space: Space, slot: int) -> Tensor:
        return torch.cat([self._words, torch.tensor([EMPTY, space.source[slot]])]).unique()

    def shortlists(self, places: Sequence[Place]) -> list[Shortlist]:
        found = []
        for place, (units, log_prior) in zip(places, self._likeliest([*map(self._context, places)]), strict=True):
            wanted = {place.state.space.source[place.slot], place.unit, *[EMPTY] * self.deletions}
            extra = sorted(unit for unit in wanted if unit not in units)
            priors = [_NO_WORD[WordPassage.is_gap(place.slot)] if unit == EMPTY else _OFF_LIST for unit in extra]
            found.append(
                Shortlist(torch.cat([units, torch.tensor(extra).long()]), torch.cat([log_prior, torch.tensor(priors)]))
            )
        return found

    def _context(self, place: Place) -> tuple[str, str]:
        """The text on each side of the slot. It does not depend on what the slot holds now."""
        passage, slot = place.state.space, place.slot
        assert isinstance(passage, WordPassage)
        if passage.is_gap(slot) and place.state.units[slot + 1] == EMPTY:
            place, slot = Place(place.state.put({slot: EMPTY}), slot + 1), slot + 1
        filled = place.state.put({slot: passage.unit("x") if passage.is_gap(slot) else passage.source[slot]})
        start, end = passage.spans(filled.units)[slot]
        return f"{self.cue} {filled.text[:start]}".lstrip(), filled.text[end:]

    def _predict(self, contexts: list[tuple[str, str]]) -> list[Shortlist]:
        features, found = self.model.features(self.model.around(contexts)), []
        for start in range(0, len(features), _ROWS_OF_LOGITS):
            logits = self.model.logits(features[start : start + _ROWS_OF_LOGITS])
            values, indices = (logits[:, self._words] - logits.logsumexp(1, keepdim=True)).topk(self._size)
            found += map(Shortlist, self._words[indices], values.double())
        return found


class WordLeaps:
    """What keep-best tries at a word: replace, delete, insert before, merge with a neighbour, deny or affirm."""

    def __init__(self, draws: int, side_draws: int) -> None:
        self.draws, self.side_draws = draws, side_draws

    def around(self, place: Place) -> Neighbourhood:
        state, slot = place
        passage = state.space
        assert isinstance(passage, WordPassage)
        states = [state.put({slot: passage.source[slot]}), state.put({slot: EMPTY})]
        places = [(place, self.draws)]
        if passage.is_gap(slot) or place.unit == EMPTY:
            return Neighbourhood(states, places)
        sides = [Place(state, slot - 1)] if passage.is_editable(slot - 1) else []
        for other in self._neighbours(passage, place):
            merged = state.put({other: EMPTY})
            sides.append(Place(merged, slot))
            states.append(merged.put({slot: EMPTY}))
        if self.side_draws:
            places += [(side, self.side_draws) for side in sides]
        return Neighbourhood([*states, *self._polarity_flips(passage, place)], places)

    @staticmethod
    def _neighbours(passage: WordPassage, place: Place) -> list[int]:
        state, slot = place
        return [
            other
            for other in (slot - 2, slot + 2)
            if passage.joined(min(slot, other)) and passage.is_editable(other) and state.units[other] != EMPTY
        ]

    @staticmethod
    def _polarity_flips(passage: WordPassage, place: Place) -> list[State]:
        """Deny or affirm the nearest auxiliary, negator or verb at or before the slot, within its clause."""
        state, slot = place
        rules = passage.language
        start = slot
        while True:
            word = passage.spell(state.units[slot])
            following = passage.spell(state.units[slot + 2]) if passage.joined(slot) else ""
            if passage.is_editable(slot):
                if word in rules.affirmations:
                    return [state.put({slot: passage.unit(rules.affirmations[word])}), state.put({slot: EMPTY})]
                if word in rules.negators:
                    return [state.put({slot: EMPTY})]
                if word in rules.negations and following not in rules.negators:
                    return [state.put({slot: passage.unit(rules.negations[word])})]
            if word in rules.denials_after and slot < start and passage.is_editable(slot + 1):
                return [state.put({slot + 1: passage.unit(denial)}) for denial in rules.denials_after[word]]
            if word in rules.conjunctions or not passage.joined(slot - 2):
                return []
            slot -= 2

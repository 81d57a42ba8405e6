"""Candidate words for a slot: the whole words that the masked LM finds most likely there."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from retone.models.masked import MaskedLM
from retone.models.memo import Memo
from retone.sampling import Place, Shortlist, Space
from retone.search.passage import words_of
from retone.settings.schema import Words
from retone.text.vocabulary import EMPTY
from retone.text.word_passage import WordPassage

_OFF_LIST = -8.0  # the log prior of the source or current word, if it is not on the masked LM's shortlist
_NO_WORD = {True: 1.0, False: -4.0}  # the log prior of EMPTY, in a gap and in a word's slot
_Context = tuple[str, str]  # the text to the left and to the right of a slot


class WordCandidates:
    """`cue` is a sentence in the target style, which the masked LM reads before the text.

    The model also sees the word being replaced, as in "[MASK] rather than rude", and so suggests opposites. A
    `reversible` kernel has no separate move for deleting a word, so its shortlists always include EMPTY.
    """

    def __init__(self, model: MaskedLM, allowed: Tensor, settings: Words, cue: str, *, reversible: bool) -> None:
        self.model = model
        self.cue, self.reversible = cue, reversible
        self._words = allowed.nonzero()[:, 0]
        self._size = min(settings.shortlist or len(self._words), len(self._words))
        self._likeliest = Memo[_Context, Shortlist](self._predict)

    def everything(self, space: Space, slot: int) -> Tensor:
        own = torch.tensor([EMPTY, space.source[slot]])
        units: Tensor = torch.cat([self._words, own]).unique()
        return units

    def shortlists(self, places: Sequence[Place]) -> list[Shortlist]:
        found = []
        for place, (units, log_prior) in zip(places, self._likeliest([*map(self._context, places)]), strict=True):
            (space, _), slot = place
            priors = dict.fromkeys((space.source[slot], place.unit), _OFF_LIST)
            if self.reversible or EMPTY in priors:
                priors[EMPTY] = _NO_WORD[WordPassage.is_gap(slot)]
            priors |= zip(units.tolist(), log_prior.tolist(), strict=True)
            found.append(Shortlist(torch.tensor(list(priors)), torch.tensor(list(priors.values())).double()))
        return found

    def _context(self, place: Place) -> _Context:
        """The text on each side of the slot. It does not depend on what the slot holds now."""
        passage, slot = words_of(place.state), place.slot
        if passage.is_gap(slot) and place.state.units[slot + 1] == EMPTY:
            place, slot = Place(place.state.put({slot: EMPTY}), slot + 1), slot + 1
        filled = place.state.put({slot: passage.unit("x") if passage.is_gap(slot) else passage.source[slot]})
        start, end = passage.spans(filled.units)[slot]
        left, right = filled.text[:start], filled.text[end:]
        old = passage.spell(passage.source[slot])
        return f"{self.cue} {left}".lstrip(), passage.language.contrast(old, right) + right

    def _predict(self, contexts: list[_Context]) -> list[Shortlist]:
        features, words = self.model.features(self.model.around(contexts)), self._words.to(self.model.runtime.device)
        values, ranks = self.model.reduced(features, lambda logits, _: logits.log_softmax(1)[:, words].topk(self._size))
        return [*map(Shortlist, self._words[ranks], values.double())]

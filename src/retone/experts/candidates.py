"""Whole words to try at a place: those that the masked LM finds likeliest."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from retone.experts.memo import Memo
from retone.models.masked import ROWS_OF_LOGITS, MaskedLM
from retone.sampling import Place, Shortlist, Space
from retone.text.vocabulary import EMPTY
from retone.text.word_passage import WordPassage

_OFF_LIST = -8.0  # the log prior of a source word that the masked LM does not list
_NO_WORD = {True: 1.0, False: -4.0}  # the log prior of EMPTY, in a gap and in a word's slot


class WordCandidates:
    """`cue` is a sentence in the target style, which the masked LM reads before the text.

    With `contrast`, it also sees the word being replaced, as in "[MASK] rather than rude", and so offers opposites.
    """

    def __init__(
        self, model: MaskedLM, allowed: Tensor, shortlist: int, cue: str, *, deletions: bool, contrast: bool = True
    ) -> None:
        self.model, self.cue, self.deletions, self.contrast = model, cue, deletions, contrast
        self._words = allowed.nonzero()[:, 0]
        self._size = min(shortlist or len(self._words), len(self._words))
        self._likeliest = Memo[tuple[str, str], Shortlist](self._predict)

    def everything(self, space: Space, slot: int) -> Tensor:
        units: Tensor = torch.cat([self._words, torch.tensor([EMPTY, space.source[slot]])]).unique()
        return units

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
        left, right = filled.text[:start], filled.text[end:]
        contrast = passage.language.contrast(passage.spell(passage.source[slot]), right) if self.contrast else ""
        return f"{self.cue} {left}".lstrip(), contrast + right

    def _predict(self, contexts: list[tuple[str, str]]) -> list[Shortlist]:
        features = self.model.features(self.model.around(contexts))
        found: list[Shortlist] = []
        for start in range(0, len(features), ROWS_OF_LOGITS):
            logits = self.model.logits(features[start : start + ROWS_OF_LOGITS])
            values, indices = (logits[:, self._words] - logits.logsumexp(1, keepdim=True)).topk(self._size)
            found += map(Shortlist, self._words[indices], values.double())
        return found

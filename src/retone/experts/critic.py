"""What a fitted model makes of a rewrite, read beside its source."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Self

import torch
from torch import Tensor

from retone.experts.closeness import WordEdits
from retone.guides.sentiment import SentimentGuide
from retone.guides.tone import ToneModel
from retone.models.language_model import Marked
from retone.models.memo import Memo
from retone.sampling import Expert, State
from retone.text.language import Language
from retone.text.signs import words_alone

_ALLOWED_EDITS = 6
_OF_SENTIMENT = {
    "style": "some of the old sentiment remains",
    "language": "it does not read naturally",
    "meaning": "it changes more than the sentiment",
}
_OF_TONE = {
    "style": "some of the old tone remains",
    "language": "it does not read naturally",
    "meaning": "it changes the meaning",
    "opposite": "it may say the opposite",
}


class Critic(Expert):
    """-log of the chance that a careful reader accepts the rewrite. Only the marks in `faults` count against it."""

    def __init__(self, marks: Callable[[list[tuple[str, str]]], list[Marked]], faults: Mapping[str, str]) -> None:
        self._marks, self._faults = Memo[tuple[str, str], Marked](marks), faults

    @classmethod
    def of_sentiment(
        cls, guide: SentimentGuide, target: str, degree: str, language: Language, *, judges_style: bool
    ) -> Self:
        """Without `judges_style`, the style is another guide's business."""

        def marks(pairs: list[tuple[str, str]]) -> list[Marked]:
            return guide.marks([(words_alone(a, language), words_alone(b, language)) for a, b in pairs], target, degree)

        return cls(marks, {mark: why for mark, why in _OF_SENTIMENT.items() if judges_style or mark != "style"})

    @classmethod
    def of_tone(cls, model: ToneModel, style: str, *, judges_meaning: bool) -> Self:
        faults = {mark: why for mark, why in _OF_TONE.items() if judges_meaning or mark in ("style", "language")}
        return cls(lambda pairs: model.marks(pairs, style), faults)

    @classmethod
    def backwards(cls, model: ToneModel, old_style: str) -> Self:
        """It reads the source as a rewrite of the rewrite, where what was dropped shows as something invented."""
        faults = {mark: _OF_TONE[mark] for mark in ("meaning", "opposite")}
        return cls(lambda pairs: model.marks([pair[::-1] for pair in pairs], old_style), faults)

    def energy(self, states: Sequence[State]) -> Tensor:
        doubts = [sum(found.marks[mark] for mark in self._faults) for found in self._read(states)]
        return -(1 - torch.tensor(doubts, dtype=torch.float64)).clamp(min=1e-9).log()

    def unlikelihood(self, states: Sequence[State], allowance: float) -> Tensor:
        """Each rewrite's surprisal as a draft, less an allowance for each edit: a rebuilt clause has more choices."""
        surprisals = torch.tensor([found.surprisal for found in self._read(states)], dtype=torch.float64)
        return surprisals - allowance * WordEdits().energy(states).clamp(max=_ALLOWED_EDITS)

    def fault(self, state: State) -> str:
        return self._faults[max(self._faults, key=self._read([state])[0].marks.__getitem__)]

    def _read(self, states: Sequence[State]) -> list[Marked]:
        return self._marks([(state.source.text, state.text) for state in states])

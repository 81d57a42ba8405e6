"""What the sentiment model makes of a rewrite, read beside its source."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from retone.guides.sentiment import SentimentGuide
from retone.models.fitted import MARKS
from retone.models.memo import Memo
from retone.sampling import Expert, State

_FAULTS = {
    "style": "some of the old sentiment remains",
    "language": "it does not read naturally",
    "meaning": "it changes more than the sentiment",
}


class Critic(Expert):
    """-log of the chance that a careful reader accepts the rewrite.

    `finished` gives a rewrite as it will be returned. Without `judges_style`, the style is another guide's business.
    """

    def __init__(
        self, guide: SentimentGuide, target: str, degree: str, finished: Callable[[str], str], *, judges_style: bool
    ) -> None:
        self._faults = [mark for mark in _FAULTS if judges_style or mark != "style"]
        self._marks = Memo[tuple[str, str], tuple[float, Tensor]](lambda pairs: guide.marks(pairs, target, degree))
        self._finished = finished

    def energy(self, states: Sequence[State]) -> Tensor:
        faults = [MARKS.index(mark) for mark in self._faults]
        return -torch.stack([(1 - marks[faults].sum()).clamp(min=1e-9) for _, marks in self._read(states)]).log()

    def surprisals(self, states: Sequence[State]) -> list[float]:
        """How unlikely the model is to write each rewrite itself."""
        return [surprisal for surprisal, _ in self._read(states)]

    def fault(self, state: State) -> str:
        ((_, marks),) = self._read([state])
        return _FAULTS[max(self._faults, key=lambda mark: float(marks[MARKS.index(mark)]))]

    def _read(self, states: Sequence[State]) -> list[tuple[float, Tensor]]:
        return self._marks([(state.source.text, self._finished(state.text)) for state in states])

"""What the sentiment model makes of a rewrite, read beside its source."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import torch
from rapidfuzz.distance import Indel
from torch import Tensor

from retone.experts.closeness import WordEdits
from retone.guides.sentiment import SentimentGuide
from retone.models.fitted import MARKS
from retone.models.memo import Memo
from retone.sampling import Expert, State

_ALLOWED_EDITS = 6
_MOST_GAIN = -1.0  # nats; any more would pay a draft for dropping the source's rare words
_OUT_OF_PLACE = 2.0  # nats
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
        self._surprisals = Memo[str, list[tuple[str, float]]](guide.surprisals)
        self._finished = finished

    def energy(self, states: Sequence[State]) -> Tensor:
        faults = [MARKS.index(mark) for mark in self._faults]
        return -torch.stack([(1 - marks[faults].sum()).clamp(min=1e-9) for _, marks in self._read(states)]).log()

    def unlikelihood(self, states: Sequence[State], allowance: float) -> Tensor:
        """Each rewrite's surprisal as a draft, less an allowance for each edit: a rebuilt clause has more choices."""
        surprisals = torch.tensor([surprisal for surprisal, _ in self._read(states)], dtype=torch.float64)
        return surprisals - allowance * WordEdits().energy(states).clamp(max=_ALLOWED_EDITS)

    def oddness(self, states: Sequence[State], allowance: float) -> Tensor:
        """Each rewrite's surprisal as plain text less its source's, with an allowance for each token."""
        found = self._surprisals([text for state in states for text in (state.source.text, state.text)])
        totals = torch.tensor([sum(nats - allowance for _, nats in row) for row in found], dtype=torch.float64)
        return (totals[1::2] - totals[::2]).clamp(min=_MOST_GAIN)

    def misfit(self, state: State) -> str | None:
        """The kept word that the edits leave furthest out of place, as "money" in "Don't miss your money"."""
        old, new = self._surprisals([state.source.text, state.text])
        blocks = Indel.opcodes([token for token, _ in old], [token for token, _ in new]).as_matching_blocks()
        kept = [(old[block.a + at], new[block.b + at]) for block in blocks for at in range(block.size)]
        rises = [
            (after - before, token) for (token, before), (_, after) in kept if token[:1] == " " and token[1:].isalpha()
        ]
        rise, token = max(rises, default=(0, ""))
        return token.strip() if rise > _OUT_OF_PLACE else None

    def fault(self, state: State) -> str:
        ((_, marks),) = self._read([state])
        return _FAULTS[max(self._faults, key=lambda mark: float(marks[MARKS.index(mark)]))]

    def _read(self, states: Sequence[State]) -> list[tuple[float, Tensor]]:
        return self._marks([(state.source.text, self._finished(state.text)) for state in states])

"""What the sentiment model makes of a rewrite, read beside its source."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from rapidfuzz.distance import Indel
from torch import Tensor

from retone.experts.closeness import WordEdits
from retone.guides.sentiment import SentimentGuide
from retone.models.fitted import MARKS
from retone.models.memo import Memo
from retone.sampling import Expert, State
from retone.text.language import Language
from retone.text.signs import words_alone

_ALLOWED_EDITS = 6
_MOST_GAIN = -1.0  # nats; any more would pay a draft for dropping the source's rare words
_NEW_WORD = 5.0  # nats that a fitting new word may cost
_OUT_OF_PLACE = 2.0  # nats
_FAULTS = {
    "style": "some of the old sentiment remains",
    "language": "it does not read naturally",
    "meaning": "it changes more than the sentiment",
}


class Critic(Expert):
    """-log of the chance that a careful reader accepts the rewrite.

    Without `judges_style`, the style is another guide's business.
    """

    def __init__(
        self, guide: SentimentGuide, target: str, degree: str, language: Language, *, judges_style: bool
    ) -> None:
        self._faults = [mark for mark in _FAULTS if judges_style or mark != "style"]
        self._marks = Memo[tuple[str, str], tuple[float, Tensor]](lambda pairs: guide.marks(pairs, target, degree))
        self._surprisals = Memo[str, list[tuple[str, float]]](guide.surprisals)
        self._language = language

    def energy(self, states: Sequence[State]) -> Tensor:
        faults = [MARKS.index(mark) for mark in self._faults]
        return -torch.stack([(1 - marks[faults].sum()).clamp(min=1e-9) for _, marks in self._read(states)]).log()

    def unlikelihood(self, states: Sequence[State], allowance: float) -> Tensor:
        """Each rewrite's surprisal as a draft, less an allowance for each edit: a rebuilt clause has more choices."""
        surprisals = torch.tensor([surprisal for surprisal, _ in self._read(states)], dtype=torch.float64)
        return surprisals - allowance * WordEdits().energy(states).clamp(max=_ALLOWED_EDITS)

    def oddness(self, states: Sequence[State], allowance: float) -> Tensor:
        """Each rewrite's surprisal as plain text less its source's, with an allowance for each token."""
        both = self._excess([text for state in states for text in self._pair(state)], allowance)
        return (both[1::2] - both[::2] - _MOST_GAIN).clamp(min=0) + self.least_oddness(states, allowance)

    def least_oddness(self, states: Sequence[State], allowance: float) -> Tensor:
        """Only the source is read. No rewrite of a stock phrase is as likely as that phrase."""
        return _MOST_GAIN + self._excess([self._pair(state)[0] for state in states], allowance).clamp(max=0)

    def misfits(self, state: State) -> list[str]:
        """The words furthest out of place: a kept one, as in "Don't miss your money", or a far-fetched new one."""
        old, new = self._surprisals(self._pair(state))
        expected = [_NEW_WORD] * len(new)
        for block in Indel.opcodes([token for token, _ in old], [token for token, _ in new]).as_matching_blocks():
            expected[block.b : block.b + block.size] = [nats for _, nats in old[block.a : block.a + block.size]]
        rises = sorted(
            ((nats - usual, token) for (token, nats), usual in zip(new, expected, strict=True)), reverse=True
        )
        return [token[1:] for rise, token in rises if rise > _OUT_OF_PLACE and token[:1] == " " and token[1:].isalpha()]

    def fault(self, state: State) -> str:
        ((_, marks),) = self._read([state])
        return _FAULTS[max(self._faults, key=lambda mark: float(marks[MARKS.index(mark)]))]

    def _excess(self, texts: Sequence[str], allowance: float) -> Tensor:
        totals = [sum(nats - allowance for _, nats in row) for row in self._surprisals(texts)]
        return torch.tensor(totals, dtype=torch.float64)

    def _read(self, states: Sequence[State]) -> list[tuple[float, Tensor]]:
        return self._marks([self._pair(state) for state in states])

    def _pair(self, state: State) -> tuple[str, str]:
        return words_alone(state.source.text, self._language), words_alone(state.text, self._language)

"""Reading whole texts with a tone guide."""

from __future__ import annotations

from collections.abc import Sequence

from torch import Tensor

from retone.guides.aims import Aim
from retone.guides.tone import ToneGuide, messages_in
from retone.guides.verdicts import Referee, Verdict, quoted
from retone.models.memo import Memo

_FAR = 10.0  # logits


class MessageReferee(Referee):
    """A text meets its aim when each of its messages does. One that does so by under `sure` logits is rewritten too.

    A rewrite is not held to that margin, which would have the drafter invent more than the style needs.
    """

    def __init__(self, aim: Aim, guide: ToneGuide, sure: float) -> None:
        super().__init__(aim)
        self._sure = sure
        self._logits = Memo[str, Tensor](lambda messages: list(guide.read(messages)))

    def margins(self, sentences: Sequence[str]) -> list[float]:
        return [float(self.aim.margin(logits)) for logits in self._logits(sentences)]

    def leanings(self, sentences: Sequence[str]) -> list[float]:
        return [0.0 if margin > self._sure else -_FAR + margin / _FAR for margin in self.margins(sentences)]

    def needs(self, sentences: Sequence[str]) -> list[bool]:
        return [margin <= self._sure for margin in self.margins(sentences)]

    def doubts(self, sentences: Sequence[str]) -> bool:
        return any(self.needs(sentences))

    def _verdicts(self, texts: list[str]) -> list[Verdict]:
        rows = [messages_in(text) for text in texts]
        self._logits([message for row in rows for message in row])  # in one batch
        return [self._verdict(row) if row else Verdict(1.0, None) for row in rows]

    def _verdict(self, messages: Sequence[str]) -> Verdict:
        margin, worst = min(zip(self.margins(messages), messages, strict=True))
        fault = None if margin > 0 else f"{quoted(worst)} is not {self.aim.wanted[0]}"
        return Verdict(float(self.aim.probability(self._logits([worst])[0])), fault)

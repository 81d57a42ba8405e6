"""How a rewrite sounds as plain text, to the editor's model without its adapter."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from rapidfuzz.distance import Indel
from torch import Tensor

from retone.models.memo import Memo
from retone.sampling import Expert, State
from retone.styles.editor_guide import EditorGuide

_MOST_GAIN = -1.0  # nats; any more would pay a draft for dropping the source's rare words
_NEW_WORD = 5.0  # nats that a fitting new word may cost
_OUT_OF_PLACE = 2.0  # nats


class Idiom(Expert):
    """Each rewrite's surprisal less its source's, with an `allowance` for each token."""

    def __init__(self, guide: EditorGuide, allowance: float) -> None:
        self._surprisals = Memo[str, list[tuple[str, float]]](
            lambda texts: guide.editor.surprisals([*map(guide.words_of, texts)])
        )
        self._allowance = allowance

    def energy(self, states: Sequence[State]) -> Tensor:
        both = self._excess([text for state in states for text in (state.source.text, state.text)])
        return (both[1::2] - both[::2] - _MOST_GAIN).clamp(min=0) + self.least(states)

    def least(self, states: Sequence[State]) -> Tensor:
        """Only the source is read. No rewrite of a stock phrase is as likely as that phrase."""
        return _MOST_GAIN + self._excess([state.source.text for state in states]).clamp(max=0)

    def misfits(self, state: State) -> list[str]:
        """The words furthest out of place: a kept one, as in "Don't miss your money", or a far-fetched new one."""
        old, new = self._surprisals([state.source.text, state.text])
        expected = [_NEW_WORD] * len(new)
        for block in Indel.opcodes([token for token, _ in old], [token for token, _ in new]).as_matching_blocks():
            expected[block.b : block.b + block.size] = [nats for _, nats in old[block.a : block.a + block.size]]
        rises = sorted(
            ((nats - usual, token) for (token, nats), usual in zip(new, expected, strict=True)), reverse=True
        )
        return [token[1:] for rise, token in rises if rise > _OUT_OF_PLACE and token[:1] == " " and token[1:].isalpha()]

    def _excess(self, texts: Sequence[str]) -> Tensor:
        totals = [sum(nats - self._allowance for _, nats in row) for row in self._surprisals(texts)]
        return torch.tensor(totals, dtype=torch.float64)

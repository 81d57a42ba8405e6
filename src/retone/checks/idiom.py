"""How natural a rewrite sounds as plain text, to the editor's model without its adapter."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from retone.models.memo import Memo
from retone.sampling import Expert, State
from retone.styles.editor_guide import EditorGuide

_USUAL_SURPRISAL = 3.0  # of one token, in nats. It is taken off, so that a rewrite does not pay for its length
_MOST_GAIN = 1.0  # a larger gain would reward a draft for dropping the source's rare words


class Idiom(Expert):
    """How much more surprising each rewrite is than its source."""

    def __init__(self, guide: EditorGuide) -> None:
        self._surprisals = Memo[str, list[float]](lambda texts: guide.editor.surprisals([*map(guide.words_of, texts)]))

    def energy(self, states: Sequence[State]) -> Tensor:
        rows = self._surprisals([text for state in states for text in (state.source.text, state.text)])
        excess = torch.tensor([sum(row) - _USUAL_SURPRISAL * len(row) for row in rows], dtype=torch.float64)
        return (excess[1::2] - excess[::2] + _MOST_GAIN).clamp(min=0)

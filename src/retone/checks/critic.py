"""What the editor makes of a rewrite, read beside its source."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from retone.checks.closeness import WordEdits
from retone.models.language_model import Marked
from retone.models.memo import Memo
from retone.sampling import Expert, State
from retone.styles.editor_guide import EditorGuide
from retone.text.prose import Sentence

Pair = tuple[Sentence, Sentence]  # a sentence, and its rewrite

STYLE_FAULT = "some of the old style remains"
FAULTS = {
    "style": STYLE_FAULT,
    "language": "it does not read naturally",
    "meaning": "it changes the meaning",
    "opposite": "it may say the opposite",
}
_ALLOWED_EDITS = 6


class Critic(Expert):
    """-log of the chance that a careful reader accepts the rewrite. Only the marks in `faults` count against it."""

    def __init__(self, guide: EditorGuide, style: str, faults: Sequence[str], pair_of: Callable[[State], Pair]) -> None:
        self._faults, self._pair_of = faults, pair_of
        self._marks = Memo[Pair, Marked](
            lambda pairs: guide.marks([source for source, _ in pairs], [new for _, new in pairs], style)
        )

    def energy(self, states: Sequence[State]) -> Tensor:
        doubts = [sum(found.marks[mark] for mark in self._faults) for found in self._read(states)]
        return -(1 - torch.tensor(doubts, dtype=torch.float64)).clamp(min=1e-9).log()

    def unlikelihood(self, states: Sequence[State], allowance: float) -> Tensor:
        """Each rewrite's surprisal as a draft, less an allowance for each edit: a rebuilt clause has more choices."""
        surprisals = torch.tensor([found.surprisal for found in self._read(states)], dtype=torch.float64)
        return surprisals - allowance * WordEdits().energy(states).clamp(max=_ALLOWED_EDITS)

    def fault(self, state: State) -> str:
        return FAULTS[max(self._faults, key=self._read([state])[0].marks.__getitem__)]

    def _read(self, states: Sequence[State]) -> list[Marked]:
        return self._marks([*map(self._pair_of, states)])

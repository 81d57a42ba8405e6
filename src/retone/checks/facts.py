"""The exact check that a rewrite keeps its source's numbers, names, denials and hedges."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from retone.models.memo import Memo
from retone.sampling import Expert, State
from retone.text.facts import Facts
from retone.text.language import Language


class SameFacts(Expert):
    """Infinite for a rewrite that changes one of its source's `Facts`, and 1 for one that puts them in doubt."""

    def __init__(self, language: Language) -> None:
        self._facts = Memo[str, Facts](lambda texts: [Facts(text, language) for text in texts])

    def energy(self, states: Sequence[State]) -> Tensor:
        pairs = (self._facts([state.source.text, state.text]) for state in states)
        return torch.tensor([math.inf if old.fault(new) else float(bool(old.doubt(new))) for old, new in pairs])

    def fault(self, state: State) -> str | None:
        old, new = self._facts([state.source.text, state.text])
        return old.fault(new) or old.doubt(new)

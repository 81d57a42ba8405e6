"""What an engine does: it reads tokens that hang in a tree, so that texts with one beginning share its work."""

from __future__ import annotations

from typing import Protocol

from torch import Tensor

from retone.models.adapter import Adapter
from retone.models.tokens import Tokens

MOST_NODES = 2048  # in one tree


class Pass(Protocol):
    """One attention cache, with one adapter or none."""

    def __call__(self, tokens: Tensor, positions: Tensor, visible: Tensor) -> Tensor:
        """The logits [new, vocabulary] after each new token.

        `visible` [new, kept + new] says what each attends to. The cache keeps its first `kept` tokens and the new.
        """


class Engine(Protocol):
    name: str
    tokens: Tokens

    def open(self, adapter: Adapter | None) -> Pass: ...

"""What an engine does: it reads tokens that hang in a tree, so that texts with one beginning share its work."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from torch import Tensor

from retone.models.adapter import Adapter
from retone.models.tokens import Tokens

MOST_NODES = 2048  # in one row, and on a CPU in one tree


class Sizes(NamedTuple):
    """In nodes. These suit a CPU."""

    tree: int = MOST_NODES
    group: int = 700  # rows decoded or scored together add about so many to a tree
    roomy: int = 384  # attention grows with the tree, so past this what no longer serves is dropped
    a_pass: int = 128  # bounds the memory of one pass
    free: int = 12  # a pass of so few waits on memory, and costs little more than a pass of one


class Pass(Protocol):
    """One attention cache, with one adapter or none."""

    def __call__(self, tokens: Tensor, positions: Tensor, visible: Tensor) -> Tensor:
        """The logits [new, vocabulary] after each new token.

        `visible` [new, kept + new] says what each attends to. The cache keeps its first `kept` tokens and the new.
        """


class Engine(Protocol):
    name: str
    tokens: Tokens
    device: str
    sizes: Sizes

    def open(self, adapter: Adapter | None) -> Pass: ...

"""What an engine does: it reads tokens that hang in a tree, so that texts with one beginning share its work."""

from __future__ import annotations

from typing import Any, NamedTuple, Protocol

from torch import Tensor

from retone.models.adapter import Adapter
from retone.models.tokens import Tokens

MOST_NODES = 2048  # in one row, and the most that one pass attends to on a CPU
# Each of a layer's products, and the model's linear layers that it does at once.
PRODUCTS = {
    "attend": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "merge": ("self_attn.o_proj",),
    "widen": ("mlp.gate_proj", "mlp.up_proj"),
    "narrow": ("mlp.down_proj",),
}


def head_size(config: Any) -> int:
    return int(getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads)


class Sizes(NamedTuple):
    """How large the parts of a tree may be, in nodes, each of which is one token. The defaults suit a CPU."""

    tree: int = MOST_NODES
    recent: int = 512  # the newest nodes, whose whole next-token distributions are kept
    group: int = 700  # rows that are decoded together add about this many
    roomy: int = 384  # where a pass attends to the whole tree, a larger one is cut back to what is still needed
    a_pass: int = 256  # bounds the memory of one pass
    free: int = 24  # a pass waits on memory, so before it has read any token it costs as much as this many


class Pass(Protocol):
    """One attention cache, with one adapter or none."""

    def __call__(self, tokens: Tensor, positions: Tensor, visible: Tensor, wanted: Tensor) -> Tensor:
        """The logits [wanted, vocabulary] after some of the new tokens, which `wanted` numbers in order.

        `visible` [new, kept + new] says what each attends to. The cache keeps its first `kept` tokens and the new.
        """


class Engine(Protocol):
    name: str
    tokens: Tokens
    device: str
    sizes: Sizes

    def open(self, adapter: Adapter | None) -> Pass: ...

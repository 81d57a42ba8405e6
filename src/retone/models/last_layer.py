"""A shortcut: after an encoder's last attention, compute only the one position per row that its head reads."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor

_BERTS = ("bert", "camembert", "electra", "roberta", "xlm-roberta")


def _after_attention(model: Any) -> Any:
    """The first module after which positions no longer mix. None for an architecture that is not known here."""
    if not type(model).__module__.startswith("transformers.models."):
        return None
    if model.config.model_type == "distilbert":
        return model.base_model.transformer.layer[-1].sa_layer_norm
    return model.base_model.encoder.layer[-1].attention.output if model.config.model_type in _BERTS else None


@contextmanager
def only_at(model: Any, positions: Tensor | int) -> Iterator[bool]:
    """In this context the encoder's output is [rows, 1, width]. For an unsupported model it only yields False."""

    def cut(_module: Any, inputs: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        return tuple(hidden[torch.arange(len(hidden)), positions, None] for hidden in inputs)

    module = _after_attention(model)
    if module is None:
        yield False
        return
    with module.register_forward_pre_hook(cut):
        yield True

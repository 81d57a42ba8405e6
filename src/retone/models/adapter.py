"""A low-rank adapter (LoRA) for a causal language model, as the engines take it."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from safetensors.torch import load_file
from torch import Tensor

from retone.models.editors import ADAPTER_CONFIG, ADAPTER_WEIGHTS, PEFT_PREFIX

_DOWN, _UP = ".lora_A.weight", ".lora_B.weight"


@dataclass(frozen=True, eq=False)
class Adapter:
    """By its name in the model, what each adapted linear layer adds: `inputs @ down.T @ up.T`."""

    factors: Mapping[str, tuple[Tensor, Tensor]]  # down [rank, inputs], up [outputs, rank]

    @classmethod
    def read(cls, folder: Path) -> Adapter:
        """A plain LoRA adapter in PEFT's format. PEFT itself is slow to import, and only wraps torch's models."""
        config, stored = json.loads((folder / ADAPTER_CONFIG).read_bytes()), load_file(folder / ADAPTER_WEIGHTS)
        scale, names = config["lora_alpha"] / config["r"], [key.removesuffix(_DOWN) for key in stored if _DOWN in key]
        return cls(
            {
                name.removeprefix(PEFT_PREFIX): (stored[name + _DOWN].float(), scale * stored[name + _UP].float())
                for name in names
            }
        )

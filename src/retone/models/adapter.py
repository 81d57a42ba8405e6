"""A low-rank adapter (LoRA) for a causal language model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

_LEVELS = 127


@dataclass(frozen=True, eq=False)
class Adapter:
    """By its name in the model, what each adapted linear layer adds: `inputs @ down.T @ up.T`.

    A file holds 8-bit integers, with a scale for each rank, so that several adapters fit in the package.
    """

    factors: Mapping[str, tuple[Tensor, Tensor]]  # down [rank, inputs], up [outputs, rank]

    @classmethod
    def read(cls, path: Path) -> Adapter:
        stored = load_file(path)
        names = [key.removesuffix(".down") for key in stored if key.endswith(".down")]
        return cls(
            {name: (stored[f"{name}.down"].float(), stored[f"{name}.up"] * stored[f"{name}.scale"]) for name in names}
        )

    def write(self, path: Path) -> None:
        stored = {}
        for name, (down, up) in self.factors.items():
            down_scale, up_scale = (size.clamp(min=1e-12) / _LEVELS for size in (down.abs().amax(1), up.abs().amax(0)))
            stored[f"{name}.down"] = (down / down_scale[:, None]).round().to(torch.int8)
            stored[f"{name}.up"] = (up / up_scale).round().to(torch.int8)
            stored[f"{name}.scale"] = down_scale * up_scale
        save_file(stored, path)

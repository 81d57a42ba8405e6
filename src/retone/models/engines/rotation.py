"""8-bit products that survive a language model's outliers.

A few of its features are hundreds of times the size of the rest, so one scale for a whole token rounds the rest away.
Multiplying inputs and weights by the same Hadamard matrix leaves their product as it was, and spreads each outlier
over a block of features (Ashkboos et al. 2024, QuaRot).
"""

from __future__ import annotations

from functools import reduce

import torch
from torch import Tensor

BLOCK = 64
LEVELS = 127

HADAMARD: Tensor = reduce(torch.kron, [torch.tensor([[1.0, 1.0], [1.0, -1.0]])] * 6) / BLOCK**0.5


def rotated(rows: Tensor) -> Tensor:
    return (rows.reshape(-1, BLOCK) @ HADAMARD).view(rows.shape)


def quantised(weight: Tensor, levels: int) -> tuple[Tensor, Tensor]:
    """A linear layer's rotated weights as integers [outputs, inputs], and each output's scale."""
    weight = rotated(weight.float())
    scales = weight.abs().amax(1).clamp(min=1e-12) / levels
    return weight.div_(scales[:, None]).round_().to(torch.int8), scales

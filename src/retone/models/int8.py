"""Linear layers in 8-bit integers, on torch's oneDNN kernels.

Each token has its own scale, so a row's result does not depend on the rest of the batch. Weights use only 7 bits,
because processors without VNNI add pairs of products in 16 bits, which full 8-bit weights would overflow.
"""

from __future__ import annotations

import copy
from functools import cache, cached_property
from typing import Any, cast

import torch
from torch import Tensor, nn

_WEIGHT_LEVELS, _INPUT_LEVELS, _INPUT_ZERO = 63, 127, 128
_ROW_STEP = 8  # pad rows to a multiple of this, since oneDNN is slow to build a kernel for each new shape


class Int8Linear(nn.Module):
    """Weights are quantised and packed on first use, so that a run spends no time on a model it never calls."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight = torch.empty(0)  # some architectures read a layer's dtype from here
        self.bias = bias if bias is None else bias.detach()
        self._unpacked = [weight.detach()]
        # A vector, since torch does not vectorise an operation that broadcasts two scalars along a row.
        self._rounding = torch.full((weight.shape[1],), _INPUT_ZERO + 0.5)

    @cached_property
    def _packed(self) -> tuple[Tensor, Tensor, Tensor]:
        """The weights, and each output's scale and zero point."""
        weight = self._unpacked.pop()
        scales = torch.maximum(weight.amax(1), -weight.amin(1)).clamp_(min=1e-12) / _WEIGHT_LEVELS
        integers = (weight / scales[:, None]).round_().to(torch.int8)
        packed = torch.ops.onednn.qlinear_prepack(integers.contiguous(), None)
        return packed, scales, torch.zeros(len(weight), dtype=torch.long)

    @cached_property
    def transposed(self) -> Int8Linear:
        packed, scales, _ = self._packed
        return Int8Linear(packed.to_dense() * scales, None)  # oneDNN holds the weights as [inputs, outputs]

    def forward(self, inputs: Tensor) -> Tensor:
        if inputs.requires_grad and torch.is_grad_enabled():
            return cast(Tensor, _WithGradient.apply(inputs, self))  # type: ignore[no-untyped-call]
        rows = inputs.reshape(-1, inputs.shape[-1])  # [tokens, inputs]
        low, high = rows.amin(1, keepdim=True), rows.amax(1, keepdim=True)
        scale = torch.maximum(high, -low).clamp_(min=1e-12) / _INPUT_LEVELS
        integers = torch.empty(-(-len(rows) // _ROW_STEP) * _ROW_STEP, rows.shape[1], dtype=torch.uint8)
        # Going through int16 is three times as fast as converting floats to bytes directly.
        integers[: len(rows)] = torch.addcmul(self._rounding, rows, scale.reciprocal()).short()
        in_floats: Any = (1.0, 0, torch.float32, "none", [], "")  # the output's scale, zero and type, and no activation
        outputs: Tensor = torch.ops.onednn.qlinear_pointwise(
            integers, 1.0, _INPUT_ZERO, *self._packed, None, *in_floats
        )
        outputs = outputs[: len(rows)]
        outputs = outputs.mul_(scale) if self.bias is None else torch.addcmul(self.bias, outputs, scale, out=outputs)
        return outputs.view(*inputs.shape[:-1], -1)


class _WithGradient(torch.autograd.Function):
    """The gradient at the inputs is a product with the transposed weights, also in int8."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, layer: Int8Linear) -> Tensor:
        context.layer = layer
        return layer.forward(inputs).detach()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.layer.transposed(gradient), None


@cache
def available() -> bool:
    """Whether the kernels exist here, are fast, and give the right answer."""
    if torch.backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"):
        return False
    weight, inputs = torch.linspace(-1, 1, 8 * 64).view(8, 64), torch.linspace(-1, 3, 4 * 64).view(4, 64)
    try:
        return torch.allclose(Int8Linear(weight, None)(inputs), inputs @ weight.T, rtol=0.02, atol=0.2)
    except (AttributeError, RuntimeError):
        return False


def quantized_twin(model: Any) -> Any:
    """A copy of `model` whose wide linear layers are int8. It shares every other tensor with `model`."""
    if isinstance(model, nn.Linear):
        return Int8Linear(model.weight, model.bias)
    twin = copy.deepcopy(model, {id(tensor): tensor for tensor in (*model.parameters(), *model.buffers())})
    for parent in list(twin.modules()):
        for name, layer in parent.named_children():
            if type(layer).__name__ == "Conv1D":  # GPT-2's linear layer, stored transposed
                setattr(parent, name, Int8Linear(layer.weight.T, layer.bias))
            elif type(layer) is nn.Linear and min(layer.weight.shape) >= 32:
                setattr(parent, name, Int8Linear(layer.weight, layer.bias))
    return twin

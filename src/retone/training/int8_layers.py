"""A model's frozen layers in rotated int8, forward and backward, which on a CPU is far faster than float32."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn

from retone.models import int8
from retone.models.engines.rotation import rotated


class Int8Product(torch.autograd.Function):
    @staticmethod
    @torch.amp.custom_fwd(device_type="cpu")  # type: ignore[untyped-decorator]
    def forward(context: Any, inputs: Tensor, forward: nn.Module, backward: nn.Module) -> Tensor:
        context.backward_layer = backward
        return _product(forward, inputs)

    @staticmethod
    @torch.amp.custom_bwd(device_type="cpu")  # type: ignore[untyped-decorator]
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return _product(context.backward_layer, gradient), None, None


def _product(layer: nn.Module, rows: Tensor) -> Tensor:
    turned = rotated(rows)  # bfloat16 under autocast
    product: Tensor = layer(turned.float())
    return product.to(turned.dtype)


class Frozen(nn.Module):
    def __init__(self, layer: nn.Linear, *, needs_gradient: bool) -> None:
        super().__init__()
        weights = [layer.weight, layer.weight.T] if needs_gradient else [layer.weight]
        self.layers = [int8.Int8Linear(rotated(weight.float()), None) for weight in weights]
        for packed, weight in zip(self.layers, weights, strict=True):
            packed(weight[:1].float())  # packs it now, which frees the float32 copy

    def forward(self, inputs: Tensor) -> Any:
        return Int8Product.apply(inputs, self.layers[0], self.layers[-1])  # type: ignore[no-untyped-call]


def quantise(model: Any) -> None:
    """Gradients pass only through the layers whose adapters are being fitted, and through the output layer."""
    fitted = {name.partition(".lora_")[0] for name, weight in model.named_parameters() if weight.requires_grad}
    frozen = [name for name, layer in model.named_modules() if type(layer) is nn.Linear and "lora_" not in name]
    for name in frozen:
        needs_gradient = name.removesuffix(".base_layer") in {*fitted, "lm_head"}
        model.set_submodule(name, Frozen(model.get_submodule(name), needs_gradient=needs_gradient))

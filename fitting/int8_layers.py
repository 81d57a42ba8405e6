"""A model's frozen layers in rotated int8, forward and backward, which on a CPU is far faster than float32."""

import torch
from torch import nn

from retone.models import int8
from retone.models.engines.rotation import rotated


class Int8Product(torch.autograd.Function):
    @staticmethod
    @torch.amp.custom_fwd(device_type="cpu")
    def forward(context, inputs, forward, backward):
        context.backward_layer = backward
        return _product(forward, inputs)

    @staticmethod
    @torch.amp.custom_bwd(device_type="cpu")
    def backward(context, gradient):
        return _product(context.backward_layer, gradient), None, None


def _product(layer, rows):
    turned = rotated(rows)  # bfloat16 under autocast
    return layer(turned.float()).to(turned.dtype)


class Frozen(nn.Module):
    def __init__(self, layer, *, needs_gradient):
        super().__init__()
        weights = [layer.weight, layer.weight.T] if needs_gradient else [layer.weight]
        self.layers = [int8.Int8Linear(rotated(weight.float()), None) for weight in weights]
        for packed, weight in zip(self.layers, weights, strict=True):
            packed(weight[:1].float())  # packs it now, which frees the float32 copy

    def forward(self, inputs):
        return Int8Product.apply(inputs, self.layers[0], self.layers[-1])


def quantise(model):
    """Gradients pass only through the layers that PEFT has wrapped, and through the output layer."""
    frozen = [name for name, layer in model.named_modules() if type(layer) is nn.Linear and "lora_" not in name]
    for name in frozen:
        needs_gradient = name.endswith(("base_layer", "lm_head"))
        model.set_submodule(name, Frozen(model.get_submodule(name), needs_gradient=needs_gradient))

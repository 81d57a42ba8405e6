"""Where and at what precision models run."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import Any

import torch
from joblib import cpu_count

from retone.errors import UsageError
from retone.models import int8

DEVICES = ("auto", "cpu", "cuda", "mps")
PRECISIONS = ("auto", "fp32", "bf16", "int8")


@dataclass(frozen=True)
class Runtime:
    device: str = "cpu"
    precision: str = "fp32"
    # Precision was "auto" or "int8", so the drafter may use int8 even if other models do not.
    may_quantise: bool = False

    @classmethod
    def choose(cls, device: str = "auto", precision: str = "auto") -> Runtime:
        """Resolve `auto` for the current hardware, and reject a device or precision that it does not support."""
        device = _choose_device(device)
        torch.set_num_threads(min(torch.get_num_threads(), cpu_count()))  # torch does not heed a container's CPU quota
        return cls(device, _choose_precision(device, precision), precision in ("auto", "int8"))

    def fast_twin(self, model: Any) -> Any:
        """`model` on this device at this precision, for forward passes. `model` itself stays float32."""
        model.to(self.device)
        for path, layer in list(model.named_modules()):
            if type(layer).__name__ == "NewGELUActivation":  # the same function, in one kernel instead of eight
                model.set_submodule(path, torch.nn.GELU(approximate="tanh"))
        if self.precision == "fp32":
            return model
        return _bfloat16_twin(model) if self.precision == "bf16" else int8.quantized_twin(model)


def _bfloat16_twin(model: Any) -> Any:
    """The weights are cast before the model is copied, so that they are never held twice in float32."""
    weights = (weight for weight in model.parameters() if weight.is_floating_point())
    cast = {id(weight): torch.nn.Parameter(weight.bfloat16(), weight.requires_grad) for weight in weights}
    return copy.deepcopy(model, cast).to(torch.bfloat16)


def _choose_device(device: str) -> str:
    if device not in DEVICES:
        raise UsageError(f"Unknown device {device!r}. Choose from {', '.join(DEVICES)}.")
    present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if device == "auto":
        return "cuda" if present["cuda"] else "cpu"  # MPS is untested, so `auto` never picks it
    if not present[device]:
        raise UsageError(f"This build of torch finds no {device} device here. Use --device cpu or auto.")
    return device


def _choose_precision(device: str, precision: str) -> str:
    if precision not in PRECISIONS:
        raise UsageError(f"Unknown precision {precision!r}. Choose from {', '.join(PRECISIONS)}.")
    if precision == "int8" and not (device == "cpu" and int8.available()):
        raise UsageError("int8 needs --device cpu and an x86 processor with AVX2. Use --precision auto.")
    if precision != "auto":
        return precision
    if native_bfloat16(device):
        return "bf16"
    return "int8" if device == "cpu" and int8.available() else "fp32"


def native_bfloat16(device: str) -> bool:
    """Whether bfloat16 runs in hardware. Emulated, it is many times slower than float32."""
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    # Private torch functions; a missing one counts as False.
    probes = ("_is_amx_tile_supported", "_is_avx512_bf16_supported")
    return device == "cpu" and any(getattr(torch.cpu, probe, bool)() for probe in probes)

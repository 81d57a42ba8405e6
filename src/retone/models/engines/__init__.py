"""What runs the drafter's language model: ONNX Runtime in int8 where it can, and plain transformers elsewhere."""

from __future__ import annotations

from retone.models.engines.conversion import converted
from retone.models.engines.onnx_runtime import OnnxEngine
from retone.models.engines.protocol import Engine
from retone.models.engines.transformers_model import TransformersEngine
from retone.models.runtime import Runtime
from retone.progress import loading


def load_engine(name: str, runtime: Runtime) -> Engine:
    with loading(name):
        folder = converted(name) if runtime.device == "cpu" and runtime.may_quantise else None
        return OnnxEngine(name, folder) if folder else TransformersEngine(name, runtime)

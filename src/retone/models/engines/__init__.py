"""What runs the drafter's language model: ONNX Runtime in int8 where it can, and plain transformers elsewhere."""

from __future__ import annotations

from retone.models.engines.conversion import convertible
from retone.models.engines.onnx_runtime import OnnxEngine
from retone.models.engines.protocol import Engine
from retone.models.engines.transformers_model import TransformersEngine
from retone.models.loading import load_config, weight_files
from retone.models.runtime import Runtime
from retone.progress import loading


def load_engine(name: str, runtime: Runtime) -> Engine:
    if runtime.device == "cpu" and runtime.may_quantise and convertible(load_config(name)) and weight_files(name):
        with loading(name):
            return OnnxEngine(name)
    return TransformersEngine(name, runtime)

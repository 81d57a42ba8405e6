"""Converting a model for ONNX Runtime: once, into the cache, and whole or not at all."""

from __future__ import annotations

import hashlib
import logging
import os
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from safetensors import SafetensorError, safe_open
from torch import Tensor

from retone.cache_folder import cache_folder
from retone.errors import ModelError
from retone.models.engines.rotation import BLOCK, LEVELS
from retone.progress import progress

GRAPH_FILE, EMBEDDINGS_FILE = "model.onnx", "embeddings.npy"
_FORMAT = 1  # raise it when the graph changes


def convertible(config: Any) -> bool:
    """Whether the model is a Llama with nothing that the graph lacks."""
    return bool(
        config.model_type == "llama"
        and config.hidden_act == "silu"
        and config.rope_parameters["rope_type"] == "default"
        and not (config.attention_bias or config.mlp_bias or hasattr(config, "quantization_config"))
        and config.head_dim % 16 == 0
        and not any(
            size % BLOCK
            for size in (config.hidden_size, config.intermediate_size, config.head_dim * config.num_attention_heads)
        )
    )


def converted(name: str, files: list[Path], config: Any, levels: int) -> Path:
    """The folder of the converted model. `files` are its safetensors, and `levels` its largest weight."""
    stamps = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    key = hashlib.sha256(ascii((_FORMAT, stamps)).encode()).hexdigest()[:24]
    folder = cache_folder() / "converted" / (key if levels == LEVELS else f"{key}-{levels}")
    if folder.is_dir():
        return folder
    partial = folder.with_suffix(".partial")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.is_dir():  # or another process has just made it
                logging.getLogger("retone").info("Converting %s to int8, in %s (first use only)", name, folder.parent)
                shutil.rmtree(partial, ignore_errors=True)  # what a killed run left
                partial.mkdir()
                _convert(files, config, partial, levels)
                partial.rename(folder)
    except (OSError, SafetensorError, KeyError) as error:
        shutil.rmtree(partial, ignore_errors=True)
        raise ModelError(
            f"Cannot convert {name} into {folder.parent}: {error}. Set RETONE_CACHE to a folder with room, "
            "or pass --precision fp32, which needs no conversion."
        ) from error
    return folder


def _convert(files: list[Path], config: Any, folder: Path, levels: int) -> None:
    from retone.models.engines.graph import WEIGHTS_FILE, LlamaGraph  # onnx is slow to import

    homes = {key: file for file in files for key in safe_open(file, "pt").keys()}  # noqa: SIM118

    def tensor(key: str) -> Tensor:
        found: Tensor = safe_open(homes[key], "pt").get_tensor(key)  # opened anew, so that read pages do not pile up
        return found

    np.save(folder / EMBEDDINGS_FILE, tensor("model.embed_tokens.weight").half().numpy())
    with (folder / WEIGHTS_FILE).open("wb") as weights, progress("Converting", config.num_hidden_layers) as advance:
        graph = LlamaGraph(config, tensor, weights, levels).build(advance)
        (folder / GRAPH_FILE).write_bytes(graph.SerializeToString())
    for path in folder.iterdir():  # on the disk before the rename says that they are
        with path.open("rb+") as file:
            os.fsync(file.fileno())

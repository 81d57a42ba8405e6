"""Converting a model for ONNX Runtime: once, into the cache, and whole or not at all."""

from __future__ import annotations

import hashlib
import json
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
from retone.models.engines.protocol import head_size
from retone.models.engines.rotation import BLOCK
from retone.progress import progress

GRAPH_FILE, EMBEDDINGS_FILE = "model.onnx", "embeddings.npy"
_SIZES_FILE = "sizes.json"  # of the other files, so that damage to one is noticed
_EMBEDDINGS = "model.embed_tokens.weight"
_FORMAT = 3  # raise it when the graph changes


def convertible(config: Any) -> bool:
    """Whether the model is a Llama with nothing that the graph lacks."""
    return bool(
        config.model_type in ("llama", "smollm3")
        and not getattr(config, "sliding_window", None)
        and config.hidden_act == "silu"
        and config.rope_parameters["rope_type"] == "default"
        and not (config.attention_bias or config.mlp_bias or hasattr(config, "quantization_config"))
        and head_size(config) % 16 == 0
        and not any(
            size % BLOCK
            for size in (config.hidden_size, config.intermediate_size, head_size(config) * config.num_attention_heads)
        )
    )


def converted(name: str, files: list[Path], config: Any, levels: int) -> Path:
    """The folder of the converted model. `files` are its safetensors, and `levels` its largest weight."""
    stamps = [(file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    source, version = (_digest(part) for part in ((str(files[0].resolve()), levels), (_FORMAT, stamps)))
    folder = cache_folder() / "converted" / f"{source}-{version}"
    if _is_whole(folder):
        return folder
    partial = folder.with_suffix(".partial")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_name(f"{source}.lock")):
            if not _is_whole(folder):  # or another process has just made it
                logging.getLogger("retone").info("Converting %s to int8, in %s (first use only)", name, folder.parent)
                for outdated in folder.parent.glob(f"{source}-*"):  # damaged, unfinished, or of older weights
                    shutil.rmtree(outdated, ignore_errors=True)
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


def _digest(parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]


def _sizes(folder: Path) -> str:
    return json.dumps({path.name: path.stat().st_size for path in sorted(folder.iterdir()) if path.name != _SIZES_FILE})


def _is_whole(folder: Path) -> bool:
    return (folder / _SIZES_FILE).is_file() and (folder / _SIZES_FILE).read_bytes() == _sizes(folder).encode()


def _convert(files: list[Path], config: Any, folder: Path, levels: int) -> None:
    from retone.models.engines.graph import HEAD, WEIGHTS_FILE, LlamaGraph  # onnx is slow to import

    homes = {key: file for file in files for key in safe_open(file, "pt").keys()}  # noqa: SIM118

    def tensor(key: str) -> Tensor:
        key = _EMBEDDINGS if key == HEAD and HEAD not in homes else key  # a head that is stored is not tied
        found: Tensor = safe_open(homes[key], "pt").get_tensor(key)  # opened anew, so that read pages do not pile up
        return found

    np.save(folder / EMBEDDINGS_FILE, tensor(_EMBEDDINGS).half().numpy())
    with (folder / WEIGHTS_FILE).open("wb") as weights, progress("Converting", config.num_hidden_layers) as advance:
        graph = LlamaGraph(config, tensor, weights, levels).build(advance)
        (folder / GRAPH_FILE).write_bytes(graph.SerializeToString())
    (folder / _SIZES_FILE).write_text(_sizes(folder))
    for path in folder.iterdir():  # on the disk before the rename says that they are
        with path.open("rb+") as file:
            os.fsync(file.fileno())

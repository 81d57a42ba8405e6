"""Converting a model for ONNX Runtime: once, into the cache, and whole or not at all."""

from __future__ import annotations

import hashlib
import json
import logging
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from filelock import FileLock
from safetensors import SafetensorError, safe_open
from torch import Tensor

from retone.cache_folder import cache_folder
from retone.errors import ModelError
from retone.models.engines.protocol import head_size
from retone.models.engines.rotation import BLOCK
from retone.models.engines.sessions import largest_weight
from retone.models.loading import load_config, load_tokenizer, weight_files
from retone.models.tokens import Tokens
from retone.progress import progress

GRAPH_FILE, EMBEDDINGS_FILE = "model.onnx", "embeddings.npy"
_SIZES_FILE = "sizes.json"  # of the other files, so that damage to one is noticed
_EMBEDDINGS = "model.embed_tokens.weight"
_FORMAT = 4  # raise it when the graph or the files change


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


def converted(name: str) -> Path | None:
    """The folder of the converted model, or None for a model that cannot be converted.

    Once the folder exists, this needs nothing from transformers.
    """
    home, files = cache_folder() / "converted", weight_files(name)
    if not files:
        return None
    try:
        if home.is_dir() and _is_whole(folder := _folder(home, files, largest_weight(home))):
            return folder
        config = load_config(name)
        if not (convertible(config) and (tokens := Tokens(load_tokenizer(name), config)).can_be_saved):
            return None
        levels = largest_weight(home)
        folder = _folder(home, files, levels)  # only now is it certain that the config and tokenizer are downloaded
        source = folder.name.partition("-")[0]
        with FileLock(home / f"{source}.lock"):
            if not _is_whole(folder):  # or another process has just made it
                logging.getLogger("retone").info("Converting %s to int8, in %s (first use only)", name, home)
                for outdated in home.glob(f"{source}-*"):  # damaged, unfinished, or of older weights
                    shutil.rmtree(outdated, ignore_errors=True)
                with TemporaryDirectory(".partial", f"{source}-", home) as scratch:
                    _convert(files, config, tokens, levels, Path(scratch, "model"))
                    Path(scratch, "model").rename(folder)
    except (OSError, SafetensorError, KeyError) as error:
        raise ModelError(
            f"Cannot convert {name} into {home}: {error}. Set RETONE_CACHE to a folder with room, "
            "or pass --precision fp32, which needs no conversion."
        ) from error
    return folder


def _folder(home: Path, files: list[Path], levels: int) -> Path:
    """Its name is a digest of where the weights are, and then one of the sizes and times of the model's files."""
    described = [path for path in sorted(files[0].parent.glob("*.json")) if path.name.startswith(("config", "token"))]
    stamps = [(file.stat().st_size, file.stat().st_mtime_ns) for file in (*files, *described)]
    return home / f"{_digest((str(files[0].resolve()), levels))}-{_digest((_FORMAT, stamps))}"


def _digest(parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]


def _sizes(folder: Path) -> str:
    return json.dumps({path.name: path.stat().st_size for path in sorted(folder.iterdir()) if path.name != _SIZES_FILE})


def _is_whole(folder: Path) -> bool:
    return (folder / _SIZES_FILE).is_file() and (folder / _SIZES_FILE).read_bytes() == _sizes(folder).encode()


def _convert(files: list[Path], config: Any, tokens: Tokens, levels: int, folder: Path) -> None:
    from retone.models.engines.graph import HEAD, WEIGHTS_FILE, LlamaGraph  # onnx is slow to import

    homes = {key: file for file in files for key in safe_open(file, "pt").keys()}  # noqa: SIM118

    def tensor(key: str) -> Tensor:
        key = _EMBEDDINGS if key == HEAD and HEAD not in homes else key  # a head that is stored is not tied
        found: Tensor = safe_open(homes[key], "pt").get_tensor(key)  # opened anew, so that read pages do not pile up
        return found

    folder.mkdir()
    tokens.save(folder)
    np.save(folder / EMBEDDINGS_FILE, tensor(_EMBEDDINGS).half().numpy())
    with (folder / WEIGHTS_FILE).open("wb") as weights, progress("Converting", config.num_hidden_layers) as advance:
        graph = LlamaGraph(config, tensor, weights, levels).build(advance)
        (folder / GRAPH_FILE).write_bytes(graph.SerializeToString())
    (folder / _SIZES_FILE).write_text(_sizes(folder))
    for path in folder.iterdir():  # on the disk before the rename says that they are
        with path.open("rb+") as file:
            os.fsync(file.fileno())

"""Finding a model and its files: in a folder, in the hub's cache, and only then on the network.

The hub's client is slow to import, so it is imported only for a model that is not a folder.
"""

from __future__ import annotations

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from retone.errors import ModelError, lacks_memory
from retone.models.editors import ADAPTER_CONFIG, pinned_revision
from retone.settings.presets import built_in_models

CONFIG = "config.json"
_WEIGHTS, _INDEX = "model.safetensors", "model.safetensors.index.json"
_PICKLES = (".pkl", ".pickle", ".joblib", ".pt", ".pth")

T = TypeVar("T")


def locate(name: str, revision: str | None = None) -> str:
    """A folder's path or a hub name, as transformers should be given it."""
    path = Path(name).expanduser()
    if path.exists() and name in built_in_models():  # otherwise transformers would load the local path of that name
        return _snapshot(name, revision)
    if path.is_dir():
        if not any((path / file).is_file() for file in (CONFIG, ADAPTER_CONFIG)):
            raise ModelError(f"The folder {name} holds no model: it has no {CONFIG}.")
        # Use an absolute path, or it would later be mistaken for the built-in model of that name.
        return str(path.resolve() if str(path) in built_in_models() else path)
    if path.suffix in _PICKLES and path.is_file():
        raise ModelError(
            f"{name} is a pickle, which can run any code, so retone does not open it. "
            "If you trust it, load it in a module of your own, and name that as module:object."
        )
    if path.exists() or path.is_absolute() or name.startswith((".", "~")) or name.count("/") > 1 or not name.strip():
        raise ModelError(f"There is no model folder {name!r}.")
    if not _cached(name, revision):
        logging.getLogger("retone").info("Downloading %s (first use only)", name)
    return name


def cache_first(load: Callable[..., T], name: str, *, revision: str | None = None, **options: Any) -> T:
    """Call `load` on the cached copy, and use the network only if that copy is missing or incomplete."""
    if not Path(name).is_dir() and (folder := _cached(name, revision)):
        try:
            return load(str(folder), **options)  # as a folder, since some loaders ignore `local_files_only`
        except Exception as error:  # each loader has its own error for a missing file
            if lacks_memory(error):
                raise
    return load(name, revision=revision or pinned_revision(name), **options)


def model_file(name: str, file: str, revision: str | None = None) -> Path | None:
    """The path of one of a model's files, or None if it has no such file. `name` comes from `locate`."""
    if (found := _on_disk(name, file, revision)) or Path(name).is_dir():
        return found
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError

    if folder := _cached(name, revision):
        revision = folder.name  # asking for a branch would move the cache to its newest commit, and change the model
        if try_to_load_from_cache(name, file, revision=revision):  # the hub has already said that there is none
            return None
        try:  # one quick try, since a download retries for half a minute and a cached model must start offline
            get_hf_file_metadata(hf_hub_url(name, CONFIG, revision=revision), timeout=2)
        except Exception:  # the types depend on which HTTP library the hub's client uses
            return None
    with suppress(EntryNotFoundError):
        return Path(hf_hub_download(name, file, revision=revision or pinned_revision(name)))
    return None


def safetensors_of(name: str) -> list[Path]:
    """All of a model's safetensors, or none."""
    if not _on_disk(name, _INDEX) and (whole := model_file(name, _WEIGHTS)):
        return [whole]
    index = model_file(name, _INDEX)
    parts = sorted(set(json.loads(index.read_bytes())["weight_map"].values())) if index else []
    files = [file for part in parts if (file := model_file(name, part))]
    return files if len(files) == len(parts) else []


def is_adapter(name: str, revision: str | None = None) -> bool:
    """Whether `name` is a `peft` adapter, which must be applied to the base model that it names."""
    if name in built_in_models() or _on_disk(name, CONFIG, revision):
        return _on_disk(name, ADAPTER_CONFIG, revision) is not None
    return model_file(name, ADAPTER_CONFIG, revision) is not None


def bytes_arriving(name: str) -> int:
    """The bytes received so far of a hub model's files that are still downloading."""
    from huggingface_hub.constants import HF_HUB_CACHE

    with suppress(OSError):  # a file may finish, and be renamed, while we look
        parts = Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}", "blobs").glob("*.incomplete")
        return sum(part.stat().st_size for part in parts)
    return 0


def _on_disk(name: str, file: str, revision: str | None = None) -> Path | None:
    folder = Path(name) if Path(name).is_dir() else _cached(name, revision)
    return folder / file if folder and (folder / file).is_file() else None


def _cached(name: str, revision: str | None) -> Path | None:
    """The model's folder in the hub's cache. A download with `local_files_only` can still make a telemetry request."""
    from huggingface_hub import try_to_load_from_cache

    revision = revision or pinned_revision(name)
    try:
        found = [try_to_load_from_cache(name, file, revision=revision) for file in (CONFIG, ADAPTER_CONFIG)]
    except ValueError as error:
        raise ModelError(f"{name!r} is neither a folder nor a model's name on the Hugging Face hub.") from error
    return next((Path(config).parent for config in found if isinstance(config, str)), None)


def _snapshot(name: str, revision: str | None) -> str:
    from huggingface_hub import snapshot_download

    if (folder := _cached(name, revision)) and (folder / _WEIGHTS).is_file():
        return str(folder)
    try:
        wanted = ["*.json", "*.txt", "*.safetensors"]
        return str(snapshot_download(name, revision=revision or pinned_revision(name), allow_patterns=wanted))
    except OSError as error:
        raise ModelError(f"Cannot load {name}: {error}") from error

"""Finding a model and its files: in a folder, in the hub's cache, and only then on the network."""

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

T = TypeVar("T")

_PICKLES = (".pkl", ".pickle", ".joblib", ".pt", ".pth")
_PATIENCE = 2.0  # seconds to wait for the hub's answer about a model that is already cached


def locate(name: str, revision: str | None = None) -> str:
    """A folder's path or a hub name, as transformers should be given it."""
    from huggingface_hub import snapshot_download

    path, revision = Path(name).expanduser(), revision or pinned_revision(name)
    if path.exists() and name in built_in_models():  # otherwise transformers would load the local path of that name
        if weights := _cached(name, "model.safetensors", revision):
            return str(weights.parent)
        try:
            return str(snapshot_download(name, revision=revision, allow_patterns=["*.json", "*.txt", "*.safetensors"]))
        except OSError as error:
            raise ModelError(f"Cannot load {name}: {error}") from error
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
    if not _is_cached(name, revision):
        logging.getLogger("retone").info("Downloading %s (first use only)", name)
    return name


def cache_first(load: Callable[..., T], name: str, *, revision: str | None = None, **options: Any) -> T:
    """Call `load` on the cached copy, and use the network only if that copy is missing or fails to load."""
    revision = revision or pinned_revision(name)
    if not Path(name).is_dir() and (config := _cached(name, CONFIG, revision)):
        try:
            return load(str(config.parent), **options)  # as a folder, since some loaders ignore `local_files_only`
        except Exception as error:  # each loader has its own error for a missing file
            if lacks_memory(error):
                raise
    return load(name, revision=revision, **options)


def model_file(name: str, file: str, revision: str | None = None) -> Path | None:
    """The path of one of a model's files, or None if it has no such file. `name` comes from `locate`."""
    from huggingface_hub import try_to_load_from_cache
    from transformers.utils import cached_file

    if Path(name).is_dir():
        return Path(name, file) if Path(name, file).is_file() else None
    config = _cached(name, CONFIG, revision) or _cached(name, ADAPTER_CONFIG, revision)
    # Ask for the cached commit. Asking for a branch would update the cache to its newest commit, changing the model.
    revision = config.parent.name if config else revision or pinned_revision(name)
    found = try_to_load_from_cache(name, file, revision=revision)  # a path, a "no such file" marker, or None
    if found is None and not (config and _hub_is_silent(name, revision)):
        lenient = {"_raise_exceptions_for_missing_entries": False, "_raise_exceptions_for_connection_errors": False}
        found = cached_file(name, file, revision=revision, **lenient)
    return Path(found) if isinstance(found, str) else None


def safetensors_of(name: str) -> list[Path]:
    if whole := model_file(name, "model.safetensors"):
        return [whole]
    index = model_file(name, "model.safetensors.index.json")
    parts = set(json.loads(index.read_bytes())["weight_map"].values()) if index else set()
    return [file for part in sorted(parts) if (file := model_file(name, part))]


def is_adapter(name: str, revision: str | None = None) -> bool:
    """Whether `name` is a `peft` adapter, which must be applied to the base model that it names."""
    if not Path(name).is_dir() and (_is_cached(name, revision) or name in built_in_models()):
        return _cached(name, ADAPTER_CONFIG, revision) is not None
    return model_file(name, ADAPTER_CONFIG, revision) is not None


def bytes_arriving(name: str) -> int:
    """The bytes received so far of a hub model's files that are still downloading."""
    from huggingface_hub.constants import HF_HUB_CACHE

    with suppress(OSError):  # a file may finish, and be renamed, while we look
        parts = Path(HF_HUB_CACHE, f"models--{name.replace('/', '--')}", "blobs").glob("*.incomplete")
        return sum(part.stat().st_size for part in parts)
    return 0


def _is_cached(name: str, revision: str | None) -> bool:
    return any(_cached(name, file, revision) for file in (CONFIG, ADAPTER_CONFIG))


def _cached(name: str, file: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        found = try_to_load_from_cache(name, file, revision=revision or pinned_revision(name))
    except ValueError as error:
        raise ModelError(f"{name!r} is neither a folder nor a model's name on the Hugging Face hub.") from error
    return Path(found) if isinstance(found, str) else None


def _hub_is_silent(name: str, revision: str | None) -> bool:
    """Whether the hub is unreachable. This tries once, whereas a download would try five times with waits between."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url
    from huggingface_hub.errors import HfHubHTTPError

    try:
        get_hf_file_metadata(hf_hub_url(name, CONFIG, revision=revision), timeout=_PATIENCE)
    except Exception as error:  # the error types depend on which HTTP library the hub client's version uses
        return not isinstance(error, HfHubHTTPError)
    return False

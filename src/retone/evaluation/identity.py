"""Which model exactly a name stands for, for cache keys and signatures."""

from __future__ import annotations

import hashlib
from functools import cache
from pathlib import Path

from retone.errors import ModelError
from retone.evaluation.cache import digest
from retone.models.locating import locate


def revision_of(name: str) -> str:
    """A checksum of a folder's files, or the commit of a model on the hub."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        return _commit(name)
    locate(name)  # refuses a folder that holds no model
    files = sorted(file for file in folder.iterdir() if file.is_file())
    return digest([(file.name, _checksum(file.resolve(), file.stat().st_mtime_ns)) for file in files])[:12]


def describe(name: str) -> str:
    """`name@revision`, with a folder known by its own name only, so that reports can be shared."""
    folder = Path(name).expanduser()
    return f"{folder.resolve().name if folder.is_dir() else name}@{revision_of(name)}"


@cache
def _checksum(file: Path, _modified: int) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


@cache
def _commit(name: str) -> str:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, "config.json")).parent.name[:12]
    except Exception as error:  # the hub client raises its HTTP library's errors as well as its own
        raise ModelError(
            f"{name!r} is not a folder, and cannot be fetched from the Hugging Face hub ({type(error).__name__})."
        ) from error

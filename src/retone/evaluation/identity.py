"""Which model exactly a name stands for, for cache keys and signatures."""

from __future__ import annotations

import hashlib
from functools import cache
from pathlib import Path

from retone.disk_cache import digest
from retone.errors import ModelError
from retone.models.locating import CONFIG, locate, model_file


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
    problem = f"{name!r} is not a folder, and cannot be fetched from the Hugging Face hub."
    try:
        config = model_file(name, CONFIG)
    except OSError as error:
        raise ModelError(problem) from error
    if config is None:
        raise ModelError(problem)
    return config.parent.name[:12]

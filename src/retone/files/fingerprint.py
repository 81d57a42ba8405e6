"""Checksums that tell whether a run's input and models are still the same."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any


def checksum(files: Iterable[Path], root: Path | None = None) -> str:
    """Of the files' contents, and of their names under `root` if one is given."""
    whole = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
        if root:
            whole.update(path.relative_to(root).as_posix().encode("utf-8", "surrogateescape"))
    return whole.hexdigest()


def folder_files(folder: Path) -> list[Path]:
    """A model folder's files, less hidden ones such as `.git` and a trainer's checkpoints."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.is_file() and not any(part.startswith((".", "checkpoint-")) for part in path.relative_to(folder).parts)
    )


def model_folders(settings: Any) -> Iterator[str]:
    """Each value, however deep in the settings, that names a model's folder on this disk."""
    if isinstance(settings, Mapping | list | tuple):
        for value in settings.values() if isinstance(settings, Mapping) else settings:
            yield from model_folders(value)
    elif isinstance(settings, str) and _is_model_folder(settings):
        yield settings


def _is_model_folder(name: str) -> bool:
    try:
        return bool(name) and (Path(name).expanduser() / "config.json").is_file()
    except (OSError, RuntimeError):  # not every string can be a path
        return False

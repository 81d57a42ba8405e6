"""Checksums that tell whether a run's input and models are still the same."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from retone.errors import FileError

_MODEL_CONFIGS = ("config.json", "adapter_config.json")
_NOT_THE_MODEL = re.compile(r"(^|/)(\.|checkpoint-)|\.partial/|\.(jsonl|csv|tsv|xlsx|parquet|gz|log)$")


def checksum(files: Iterable[Path], root: Path | None = None) -> str:
    """A SHA-256 of the files' contents, and of their paths relative to `root` if it is given."""
    whole = hashlib.sha256()
    for path in files:
        with path.open("rb") as file:
            whole.update(hashlib.file_digest(file, "sha256").digest())
        if root:
            whole.update(path.relative_to(root).as_posix().encode("utf-8", "surrogateescape"))
    return whole.hexdigest()


class Watch:
    """Notices when files change under a run that is reading them."""

    def __init__(self, files: Sequence[Path], name: str) -> None:
        self._files, self._name = files, name
        self._stamps = self._stamp()
        self.checksum = checksum(files)

    def check(self) -> None:
        stamps = self._stamp()
        if stamps != self._stamps and checksum(self._files) != self.checksum:  # a file may be touched and not changed
            raise FileError(f"{self._name} changed during the run. Put it back, and the same command goes on.")
        self._stamps = stamps

    def _stamp(self) -> list[tuple[int, int]]:
        return [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, self._files)]


def hub_commit(name: str, revision: str | None) -> str | None:
    """The commit that this machine has of a hub model. None if it is not downloaded, or `name` is not a hub model's."""
    from huggingface_hub import try_to_load_from_cache

    with suppress(ValueError):  # a path or a URL
        for file in _MODEL_CONFIGS:
            if isinstance(found := try_to_load_from_cache(name, file, revision=revision), str):
                return Path(found).parent.name
    return None


def folder_files(folder: Path) -> list[Path]:
    """A model folder's files, except hidden ones such as `.git`, training checkpoints and saved results."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return sorted(path for path in files if not _NOT_THE_MODEL.search(path.relative_to(folder).as_posix()))


def model_folders(settings: Any) -> Iterator[str]:
    """Each value, however deep in the settings, that names a model's folder on this disk."""
    if isinstance(settings, Mapping | list | tuple):
        for value in settings.values() if isinstance(settings, Mapping) else settings:
            yield from model_folders(value)
    elif isinstance(settings, str) and _is_model_folder(settings):
        yield settings


def _is_model_folder(name: str) -> bool:
    try:
        folder = Path(name).expanduser()
        return bool(name) and any((folder / file).is_file() for file in _MODEL_CONFIGS)
    except (OSError, RuntimeError):  # not every string can be a path
        return False

"""Getting a model's folder to workers that cannot see the driver's disk."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from retone.cache_folder import cache_folder
from retone.files.fingerprint import checksum, folder_files

_CHUNK_BYTES = 64 * 2**20


@dataclass(frozen=True)
class Parcel:
    """A folder in Ray's object store."""

    checksum: str
    chunks: Mapping[str, list[Any]]  # each file's object references, by its path in the folder

    @classmethod
    def of(cls, folder: Path, ray: Any) -> Parcel:
        files = folder_files(folder)
        chunks: dict[str, list[Any]] = {}
        for path in files:
            references = chunks[path.relative_to(folder).as_posix()] = []
            with path.open("rb") as file:
                while chunk := file.read(_CHUNK_BYTES):
                    references.append(ray.put(chunk))
        return cls(checksum(files, folder), chunks)

    def unpack(self) -> Path:
        """Copy the folder into this node's cache, unless another worker already has, and return its path."""
        import ray

        folder = cache_folder() / "shipped" / self.checksum[:32]
        if not folder.is_dir():
            folder.parent.mkdir(parents=True, exist_ok=True)
            draft = Path(tempfile.mkdtemp(dir=folder.parent))
            for name, references in self.chunks.items():
                (draft / name).parent.mkdir(parents=True, exist_ok=True)
                with (draft / name).open("wb") as file:
                    file.writelines(ray.get(reference) for reference in references)
            try:
                draft.rename(folder)
            except OSError:  # another worker was first
                shutil.rmtree(draft)
        return folder

"""Writing a report or a file of scores without overwriting anything by accident."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from retone.errors import FileError


def check_destinations(paths: Iterable[Path | None], inputs: Iterable[str | Path | None], overwrite: bool) -> None:
    """Refuse a path that cannot be written or would overwrite a file. Call this before the slow work."""
    taken = {Path(name).resolve() for name in inputs if name}
    for path in filter(None, paths):
        if path.resolve() in taken:
            raise FileError(f"{path} is already an input or an output of this command. Choose another name.")
        if path.is_dir() or not os.access(path.parent, os.W_OK) or not path.parent.is_dir():
            raise FileError(f"Cannot write {path}: it is a folder, or its folder is missing or read-only.")
        if path.exists() and not overwrite:
            raise FileError(f"{path} exists. Pass --overwrite to replace it.")
        taken.add(path.resolve())


def write_whole(path: Path, text: str) -> None:
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")
        partial.replace(path)
    except OSError as error:
        raise FileError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        partial.unlink(missing_ok=True)

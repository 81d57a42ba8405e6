"""Checking where a report or a plot will go, before the slow work that makes it."""

from __future__ import annotations

import os
from pathlib import Path

from retone.errors import FileError


def check_destination(path: Path, overwrite: bool, *inputs: str | Path | None) -> None:
    if path.resolve() in {Path(name).resolve() for name in inputs if name}:
        raise FileError(f"{path} is already an input of this command. Choose another name.")
    if path.is_dir() or not os.access(path.parent, os.W_OK) or not path.parent.is_dir():
        raise FileError(f"Cannot write {path}: it is a folder, or its folder is missing or read-only.")
    if path.exists() and not overwrite:
        raise FileError(f"{path} exists. Pass --overwrite to replace it.")

"""Putting a set in a data folder, whole or not at all."""

from __future__ import annotations

import logging
import tempfile
from pathlib import Path

from retone.errors import FileError
from retone.evaluation.data.sets import SETS


def credits(name: str) -> list[str]:
    return [f"{name}: {source.credit}, from {source.name}. Licence: {source.licence}." for source in SETS[name].sources]


def fetch(name: str, data: Path) -> None:
    """Make `data/name`. If it is there already, the set's own files are replaced and any others stay."""
    logging.getLogger("retone").info("Fetching %s into %s", name, data / name)
    files = SETS[name].files()
    try:
        data.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=f".{name}.", dir=data) as scratch:
            new = Path(scratch, name)
            for path, text in files.items():
                (new / path).parent.mkdir(parents=True, exist_ok=True)
                (new / path).write_text(text, "utf-8", newline="")
            for path in [f"{name}/{path}" for path in files] if (data / name).exists() else [name]:
                (data / path).parent.mkdir(exist_ok=True)
                Path(scratch, path).replace(data / path)
    except OSError as error:
        raise FileError(f"Cannot write {data / name}: {error.strerror}.") from error

"""The `--trace` file: every step of every chain, as JSON Lines."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from retone.errors import FileError
from retone.files.spelling import as_json
from retone.files.writers.textual import utf8
from retone.results import Result


def start_trace(path: Path, keep_bytes: int) -> None:
    """Cut the file back to `keep_bytes`: what the finished rows of a resumed run wrote, or nothing."""
    if (path.stat().st_size if path.exists() else 0) < keep_bytes:
        raise FileError(f"{path} has lost steps of the unfinished run. Put the file back, or start the run again.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        if path.is_file():
            file.truncate(keep_bytes)


def append_trace(path: Path, results: Iterable[Result]) -> int:
    """Add the results' steps durably, and return the file's new length."""
    with path.open("ab") as file:
        for result in results:
            for step in result.trace:
                fields = {"row": result.row, "target": result.target, **step._asdict(), "energies": dict(step.energies)}
                file.write(utf8(f"{as_json(fields)}\n"))
        file.flush()
        if not path.is_file():  # a pipe or a terminal
            return 0
        os.fsync(file.fileno())
        return file.tell()

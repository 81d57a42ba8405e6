"""The `--trace` file: every step of every chain, as JSON Lines."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from retone.errors import FileError, UsageError
from retone.files.spelling import as_json, utf8
from retone.results import Result


class TraceFile:
    """The journal saves `mark`, so that a resumed run can recognise its trace file and cut off unfinished rows."""

    def __init__(self, path: Path, earlier: Mapping[str, Any], *, overwrite: bool) -> None:
        self._path, self._bytes, self._sum = path, earlier.get("bytes", 0), 0
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists() and not path.is_file():  # a pipe or a terminal
            return
        with path.open("a+b") as file:
            file.seek(0)
            start = file.read(7)
            file.seek(0)
            while part := file.read(min(2**20, self._bytes - file.tell())):
                self._sum = zlib.crc32(part, self._sum)
            own = b'{"row":'.startswith(start) and (self._bytes or earlier.get("name") == path.name)
            if self._bytes and not (own and file.tell() == self._bytes and earlier.get("sum", self._sum) == self._sum):
                raise FileError(f"{path} is not the unfinished run's trace. Name that file, or start the run again.")
            if start and not own and not overwrite:
                raise UsageError(f"{path} exists. Pass --overwrite to replace it.")
            file.truncate(self._bytes)

    @property
    def mark(self) -> dict[str, Any]:
        return {"name": self._path.name, "bytes": self._bytes, "sum": self._sum}

    def append(self, results: Iterable[Result]) -> None:
        with self._path.open("ab") as file:
            for result in results:
                for step in result.trace:
                    own = {"row": result.row, "target": result.target, **step._asdict(), "energies": {**step.energies}}
                    file.write(line := utf8(f"{as_json(own)}\n"))
                    self._sum = zlib.crc32(line, self._sum)
            file.flush()
            if self._path.is_file():
                os.fsync(file.fileno())
                self._bytes = file.tell()

"""An append-only file of JSON lines. Each ends with a running CRC, which reveals changed, lost or repeated lines."""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from retone.errors import FileError

VERSION = 3  # the journal's format. Version 1 has no checksums, and 1 and 2 recorded `on_fail` differently

_SUM = b', "sum": %d}\n'


class Position(NamedTuple):
    """The end of an entry: the file's length and its CRC up to there."""

    bytes: int = 0
    sum: int = 0


class Entries:
    def __init__(self, path: Path) -> None:
        self.path, self.end = path, Position()  # what follows `end` is dropped by the next `append`

    def append(self, entry: Mapping[str, Any]) -> None:
        line = json.dumps(entry).encode()[:-1]
        line += _SUM % zlib.crc32(line, self.end.sum)
        with self.path.open("ab") as file:
            if file.tell() < self.end.bytes:
                raise self.damaged()
            file.truncate(self.end.bytes)
            file.write(line)
            file.flush()
            os.fsync(file.fileno())
        self.end = Position(self.end.bytes + len(line), zlib.crc32(line, self.end.sum))

    def undamaged(self) -> Iterator[tuple[dict[str, Any], Position]]:
        """Yield each entry and the position where it ends, stopping at the first damaged one."""
        with suppress(FileNotFoundError, ValueError), self.path.open("rb") as file:
            position, version = Position(), None
            for line in file:
                if not isinstance(entry := json.loads(line), dict) or not line.endswith(b"\n"):
                    return
                if (version := version or entry.get("version", VERSION)) not in range(1, VERSION + 1):
                    raise FileError(
                        f"{self.path.parent} was written by another version of retone. "
                        "Finish the run with that version, or delete the folder to start again."
                    )
                ending = _SUM % zlib.crc32(line.rpartition(b', "sum": ')[0], position.sum)
                if (version != 1 or "sum" in entry) and not line.endswith(ending):
                    return
                position = Position(position.bytes + len(line), zlib.crc32(line, position.sum))
                yield entry, position

    def written(self) -> Iterator[dict[str, Any]]:
        """Every entry up to `end`."""
        for entry, position in self.undamaged():
            yield entry
            if position == self.end:
                return
        raise self.damaged()

    def damaged(self) -> FileError:
        return FileError(f"{self.path} was damaged during the run. Rerun the command to resume at the last good batch.")

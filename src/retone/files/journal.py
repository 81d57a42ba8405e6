"""A run that survives being stopped.

Results wait in a folder beside the output, `OUTPUT.partial`, whose journal gains one line for each finished batch.
Only when all are there is the output written, and then renamed into place. So every format resumes the same way.
"""

from __future__ import annotations

import json
import logging
import os
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

from filelock import FileLock, Timeout

from retone.errors import FileError, ModelError, UsageError
from retone.files.fingerprint import checksum
from retone.files.layout import Fields

VERSION = 1  # of the journal's format
_SYNC_SECONDS = 0.1  # batches quicker than this share a sync; a power cut can lose that much work, and a kill none

log = logging.getLogger("retone")


class Journal:
    """Made by `open_journal`. Call `begin`, then `add` for each batch, then `publish`."""

    def __init__(self, output: Path, overwrite: bool) -> None:
        self.output = output
        self.folder = output.with_name(f"{output.name}.partial")
        self.rows = 0  # finished so far
        self.trace_bytes = 0  # the length of the trace file after those rows
        self.path = self.folder / "journal.jsonl"
        self._overwrite = overwrite
        self._staged = self.folder / "output"
        self._identity: dict[str, Any] | None = None
        self._release: str | None = None
        self._sound_bytes = 0
        self._staged_whole = False
        self._written: str | None = None  # the checksum of an output that this run published with rows to try again
        self._synced_at = time.monotonic()

    @property
    def resumed(self) -> bool:
        return self._identity is not None

    @property
    def is_blank(self) -> bool:
        """Whether this run began the journal, and has put no row in it."""
        return self._sound_bytes > 0 and not self.rows and not self.resumed

    def load(self) -> None:
        """Read what an earlier run left, as far as its last whole line."""
        for entry, end in self._entries():
            if self._identity is None:
                if entry.get("version") != VERSION:
                    raise FileError(
                        f"{self.folder} was written by another version of retone. "
                        "Finish the run with that version, or delete the folder to start again."
                    )
                self._identity, self._release = entry["identity"], entry.get("release")
            self.rows += len(entry.get("rows", ()))
            self.trace_bytes = entry.get("trace_bytes", self.trace_bytes)
            self._staged_whole = "staged" in entry
            self._written = entry.get("written", self._written)
            self._sound_bytes = end
        if not self._published:
            self.check_output_is_free()

    def begin(self, identity: Mapping[str, Any]) -> None:
        """Start, or go on. `identity` is all that the user chose, and must be what the earlier run had."""
        identity = json.loads(json.dumps(identity, default=str))  # TOML has dates
        if self._identity != identity and self._written and self._published:  # that run is over, and this is another
            self.rows, self.trace_bytes, self._staged_whole, self._written = 0, 0, False, None
            self.check_output_is_free()
        if self._identity is not None and self._identity != identity and self.rows:
            raise FileError(
                f"{self.folder} holds {self.rows:,} rows of an unfinished run, and these have changed since: "
                f"{', '.join(_differences(self._identity, identity))}. Undo that, or delete the folder to start again."
            )
        if self._identity != identity:
            self._sound_bytes = 0
            self._append({"version": VERSION, "release": version("retone"), "identity": identity})
            _sync_folder(self.folder)
            _sync_folder(self.folder.parent)
        elif self._release != version("retone"):
            log.warning("retone %s began this run. This release may rewrite the other rows differently.", self._release)

    def add(self, rows: list[list[Fields]], trace_bytes: int = 0) -> None:
        """Make a batch durable: for each of its rows, that row's results."""
        self._append(
            {"rows": rows, "trace_bytes": trace_bytes}, sync=time.monotonic() - self._synced_at >= _SYNC_SECONDS
        )
        self.rows += len(rows)

    def replace(self, rows: Mapping[int, list[Fields]], trace_bytes: int = 0) -> None:
        """New results for finished rows, by their places among them."""
        self._append({"again": rows, "trace_bytes": trace_bytes})
        self._staged_whole = False

    def results(self) -> Iterator[list[Fields]]:
        """Each finished row's results, in order."""
        again = {int(at): row for entry, _ in self._entries() for at, row in entry.get("again", {}).items()}
        rows = (row for entry, _ in self._entries() for row in entry.get("rows", ()))
        return (again.get(at, row) for at, row in enumerate(rows))

    def publish(self, write: Callable[[IO[bytes]], None], *, keep: bool = False) -> None:
        """Have `write` make the output, and put it in place in one step. With `keep`, the run can still be resumed."""
        if not self._published:
            if self._staged_whole:  # an earlier run got this far, but what it staged is about to be rewritten
                self._append({})
            self._stage(write)
            self.check_output_is_free()
            self._append({"staged": True, **({"written": checksum([self._staged])} if keep else {})})
            self._staged.replace(self.output)
            _sync_folder(self.output.parent)
        if not keep:
            self.path.unlink()

    def _stage(self, write: Callable[[IO[bytes]], None]) -> None:
        try:
            with self._staged.open("wb") as file:
                write(file)
                file.flush()
                os.fsync(file.fileno())
            if self.output.exists():
                shutil.copymode(self.output, self._staged)  # a private file stays private
        except BaseException:
            self._staged.unlink(missing_ok=True)
            raise

    @property
    def _published(self) -> bool:
        """Whether an earlier run was stopped between renaming the output and tidying up."""
        return self._staged_whole and not self._staged.exists() and self.output.exists()

    def check_output_is_free(self) -> None:
        """An output that is still as this run left it may be replaced."""
        if self.output.exists() and not (
            self._overwrite or (self._written and checksum([self.output]) == self._written)
        ):
            raise FileError(f"{self.output} exists. Pass --overwrite to replace it.")

    def _append(self, entry: Mapping[str, Any], *, sync: bool = True) -> None:
        line = json.dumps(entry).encode() + b"\n"
        with self.path.open("ab") as file:
            if file.tell() != self._sound_bytes:
                file.truncate(self._sound_bytes)  # a line that a crash left half written
            file.write(line)
            file.flush()
            if sync:
                os.fsync(file.fileno())
                self._synced_at = time.monotonic()
        self._sound_bytes += len(line)

    def _entries(self) -> Iterator[tuple[dict[str, Any], int]]:
        """Each whole line, and the offset of its end."""
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            end = 0
            for line in file:
                try:
                    entry = json.loads(line)
                except ValueError:
                    return
                if not line.endswith(b"\n") or not isinstance(entry, dict):
                    return
                end += len(line)
                yield entry, end


@contextmanager
def open_journal(output: Path, *, overwrite: bool = False) -> Iterator[Journal]:
    """Take sole charge of `output`. The lock is the operating system's, so it ends with the process."""
    journal = Journal(output.resolve() if output.is_symlink() else output, overwrite)
    lock = FileLock(journal.folder / "lock", timeout=0)
    try:
        journal.folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout as error:
        raise FileError(f"Another run is writing {output}. Wait for it, or choose another --output.") from error
    except OSError as error:
        raise FileError(f"Cannot write {output}: {error.strerror}.") from error
    try:
        journal.load()
        yield journal
    except (ModelError, UsageError):
        if journal.is_blank:  # the run never got going, so there is nothing to resume
            journal.path.unlink()
        raise
    finally:
        lock.release()
        if not journal.path.exists():
            with suppress(OSError):
                Path(lock.lock_file).unlink(missing_ok=True)
                journal.folder.rmdir()


def _differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> Iterator[str]:
    for key in {**old, **new}:
        before, after = old.get(key), new.get(key)
        if isinstance(before, dict) and isinstance(after, dict):
            yield from (f"{key}.{inner}" for inner in _differences(before, after))
        elif before != after:
            yield key


def _sync_folder(folder: Path) -> None:
    """Make a new or renamed entry durable, where the system allows a folder to be synced."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

"""A journal of finished rows, so that a stopped run can be resumed.

Results are kept in a folder beside the output, `OUTPUT.partial`, whose journal gains one line for each finished batch.
The output is written, and renamed into place, only when every row is done. So every format resumes the same way.

The first line is {"version", "release", "identity"}. In later lines, `rows` holds each row's list of results, and
`again` holds new results for earlier rows that were retried. `commits` gives the version of each hub model in use.
"""

from __future__ import annotations

import json
import logging
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from retone.errors import FileError, ModelError, UsageError
from retone.files.entries import VERSION, Entries, Position
from retone.files.fingerprint import checksum
from retone.files.layout import Fields
from retone.results import Edit, apply_edits
from retone.settings.gone import dotted, is_gone
from retone.settings.schema import WORDS

_FIELDS = {"row", "text", "target", "output", "status", "edits"}

log = logging.getLogger("retone")


class Journal:
    """Made by `open_journal`. Call `begin`, then `add` for each batch, then `publish`."""

    trace: dict[str, Any]  # where the trace file ends after the finished rows
    commits: dict[str, str]  # of the hub models that made those rows, by name
    _written: str | None  # the published output's checksum, if the journal was kept so that rows can be retried

    def __init__(self, output: Path, overwrite: bool) -> None:
        self.output = output
        self.folder = output.with_name(f"{output.name}.partial")
        self.path = self.folder / "journal.jsonl"
        self._overwrite, self._staged, self._entries = overwrite, self.folder / "output", Entries(self.path)
        self._identity: dict[str, Any] | None = None
        self._release: str | None = None
        self._version = VERSION
        self._forget()

    @property
    def is_blank(self) -> bool:
        """Whether this run began the journal, and has put no row in it."""
        return self._entries.end.bytes > 0 and not self.rows and self._identity is None

    def load(self, numbers: Iterator[int] | None = None) -> None:
        """Read an earlier run's journal, up to the first entry that is damaged or whose rows do not match `numbers`."""
        self._forget()
        for entry, end in self._entries.undamaged():
            if not self._entries.end.bytes:
                self._identity, self._release = entry.get("identity"), entry.get("release")
                self._version = entry.get("version", VERSION)
            rows = entry.get("rows", ())
            if numbers and [*map(_number, rows)] != [*islice(numbers, len(rows))]:
                break
            self.rows += len(rows)
            self.trace = {"bytes": entry["trace_bytes"]} if "trace_bytes" in entry else entry.get("trace", self.trace)
            self._staged_whole, self._written = entry.get("staged", False), entry.get("written", self._written)
            self.commits |= entry.get("commits", {})
            self._entries.end = end
        if not self._published:
            self.check_output_is_free()

    def begin(self, identity: Mapping[str, Any], numbers: Iterable[int]) -> None:
        """Start or resume a run. `identity` holds the user's choices, and `numbers` are the run's row numbers."""
        identity = json.loads(json.dumps(identity, default=str))  # TOML has dates
        if self._identity and self._version < 3:
            self._identity = _from_version_2(self._identity, identity)
        elif old := self._identity:
            old |= {k: identity[k] for k in ("preset", "config") if _drops_gone_keys(old.get(k), identity.get(k))}
        if self._identity and self._unpinned(self._identity) == self._unpinned(identity):
            self.load(iter(numbers))
            if self._release != version("retone"):
                log.warning("retone %s began this run. This one may rewrite the other rows differently.", self._release)
            return
        if self.rows and not (self._written and self._published):  # a published run does not block a new one
            changed = ", ".join(_differences(self._identity or {}, identity))
            raise FileError(
                f"{self.folder} holds {self.rows:,} rows of an unfinished run, and these have changed since: "
                f"{changed}. Undo that, or delete the folder to start again."
            )
        self._forget()
        self.check_output_is_free()
        self._entries.append({"version": VERSION, "release": version("retone"), "identity": identity})
        _sync_folder(self.folder)
        _sync_folder(self.folder.parent)

    def _unpinned(self, identity: dict[str, Any]) -> dict[str, Any]:
        """Once a model's commit is noted, `note_commit` guards it, and any `--revision` that leads there will do."""
        styles = identity.get("style", ())
        return identity | {
            "style": [one | {"revision": None} if one.get("model") in self.commits else one for one in styles]
        }

    def note_commit(self, name: str, commit: str) -> None:
        """Call this before adding rows, so that a hub model which has changed adds none."""
        if name not in self.commits:
            self._entries.append({"commits": {name: commit}})
        if self.commits.setdefault(name, commit) != commit:
            raise FileError(
                f"{name} has changed since this run began with its commit {self.commits[name]}. "
                f"If it is the --style, pass that as --revision. Or delete {self.folder} to start again."
            )

    def add(self, rows: list[list[Fields]], trace: Mapping[str, Any] | None = None) -> None:
        """Make a batch durable: for each of its rows, that row's results."""
        self._entries.append({"rows": rows, "trace": trace or {}})
        self.rows += len(rows)

    def replace(self, rows: Mapping[int, list[Fields]], trace: Mapping[str, Any] | None = None) -> None:
        """Record new results for finished rows. Each key is a row's position among the finished rows."""
        self._entries.append({"again": rows, "trace": trace or {}})
        self._staged_whole = False

    def results(self) -> Iterator[list[Fields]]:
        """Each finished row's results, in order."""
        again = {int(at): row for entry in self._entries.written() for at, row in entry.get("again", {}).items()}
        rows = (row for entry in self._entries.written() for row in entry.get("rows", ()))
        return (again.get(at, row) for at, row in enumerate(rows))

    def publish(self, stage: Callable[[Path], None], *, keep: bool = False) -> None:
        """Have `stage` write and check the output, then rename it into place. `keep` keeps the journal for retries."""
        if not self._published:
            if self._staged_whole:  # an earlier run got this far, but what it staged is about to be rewritten
                self._entries.append({"staged": False})
            try:
                stage(self._staged)
                with self._staged.open("rb+") as file:
                    os.fsync(file.fileno())
                if self.output.exists():
                    shutil.copymode(self.output, self._staged)  # a private file stays private
            except BaseException:
                self._staged.unlink(missing_ok=True)
                raise
            self.check_output_is_free()
            self._entries.append({"staged": True, **({"written": checksum([self._staged])} if keep else {})})
            self._staged.replace(self.output)
            _sync_folder(self.output.parent)
        if not keep:
            self.path.unlink()

    def _forget(self) -> None:
        self.rows = 0  # finished so far
        self.trace, self.commits, self._written = {}, {}, None
        self._entries.end, self._staged_whole = Position(), False

    @property
    def _published(self) -> bool:
        """Whether an earlier run was stopped between renaming the output and tidying up."""
        return self._staged_whole and not self._staged.exists() and self.output.exists()

    def check_output_is_free(self) -> None:
        """Refuse to replace an existing output, unless overwriting is allowed or it is this run's own, unchanged."""
        if self.output.exists() and not (
            self._overwrite or (self._written and checksum([self.output]) == self._written)
        ):
            raise FileError(f"{self.output} exists. Pass --overwrite to replace it.")


@contextmanager
def open_journal(output: Path, *, overwrite: bool = False) -> Iterator[Journal]:
    """Lock `output` against other runs. The operating system releases the lock when the process ends."""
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


def _number(results: list[Fields]) -> int | None:
    """The row number of these results, or None if they are damaged (version 1 has no checksums to catch that)."""
    with suppress(TypeError, IndexError):
        edited = (apply_edits(one["text"], (Edit(**edit) for edit in one["edits"])) == one["output"] for one in results)
        return results[0]["row"] if all(one.keys() >= _FIELDS for one in results) and all(edited) else None
    return None


def _from_version_2(old: dict[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    """Convert a version 1 or 2 identity, accepting any upgrade steps from the changelog that the user has followed."""
    if "options" not in old:
        return old
    old = old | {key: new[key] for key in ("preset", "config") if _is_upgrade(old[key], new[key])}
    # The old config may have implied the `words` preset.
    if new["preset"] == WORDS and old["preset"] in ("default", "fast") and old["config"]:
        old["preset"] = WORDS
    # Old journals omitted `on_fail` if "best" (but wrote "original" for any document), and omitted `tokens` if 12.
    options = {"on_fail": "best", "tokens": 12, **old["options"]}
    unnoted = {"on_fail"} if options["on_fail"] != "empty" else set()
    unnoted |= {"tokens"} - old["options"].keys()
    return old | {"options": {k: v for k, v in options.items() if k in new["options"] or k not in unnoted}}


def _is_upgrade(old: Any, new: Any) -> bool:
    """Whether the new settings have every old key that still exists. They may add keys that replace others."""
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return False
    kept = {key: value for key, value in dotted(old).items() if not is_gone(key)}
    added = {key.rpartition(".")[2] for key in dotted(new).keys() - kept.keys()}
    replaces = len(kept) < len(dotted(old)) or added <= {"drafters", "energy"}  # these two were once implied
    return replaces and all(dotted(new).get(key) == value for key, value in kept.items())


def _drops_gone_keys(old: Any, new: Any) -> bool:
    return _is_upgrade(old, new) and any(map(is_gone, dotted(old)))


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

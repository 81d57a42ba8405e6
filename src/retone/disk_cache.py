"""Scores kept on disk by model and text, so that no text is judged twice."""

from __future__ import annotations

import hashlib
import json
import logging
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, TypeVar

from retone.cache_folder import cache_folder
from retone.progress import progress

K = TypeVar("K", str, tuple[str, str])
CHUNK = 256  # saved this many at a time, so a stopped run loses little
log = logging.getLogger("retone")


def digest(value: object) -> str:
    """A checksum of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def cached(
    scope: str, keys: Sequence[K], compute: Callable[[list[K]], Sequence[Any]], description: str | None
) -> list[Any]:
    """`compute(keys)`, run only on keys not yet cached under `scope`. A key is stored only as its checksum."""
    digests = {key: digest([scope, key]) for key in keys}
    found = _read(digests)
    missing = sorted((key for key in digests if key not in found), key=_similar_lengths_together)
    if missing:
        with progress(description or "", len(missing), shown=bool(description)) as advance:
            for start in range(0, len(missing), CHUNK):
                chunk = missing[start : start + CHUNK]
                found.update(zip(chunk, compute(chunk), strict=True))
                _write({digests[key]: found[key] for key in chunk})
                advance(len(chunk))
    return [found[key] for key in keys]


def _similar_lengths_together(key: str | tuple[str, str]) -> tuple[int, str]:
    text = key if isinstance(key, str) else key[0]  # pairs with one source stay together
    return len(text), text


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    cache_folder().mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(cache_folder() / "scores.sqlite", timeout=60)) as database, database:
        database.execute("CREATE TABLE IF NOT EXISTS scores (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID")
        yield database


def _read(digests: dict[K, str]) -> dict[K, Any]:
    try:
        with _database() as database:
            query = "SELECT value FROM scores WHERE key = ?"
            rows = {key: database.execute(query, [checksum]).fetchone() for key, checksum in digests.items()}
    except (OSError, sqlite3.Error) as error:
        log.warning("Working without the cache in %s: %s", cache_folder(), error)
        return {}
    return {key: json.loads(row[0]) for key, row in rows.items() if row}


def _write(values: dict[str, Any]) -> None:
    try:
        with _database() as database:
            rows = [(checksum, json.dumps(value)) for checksum, value in values.items()]
            database.executemany("INSERT OR REPLACE INTO scores VALUES (?, ?)", rows)
    except (OSError, sqlite3.Error) as error:
        log.debug("Scores were not cached: %s", error)

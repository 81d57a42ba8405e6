"""Checking the entries of a user's glossary."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from retone.errors import UsageError

MAX_ENTRIES = 5000
MAX_TERM_CHARACTERS = 100


def glossary_entries(given: Any) -> tuple[tuple[str, str], ...]:
    """From a mapping of each term to its replacement, or from such pairs."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise UsageError('A glossary maps each term to its replacement, as in {"users": "members"}.')
    entries: dict[str, str] = {}
    for number, pair in enumerate(given.items() if isinstance(given, Mapping) else given, start=1):
        if number > MAX_ENTRIES:
            raise UsageError(f"The glossary has over {MAX_ENTRIES:,} entries, which is the limit. Shorten it.")
        if not isinstance(pair, tuple | list) or len(pair) != 2 or not all(map(_is_a_term, pair)):
            raise UsageError(
                f"Glossary entry {number} must be a term and its replacement, each of 1 to {MAX_TERM_CHARACTERS} "
                "characters. Mend it or remove it."
            )
        old, new = (" ".join(side.split()) for side in pair)
        if entries.setdefault(old, new) != new:
            raise UsageError(f"The glossary turns {old!r} into both {entries[old]!r} and {new!r}. Keep one of them.")
    for old, new in entries.items():
        if entries.get(new, new) != new:
            raise UsageError(
                f"The glossary turns {old!r} into {new!r}, and {new!r} into {entries[new]!r}. "
                "Give each term its final replacement."
            )
    return tuple(entries.items())


def _is_a_term(side: object) -> bool:
    return isinstance(side, str) and 0 < len(side.strip()) <= MAX_TERM_CHARACTERS

"""Text as a language model expects to read it. For reading only: outputs keep the user's own spelling."""

from __future__ import annotations

import re
from functools import lru_cache

from retone.text.passage import capitalised

RECENT = 4096  # the size of the caches of sentences, which exist because every check asks for the same ones

_SPREAD = re.compile(r"(?<=\w) ' (?=(?:t|s|m|d|re|ve|ll)\b)", re.IGNORECASE)
_DETACHED = re.compile(r" (?=(?:n?'(?:t|s|m|d|re|ve|ll)\b|[.,!?;:]+(?: |$)))", re.IGNORECASE)
_LONE_I = re.compile(r"\bi\b(?!\.)")


def joined(text: str) -> str:
    """Without the spaces that a tokeniser puts in contractions and before punctuation."""
    return _DETACHED.sub("", _SPREAD.sub("'", " ".join(text.replace("’", "'").split())))


@lru_cache(RECENT)
def tidied(text: str) -> str:
    text = joined(text)
    if text.isupper() or text.islower():
        text = _LONE_I.sub("I", text.lower())
    return capitalised(text)

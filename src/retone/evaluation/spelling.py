"""One spelling for every system's text, so that judges score the words and not the tokenisation."""

from __future__ import annotations

import re

_APOSTROPHES = str.maketrans("’‘`´", "''''")
_SPLIT_NEGATION = re.compile(r"(?<=\w) n ?' ?t\b")
_SPLIT_CLITIC = re.compile(r"(?<=\w) ?' ?(s|t|m|d|re|ve|ll)\b")
_BEFORE_CLOSING = re.compile(r" (?=[.,!?;:%)\]}])")
_NUMBER_MARK = re.compile(r"_ ?num ?_")


def respell(text: str) -> str:
    """Lower case, straight apostrophes, contractions joined, no space before closing punctuation, `_num_` as 5."""
    text = " ".join(text.lower().translate(_APOSTROPHES).split())
    text = _NUMBER_MARK.sub("5", text)
    text = _SPLIT_CLITIC.sub(r"'\1", _SPLIT_NEGATION.sub("n't", text))
    return _BEFORE_CLOSING.sub("", text)

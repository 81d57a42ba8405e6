"""How the measures read a text: one spelling for every system, its words and clauses, and its edits."""

from __future__ import annotations

import re
from difflib import SequenceMatcher
from itertools import accumulate

from retone.results import Edit

_WORD = re.compile(r"[\w'’]+|[^\w\s]")
_CLAUSE_BREAK = re.compile(r"[,;.!?]|\b(?:and|but|yet)\b")


def respell(text: str) -> str:
    """Lower case, straight apostrophes, contractions joined, no space before closing punctuation, `_num_` as 5."""
    text = re.sub("[’‘`´]", "'", " ".join(text.lower().split()))
    text = re.sub(r"_ ?num ?_", "5", text)
    text = re.sub(r"(?<=\w) n ?' ?t\b", "n't", text)
    text = re.sub(r"(?<=\w) ?' ?(s|t|m|d|re|ve|ll)\b", r"'\1", text)
    return re.sub(r" (?=[.,!?;:%)\]}])", "", text)


def words(text: str) -> list[str]:
    """The words and punctuation marks of the respelled text."""
    return _WORD.findall(respell(text))


def clauses(text: str) -> list[str]:
    return [clause.strip() for clause in _CLAUSE_BREAK.split(text) if any(map(str.isalnum, clause))]


def word_edits(source: str, output: str) -> list[Edit]:
    """Edits that turn `source` into `output`, for showing the work of a system that does not list its own."""
    old, new = (re.findall(rf"\s+|{_WORD.pattern}", text) for text in (source, output))
    starts = [0, *accumulate(map(len, old))]
    return [
        Edit(starts[i], starts[j], "".join(old[i:j]), "".join(new[k:m]))
        for kind, i, j, k, m in SequenceMatcher(str.isspace, old, new, autojunk=False).get_opcodes()
        if kind != "equal"
    ]

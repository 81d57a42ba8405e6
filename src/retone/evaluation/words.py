"""The words and clauses that the measures count, and the edits between any two texts."""

from __future__ import annotations

import re
from difflib import SequenceMatcher

from retone.evaluation.spelling import respell
from retone.results import Edit

_WORD = re.compile(r"[\w'’]+|[^\w\s]")
_CLAUSE_BREAK = re.compile(r"[,;.!?]|\b(?:and|but|yet)\b")


def words(text: str) -> list[str]:
    """The words and punctuation marks of the respelled text."""
    return _WORD.findall(respell(text))


def clauses(text: str) -> list[str]:
    return [clause.strip() for clause in _CLAUSE_BREAK.split(text) if any(map(str.isalnum, clause))]


def word_edits(source: str, output: str) -> list[Edit]:
    """Edits that turn `source` into `output`, for showing the work of a system that does not list its own."""
    old, new = (re.findall(rf"\s+|{_WORD.pattern}", text) for text in (source, output))
    starts = [0]
    for part in old:
        starts.append(starts[-1] + len(part))
    return [
        Edit(starts[i], starts[j], "".join(old[i:j]), "".join(new[k:m]))
        for kind, i, j, k, m in SequenceMatcher(str.isspace, old, new, autojunk=False).get_opcodes()
        if kind != "equal"
    ]

"""Hiding code, quotations and kept text from a model, so that it can neither judge nor edit them.

Each hidden stretch is shown as a capital letter: 'Run `make all` now' is read as 'Run `X` now'.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import count

import regex

from retone.results import Edit

Span = tuple[int, int]

_LETTER = regex.compile(r"\b[XYZ]\d*\b")
_DELIMITERS = "`\"'“”‘’"  # left visible, to tell the model what kind of thing is hidden


def stand_ins(text: str, spans: Iterable[Span]) -> tuple[Edit, ...]:
    """The edits that hide these spans. Markup that only wraps words, such as a tag, is hidden with no letter."""
    letters, edits = _unused_letters(text), []
    for start, end in merged(spans):
        inner = text[start:end].strip(_DELIMITERS)
        if inner and text[start] in _DELIMITERS and text[end - 1] in _DELIMITERS:
            start = text.index(inner, start)
            end = start + len(inner)
        wraps = text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
        has_words = any(map(str.isalnum, text[start:end]))
        edits.append(Edit(start, end, text[start:end], next(letters) if has_words and not wraps else ""))
    return tuple(edits)


def restored(draft: str, hiding: Sequence[Edit]) -> str:
    """A model's draft, with what each letter stands for put back."""
    originals = {edit.new: edit.old for edit in hiding}
    return _LETTER.sub(lambda letter: originals.get(letter[0], letter[0]), draft)


def merged(spans: Iterable[Span], *, keep_empty: bool = False) -> list[Span]:
    """Sort the spans, and join those that touch or overlap."""
    found: list[Span] = []
    for start, end in sorted(spans):
        if found and start <= found[-1][1]:
            start, end = found[-1][0], max(end, found.pop()[1])
        if start < end or keep_empty:
            found.append((start, end))
    return found


def _unused_letters(text: str) -> Iterator[str]:
    taken = set(_LETTER.findall(text))
    names = (f"{letter}{number if number > 1 else ''}" for number in count(1) for letter in "XYZ")
    return (name for name in names if name not in taken)

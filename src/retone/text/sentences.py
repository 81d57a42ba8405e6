"""Cutting a text into the stretches that are edited one at a time."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import regex
import sentencex

LONGEST = 240  # characters; a longer sentence is edited in windows

_SURROGATES = regex.compile(r"[\ud800-\udfff]")
_NEW_LINE = regex.compile(r"(?<=[\n\r\u2028\u2029])(?![\p{Ll}\s])")  # a line that starts in lower case is wrapped prose
_BLOCK_TAGS = regex.compile(r"(?i)(?:</?(?:br|hr|p|div|li|[ou]l|t[dhr]|h[1-6]|blockquote)\b[^<>]{0,200}>)+")
_SOFT_BREAKS = (regex.compile(r"(?r)[,;:—–]\s"), regex.compile(r"(?r)\s(?!n?['’])"))
_CHUNK = 5000  # the splitter's time grows faster than its input


def sentence_spans(text: str, language: str) -> list[tuple[int, int]]:
    """Spans in order, without the white space around them, and none longer than `LONGEST`."""
    cuts = {0, len(text), *(match.start() for match in _NEW_LINE.finditer(text))}
    cuts.update(cut for match in _BLOCK_TAGS.finditer(text) for cut in match.span())
    cuts.update(_sentence_starts(_SURROGATES.sub("\ufffd", text), language))
    spans = (window for start, end in pairwise(sorted(cuts)) for window in _windows(text, start, end))
    return [trimmed for start, end in spans if (trimmed := _trim(text, start, end))]


def _sentence_starts(text: str, language: str) -> Iterator[int]:
    offset = 0
    while offset < len(text):
        chunk = text[offset : offset + _CHUNK]
        starts = [offset + found["start_index"] for found in sentencex.get_sentence_boundaries(language, chunk)]
        starts = [start for start in starts if offset < start < len(text) and text[start - 1].isspace()]
        yield from starts
        offset = starts[-1] if starts and offset + _CHUNK < len(text) else offset + _CHUNK


def _windows(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    while end - start > LONGEST:
        breaks = (pattern.search(text, start + LONGEST // 3, start + LONGEST) for pattern in _SOFT_BREAKS)
        cut = next((found.end() for found in breaks if found), start + LONGEST)
        yield start, cut
        start = cut
    yield start, end


def _trim(text: str, start: int, end: int) -> tuple[int, int] | None:
    part = text[start:end]
    stripped = part.lstrip()
    start += len(part) - len(stripped)
    return (start, start + len(stripped.rstrip())) if stripped else None

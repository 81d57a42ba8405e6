"""Cutting a text into the stretches that are edited one at a time."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import regex
import sentencex

LONGEST = 240  # characters; a longer sentence is edited in windows

_SURROGATES = regex.compile(r"[\ud800-\udfff]")
_LINE = regex.compile(r"([^\n\r\u2028\u2029]*)(?:\r\n|[\n\r\u2028\u2029]|\Z)")
_MARKER = regex.compile(
    r"\s*(?:(?:[-*+•·]|#{1,6}|\(?\d{1,2}[.)]|\(?[a-z]\)|[a-e]\.)\s+)+"
)  # of a list item or a heading
GREETING = regex.compile(r"\S+|(?:\S+ ){1,2}\S*[,:-]")
_WRAPPED_WIDTHS = range(55, 101)  # the lengths of a line that a mail program or an editor has broken
_BLOCK_TAGS = regex.compile(r"(?i)(?:</?(?:br|hr|p|div|li|[ou]l|t[dhr]|h[1-6]|blockquote)\b[^<>]{0,200}>)+")
_END = regex.compile(r"[.!?]")
_SHORTEST_WRAPPED_CHAT = 30  # characters
_SOFT_BREAKS = (regex.compile(r"(?r)[,;:—–]\s"), regex.compile(r"(?r)\s(?!n?['’])"))
_CHUNK = 5000  # the splitter's time grows faster than its input


def sentence_spans(text: str, language: str, longest: int = LONGEST) -> list[tuple[int, int]]:
    """Spans in order, without the white space or list markers around them, and none longer than `longest`."""
    spans: list[tuple[int, int]] = []
    for first, last in _unwrapped_lines(text):
        line = regex.sub(r"\s", " ", _SURROGATES.sub("\ufffd", text[first:last]))
        cuts = {0, len(line), *_sentence_starts(line, language)}
        cuts.update(cut for match in _BLOCK_TAGS.finditer(line) for cut in match.span())
        for start, end in pairwise(sorted(cuts)):
            spans += _windows(text, first + start, first + end, longest)
    return [trimmed for start, end in spans if (trimmed := _trim(text, start, end))]


def line_spans(text: str) -> list[tuple[int, int]]:
    """Each line, without its line break."""
    return [match.span(1) for match in _LINE.finditer(text)]


def _unwrapped_lines(text: str) -> list[tuple[int, int]]:
    """The lines that have text, with each hard-wrapped one joined to the next."""
    found: list[tuple[int, int]] = []
    previous, may_greet = "", False
    for start, end in line_spans(text):
        line, marker = text[start:end].strip(), _MARKER.match(text, start, end)
        greets = may_greet and GREETING.fullmatch(previous)
        # In chat each line stands alone. In shouting, a capital does not show that a sentence begins.
        is_chat = (previous.islower() or previous.isupper()) and len(previous) < _SHORTEST_WRAPPED_CHAT
        is_shouted = _END.split(previous)[-1].isupper() and _END.split(line)[0].isupper()
        continues = (line[:1].islower() or is_shouted) and not is_chat
        runs_on = (continues or len(previous) in _WRAPPED_WIDTHS) and previous[:1] not in "#"
        ends = previous[-1:] in ".!?" and (line[:1].isupper() or len(previous) < _WRAPPED_WIDTHS.start)
        may_greet = not found
        if line and runs_on and not (marker or greets or ends):
            found[-1] = found[-1][0], end
        elif line:
            found.append((marker.end() if marker else start, end))
        previous = line
    return found


def _sentence_starts(text: str, language: str) -> Iterator[int]:
    offset = 0
    while offset < len(text):
        chunk = text[offset : offset + _CHUNK]
        starts = [offset + found["start_index"] for found in sentencex.get_sentence_boundaries(language, chunk)]
        starts = [start for start in starts if offset < start < len(text) and text[start - 1].isspace()]
        yield from starts
        offset = starts[-1] if starts and offset + _CHUNK < len(text) else offset + _CHUNK


def _windows(text: str, start: int, end: int, longest: int) -> Iterator[tuple[int, int]]:
    while end - start > longest:
        breaks = (pattern.search(text, start + longest // 3, start + longest) for pattern in _SOFT_BREAKS)
        cut = next((found.end() for found in breaks if found), start + longest)
        yield start, cut
        start = cut
    yield start, end


def _trim(text: str, start: int, end: int) -> tuple[int, int] | None:
    part = text[start:end]
    stripped = part.lstrip()
    start += len(part) - len(stripped)
    return (start, start + len(stripped.rstrip())) if stripped else None

"""Finding quoted speech, which belongs to someone else and is never edited; and quoting a text in a message."""

from __future__ import annotations

import regex

from retone.text.words import without_code

_QUOTED = 60  # characters
_INSIDE = r"(?:(?!\n[ \t\r]*\n)[^{}]){{1,1500}}?"  # a quotation ends within its paragraph
_QUOTATION = regex.compile(
    "|".join(
        (
            r'(?<![\w"])"' + _INSIDE.format('"') + r'"(?!\w)',
            "“" + _INSIDE.format("“”") + "”",
            # A single quotation mark is usually an apostrophe, so it counts only if it touches the quoted words and
            # does not begin a contraction.
            r"(?<![\w'’])['‘](?!(?i:s|m|d|t|re|ve|ll|em|til|tis|twas|cause|cos|bout|n)\b)(?=\p{L})"
            r"(?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,300}?(?<=\S)['’](?!\w)",
        )
    )
)


def quotation_spans(text: str) -> list[tuple[int, int]]:
    """Each quotation's span, with its marks. Marks around the whole text come from pasting, and do not count."""
    spans = [match.span() for match in _QUOTATION.finditer(without_code(text))]
    return [(start, end) for start, end in spans if text[start:end] != text.strip()]


def quoted(text: str) -> str:
    line = " ".join(text.split())
    return f'"{line}"' if len(line) <= _QUOTED else f'"{line[: _QUOTED - 1]}…"'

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
            # A single mark is more often an apostrophe, so it must hug the quoted words and begin no contraction.
            r"(?<![\w'’])['‘](?!(?i:s|m|d|t|re|ve|ll|em|til|tis|twas|cause|cos|bout|n)\b)(?=\p{L})"
            r"(?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,300}?(?<=\S)['’](?!\w)",
        )
    )
)


def quotation_spans(text: str) -> list[tuple[int, int]]:
    """Each with its quotation marks. Marks around the whole text are only how it was pasted, so they do not count."""
    spans = [match.span() for match in _QUOTATION.finditer(without_code(text))]
    return [(start, end) for start, end in spans if text[start:end] != text.strip()]


def quoted(text: str) -> str:
    line = " ".join(text.split())
    return f'"{line}"' if len(line) <= _QUOTED else f'"{line[: _QUOTED - 1]}…"'

"""The lines that the tone adapter was fitted to read and write.

Send it now.
polite? no                           a verdict, on a built-in label or on any description
Rewrite: Could you send it now?      a rewrite, after which the model gives its mark
good
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from retone.models.language_model import Row

PREAMBLE = "Each text is checked for a style, and rewritten in it with few changes and the same meaning.\n\n"
VERDICTS = (" no", " yes")
MARKS = ("good", "style", "language", "meaning", "opposite")  # a rewrite is good, or fails in one of these


def question(text: str, style: str) -> str:
    """Each part is put on one line, so nothing in it can begin another."""
    return f"{one_line(text)}\n{one_line(style).rstrip('.?!')}?"


def request(text: str, style: str) -> str:
    return f"{question(text, style)}{VERDICTS[0]}\nRewrite:"


def shown(examples: Sequence[tuple[str, str]], style: str) -> str:
    """Pairs, to be read before the text."""
    return "".join(
        f"{request(text, style)} {one_line(new)}\n{MARKS[0]}\n\n{question(new, style)}{VERDICTS[1]}\n\n"
        for text, new in examples
    )


def rewrite(encode: Callable[[str], Row], text: str) -> Row:
    return encode(f" {one_line(text)}") + encode("\n")


def one_line(text: str) -> str:
    return " ".join(text.split())

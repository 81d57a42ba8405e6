"""The one line format that the editor reads and writes, for every style.

A message is a trunk of sentences, one a line. Each question is a branch from its sentence, so the trunk is read once.

    Tom,                              ├ polite? yes
    You sent the wrong file AGAIN.    ├ polite? no: This one isn't the right file either.
                                      │ good
    It's due on Friday.               ├ polite? yes

After a question comes the editor's verdict, after "no:" its rewrite, and on the line after that its mark for it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import chain

from retone.models.language_model import Row

PREAMBLE = "Each text is checked for a style, and rewritten in it with few changes.\n\n"
VERDICTS = ("no", "yes", "neutral", "foreign")  # "neutral" is a sentence with no sentiment to turn
MARKS = ("good", "style", "language", "meaning", "opposite")  # a rewrite is good, or fails in one of these
ANSWERS = (*(f" {verdict}" for verdict in VERDICTS), *MARKS)  # as they are spelt in a line


class Lines:
    """The lines as tokens. Each part is put on one line, so nothing in it can begin another."""

    def __init__(self, encode: Callable[[str], Row]) -> None:
        self._encode, self._end = encode, encode("\n")

    def trunk(self, sentences: Sequence[str]) -> Row:
        return tuple(chain.from_iterable(self._encode(one_line(sentence)) + self._end for sentence in sentences))

    def question(self, sentences: Sequence[str], style: str) -> Row:
        """Is the last of these sentences in the style?"""
        return self.trunk(sentences) + self._encode(_asked(style))

    def request(self, sentences: Sequence[str], style: str) -> Row:
        """What a rewrite of the last of these sentences follows."""
        return self.question(sentences, style) + self._encode(" no:")

    def rewrite(self, text: str) -> Row:
        return self._encode(f" {one_line(text)}") + self._end


def shown(examples: Sequence[tuple[str, str]], style: str) -> str:
    """A user's pairs of a text and its rewrite, to be read before any message."""
    asked = _asked(style)
    return "".join(f"{one_line(text)}\n{asked} no: {one_line(new)}\n{MARKS[0]}\n\n" for text, new in examples)


def one_line(text: str) -> str:
    return " ".join(text.split())


def _asked(style: str) -> str:
    return f"{one_line(style).rstrip('.?!')}?"

"""The sentiment adapters that ship with retone, and the lines that they were fitted to read and write.

The soup was cold.            a text, after which the model gives its tone
negative to positive: The soup was hot.       a rewrite, after which it gives its mark
good
"""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from retone.models.language_model import Row

PREAMBLE = "Each review is labelled, and then rewritten to the opposite sentiment with few changes.\n\n"
POLES = ("negative", "positive")
TONES = (*POLES, "neutral", "mixed", "foreign")
MARKS = ("good", "style", "language", "meaning")  # a rewrite is good, or fails in one of these

_FOLDER = Path(__file__).parent.parent / "adapters"


def adapter_file(model: str, kind: str = "sentiment") -> Path:
    """Where a hub model's adapter is, if it has one."""
    return _FOLDER / kind / f"{model.replace('/', '--')}.safetensors"


class Lines:
    """The lines as tokens. A text is always on one line, so nothing in it can end its own."""

    def __init__(self, encode: Callable[[str], Row]) -> None:
        self._encode, self._end = encode, encode("\n")
        self.tones = [encode(tone)[0] for tone in TONES]
        self.marks = [encode(mark)[0] for mark in MARKS]

    def text(self, text: str) -> Row:
        return self._encode(" ".join(text.split())) + self._end

    def request(self, text: str, target: str, degree: str = "") -> Row:
        """`degree` is "slightly", "extremely" or neither."""
        wanted = f"{degree} {target}".strip()
        return self.text(text) + self._encode(f"{POLES[1 - POLES.index(target)]} to {wanted}:")

    def rewrite(self, text: str) -> Row:
        return self._encode(" ".join(["", *text.split()])) + self._end

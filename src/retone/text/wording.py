"""Words that a text must contain, and words that it must not."""

from __future__ import annotations

from collections.abc import Sequence

import regex

from retone.errors import UsageError
from retone.text.language import Language
from retone.text.words import whole_word

_WORD = regex.compile(r"\p{L}+")


class Wording:
    """With `no_profanity`, that language's profanity is avoided too, unless it was asked for by name."""

    def __init__(self, include: Sequence[str], avoid: Sequence[str], no_profanity: Language | None) -> None:
        self.include = list({word.casefold(): " ".join(word.split()) for word in include if word.strip()}.values())
        self._wanted = [whole_word(word) for word in self.include]
        self._avoided = [whole_word(word) for word in avoid if word.strip()]
        self._no_profanity = no_profanity
        self._asked_for = {word.casefold() for phrase in self.include for word in _WORD.findall(phrase)}
        for word in self.include:
            if any(pattern.search(word) for pattern in self._avoided):
                raise UsageError(f"{word!r} is both to be included and to be avoided.")

    def missing(self, text: str) -> list[str]:
        return [word for word, pattern in zip(self.include, self._wanted, strict=True) if not pattern.search(text)]

    def first_offence(self, text: str) -> int | None:
        """Where the first word that is to be avoided begins."""
        starts = [match.start() for pattern in self._avoided if (match := pattern.search(text))]
        if rules := self._no_profanity:
            words = (word for word in _WORD.finditer(text) if word[0].casefold() not in self._asked_for)
            starts += [word.start() for word in words if rules.is_profane(word[0])]
        return min(starts, default=None)

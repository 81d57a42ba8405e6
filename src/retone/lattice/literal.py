"""Aligning a draft whose capitals and punctuation are part of the rewrite, as when an order becomes a question."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from retone.lattice.alignment import Alignment, Hunk, Token, tokens_of
from retone.text.tidy import joined
from retone.text.words import Word

_SHORTHAND = frozenset("&/+")  # each may stand for a word


class LiteralAlignment(Alignment):
    """Unless it `restyles`, a text in lower case stays so, and keeps its shorthand. The signs that begin at
    `loose` may be taken out.
    """

    def __init__(self, text: str, words: Sequence[Word], *, restyles: bool, loose: Collection[int] = ()) -> None:
        super().__init__(text, words)
        self._restyles, self._frozen = restyles, {token.key for token in self.tokens if not token.free and token.wordy}
        self._guessed = {word.start for word in words if word.guessed}
        opening = self._opening  # what comes before it is a bullet or the like
        self.tokens = [
            self._as_typed(text, token) if index >= opening else token._replace(free=False)
            for index, token in enumerate(self.tokens)
        ]
        apostrophes = [token.start for token in self.tokens[opening:] if token.key == "'"]
        loose = [*loose, *apostrophes] if len(apostrophes) == 1 else loose  # as in "nothin'": it closes no quotation
        self.tokens = [token._replace(free=True) if token.start in loose else token for token in self.tokens]

    def hunks(self, draft: str) -> list[Hunk]:
        return super().hunks(draft.lower() if self.text.islower() and not self._restyles else draft)

    def _drafts_tokens(self, draft: str) -> list[Token]:
        return [self._as_typed(draft, token) for token in tokens_of(draft)]

    def _as_typed(self, text: str, token: Token) -> Token:
        if token.wordy and token.key not in self._frozen:
            return token._replace(key=joined(text[token.start : token.end]))
        return token._replace(free=True) if self._restyles and token.key in _SHORTHAND else token

    def _matters(self, changed: Sequence[Token], last: int) -> bool:
        """Punctuation does too, but for that inside a kept phrase."""
        in_a_phrase = last < len(self.tokens) and self.tokens[last].closed
        return super()._matters(changed, last) or (bool(changed) and not in_a_phrase)

    def _capital_moves(self, first: int, last: int, added: int, following: str) -> bool:
        """A word that only looked like a name, as the first of "Send Priya", is in lower case in the draft."""
        opened = last == self._opening or self.tokens[last - 1].key in ".!?"
        return opened and bool(added) and self.tokens[last].start in self._guessed and following.islower()

    def _cased(self, word: str, first: int, last: int, leads: bool) -> str:
        return word

"""Aligning a draft whose capitals and punctuation are part of the rewrite, as when an order becomes a question."""

from __future__ import annotations

from collections.abc import Sequence

from retone.lattice.alignment import SIGN, Alignment, Hunk, Token, tokens_of
from retone.text.language import Language
from retone.text.prose import Sentence
from retone.text.signs import face_spans
from retone.text.spelling import in_spelling_of
from retone.text.tidy import joined

_SHORTHAND = frozenset("&/+")  # each may stand for a word


class LiteralAlignment(Alignment):
    """An alignment in which changes of letter case and punctuation count as edits.

    A lower-case source stays in lower case unless `restyles` is set. A draft may drop an emoji, an emoticon or a
    hashtag, and move a name or a number. If the facts are `checked` afterwards, it may also respell a name or a number,
    as "Friday" for "Fri". Text that is hidden from the editor never moves.
    """

    def __init__(self, sentence: Sentence, language: Language, *, restyles: bool, checked: bool = False) -> None:
        super().__init__(text := sentence.text, sentence.words)
        self._sentence, self._language, self._restyles = sentence, language, restyles
        self._tokenised = self._tokenised and not restyles
        self._frozen = {token.key for token in self.tokens if not token.free and token.wordy}
        self._guessed = {word.start for word in sentence.words if word.guessed}
        loose = {start for start, _ in face_spans(text, language)}
        loose.update(token.start for token in self.tokens if token.key == SIGN and text[token.start] == "#")
        if len(apostrophes := [token.start for token in self.tokens if token.key == "'"]) == 1:
            loose.update(apostrophes)  # as in "nothin'": it closes no quotation
        if checked:
            figures = (token.start for token in self.tokens if token.key[0].isdigit())
            loose.update(self._guessed, figures)
        self._checked = checked
        typed = (self._as_typed(text, token) for token in self.tokens)
        self._fixed = [self._freed(token) if token.start in loose else token for token in typed]

    def hunks(self, draft: str) -> list[Hunk]:
        draft = in_spelling_of(" ".join([*self._sentence.before, self.text]), draft, self._language)
        draft = draft.lower() if self.text.islower() and not self._restyles else draft
        movable = self._movable(draft, tokens_of(draft))
        self.tokens = [self._freed(token) if token.key in movable else token for token in self._fixed]
        return super().hunks(draft)

    def _movable(self, draft: str, tokens: Sequence[Token]) -> set[str]:
        """The keys that may move because the draft keeps them: frozen words, and parentheses that stay balanced."""
        movable = self._frozen & {token.key for token in tokens}
        if draft.count("(") - draft.count(")") == self.text.count("(") - self.text.count(")"):
            movable.update("()")
        return movable

    def _freed(self, token: Token) -> Token:
        is_hidden = any(one.start < token.end and token.start < one.end for one in self._sentence.stand_ins)
        return token if is_hidden else token._replace(free=True)

    def _drafts_tokens(self, draft: str) -> list[Token]:
        plain = tokens_of(draft)
        tokens = [self._as_typed(draft, token) for token in plain]
        movable = self._movable(draft, plain) - {token.key for token in self.tokens if not token.free}
        if [token.key for token in tokens].count("'") == 1:  # as in "the users' files"
            movable.add("'")
        return [token._replace(free=True) if self._may_come(token, movable) else token for token in tokens]

    def _may_come(self, token: Token, movable: set[str]) -> bool:
        return token.key in movable or (self._checked and token.key[0].isdigit())

    def _as_typed(self, text: str, token: Token) -> Token:
        if token.key == SIGN or (token.wordy and token.key not in self._frozen):
            return token._replace(key=joined(text[token.start : token.end]))
        return token._replace(free=True) if token.key in _SHORTHAND else token

    def _matters(self, changed: Sequence[Token], last: int) -> bool:
        """A change of punctuation matters too, except inside a phrase that the user asked to keep."""
        in_a_phrase = last < len(self.tokens) and self.tokens[last].closed
        return super()._matters(changed, last) or (bool(changed) and not in_a_phrase)

    def _capital_moves(self, first: int, last: int, added: int, following: str) -> bool:
        """True where the draft lowers a word that was mistaken for a name, such as "Send" in "Send Priya"."""
        opened = last == self._opening or self.tokens[last - 1].key in ".!?"
        return opened and bool(added) and self.tokens[last].start in self._guessed and following.islower()

    def _cased(self, word: str, first: int, last: int, leads: bool) -> str:
        return word

"""The paper's units: a masked LM's word pieces, replaced one for one.

A contraction's pieces make no sense beside other pieces, so together they are one slot. Its last piece is the unit that
stands for it as typed. Any other unit is written after its first word, as "wasn't" becomes "was definitely".
"""

from __future__ import annotations

from collections.abc import Sequence

import regex

from retone.models.tokens import Tokens
from retone.results import Edit
from retone.text.language import Language
from retone.text.passage import Passage, Units, capitalised
from retone.text.vocabulary import Vocabulary
from retone.text.words import Word

CONTINUES = "##"
MARKS = (".", ",", "!", "?", "-", "'", "’")
_CONTRACTION = regex.compile(r"(?i)(?P<first>[\p{L}-]+?)(?:(?P<not> ?n ?['’] ?t)| ?['’] ?(?:s|m|d|re|ve|ll))\b")
_UP_TO_APOSTROPHE = regex.compile(r"(?r)(?:\p{L} (?=n['’]))?\p{L}+['’]$")  # "it'", or "s n'" in "was n't"


class PiecePassage(Passage):
    def __init__(
        self,
        original: str,
        words: Sequence[Word],
        tokens: Tokens,
        vocabulary: Vocabulary,
        language: Language,
        *,
        punctuation: bool = False,
    ) -> None:
        """`punctuation` makes marks editable, and each piece of a contraction on its own."""
        super().__init__(original, vocabulary, language)
        frozen, contractions = [word for word in words if not word.editable], {}
        for word in words:
            if word.editable and not punctuation and (match := _CONTRACTION.match(original, word.start)):
                if match.end() == word.end:
                    contractions[match.span()] = self._first_word(match)
                else:  # as in "we 'll", whose ending is a protected word
                    frozen.append(word)
        self.slots: list[tuple[int, int]] = []
        self._typed_pieces: list[list[int]] = []
        for piece, (start, end) in zip(*tokens.encode_with_spans(original), strict=True):
            whole = next((span for span in contractions if span[0] <= start < end <= span[1]), None)
            if whole in self.slots:
                self._typed_pieces[-1].append(piece)
            elif start < end:
                self.slots.append(whole or (start, end))
                self._typed_pieces.append([piece])
        self.source = tuple(pieces[-1] for pieces in self._typed_pieces)
        self._first_words = [contractions.get(span, "") for span in self.slots]
        self._first_pieces = tokens.encode(self._first_words, special=False)
        self.editable = tuple(
            slot
            for slot, (start, end) in enumerate(self.slots)
            if not any(word.start < end and start < word.end for word in frozen)
            and (
                (start, end) in contractions
                or original[start:end] in MARKS * punctuation
                or (original[start:end].isalpha() and any(w.start <= start and end <= w.end for w in words))
            )
            and self.slots.count((start, end)) == 1
        )

    def _first_word(self, contraction: regex.Match[str]) -> str:
        """Empty for the like of "won't", whose first part is not a word."""
        first = contraction["first"]
        return "" if contraction["not"] and not self.language.is_grammatical(first.lower()) else first

    def pieces(self, slot: int, unit: int) -> list[int]:
        """What the masked LM reads in a slot that holds this unit."""
        return self._typed_pieces[slot] if unit == self.source[slot] else [*self._first_pieces[slot], unit]

    def continues_word(self, slot: int) -> bool:
        return self.spell(self._typed_pieces[slot][0]).startswith(CONTINUES)

    def slot_edits(self, units: Units) -> dict[int, Edit]:
        words = {slot: self._written(slot, unit) for slot, unit in enumerate(units) if unit != self.source[slot]}
        for slot, word in words.items():
            if slot - 1 not in words and self._cannot_end_contraction(slot, word):
                words[slot] = f" {word}"
        for slot in self.editable:
            article = words.get(slot) or self.typed(slot)
            stands_alone = self.original[self.slots[slot][1] :].startswith(" ") and not self.continues_word(slot)
            if article.lower() in self.language.articles and stands_alone and words.keys() & {slot, slot + 1}:
                following = words.get(slot + 1) or self.original[self.slots[slot][1] :].lstrip()
                words[slot] = self.article_for(article, following)
        return {
            slot: Edit(*self.slots[slot], self.typed(slot), words[slot])
            for slot in sorted(words)
            if words[slot] != self.typed(slot)
        }

    def _cannot_end_contraction(self, slot: int, word: str) -> bool:
        """Whether the slot follows the apostrophe of a contraction, and the word would make none, as in "it'very"."""
        start = _UP_TO_APOSTROPHE.search(self.original, endpos=self.slots[slot][0])
        return start is not None and word[:1].isalpha() and not _CONTRACTION.fullmatch(start[0] + word)

    def _written(self, slot: int, unit: int) -> str:
        piece = self.spell(unit)
        if first := self._first_words[slot]:
            return f"{first} {piece.upper() if self.shouts else piece}"
        word = self.cased_like(slot, piece.removeprefix(CONTINUES))
        if slot == 0 and self.typed(0)[0].isupper():
            word = capitalised(word)
        if self.typed(slot) in MARKS and piece not in MARKS:
            start, end = self.slots[slot]
            glued = self.original[:start][-1:].strip() and not piece.startswith(CONTINUES)
            return " " * bool(glued) + word + " " * self.original[end : end + 1].isalnum()
        return " " + word if self.continues_word(slot) and not piece.startswith(CONTINUES) else word

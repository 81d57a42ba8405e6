"""The paper's units: a masked LM's word pieces, replaced one for one."""

from __future__ import annotations

from collections.abc import Sequence

import regex

from retone.results import Edit
from retone.text.language import Language
from retone.text.passage import Passage, Units, capitalised
from retone.text.vocabulary import Vocabulary
from retone.text.words import Word

CONTINUES = "##"
MARKS = (".", ",", "!", "?", "-", "'", "’")
# A contraction's pieces make no sense beside other pieces, so they are frozen.
_CONTRACTION = regex.compile(r"(?i)[\p{L}-]+(?: ?n ?['’] ?t| ?['’] ?(?:t|m|d|re|ve|ll))\b")


class PiecePassage(Passage):
    def __init__(
        self,
        original: str,
        words: Sequence[Word],
        pieces: Sequence[tuple[int, tuple[int, int]]],
        vocabulary: Vocabulary,
        language: Language,
        *,
        punctuation: bool = False,
    ) -> None:
        """`pieces` are `original`'s token ids and spans. `punctuation` makes marks and contractions editable."""
        super().__init__(original, vocabulary, language)
        self.source = tuple(unit for unit, _ in pieces)
        self.slots = [span for _, span in pieces]
        frozen = [w for w in words if not w.editable or (not punctuation and _CONTRACTION.match(original, w.start))]
        self.editable = tuple(
            slot
            for slot, (start, end) in enumerate(self.slots)
            if not any(word.start < end and start < word.end for word in frozen)
            and (
                original[start:end] in MARKS * punctuation
                or (original[start:end].isalpha() and any(w.start <= start and end <= w.end for w in words))
            )
            and self.slots.count((start, end)) == 1
        )

    def continues_word(self, slot: int) -> bool:
        return self.spell(self.source[slot]).startswith(CONTINUES)

    def slot_edits(self, units: Units) -> dict[int, Edit]:
        words = {slot: self._written(slot, unit) for slot, unit in enumerate(units) if unit != self.source[slot]}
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

    def _written(self, slot: int, unit: int) -> str:
        piece = self.spell(unit)
        word = self.cased_like(slot, piece.removeprefix(CONTINUES))
        if slot == 0 and self.typed(0)[0].isupper():
            word = capitalised(word)
        if self.typed(slot) in MARKS and piece not in MARKS:
            start, end = self.slots[slot]
            glued = self.original[:start][-1:].strip() and not piece.startswith(CONTINUES)
            return " " * bool(glued) + word + " " * self.original[end : end + 1].isalnum()
        return " " + word if self.continues_word(slot) and not piece.startswith(CONTINUES) else word

"""Whole words as units. Slots alternate: the gap before a word, then the word."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from retone.results import Edit
from retone.text.language import Language
from retone.text.passage import Passage, Units, capitalised
from retone.text.vocabulary import EMPTY, Vocabulary
from retone.text.words import Word, plain_form

_SPACES = " \u00a0"


class WordPassage(Passage):
    def __init__(self, original: str, words: Sequence[Word], vocabulary: Vocabulary, language: Language) -> None:
        super().__init__(original, vocabulary, language)
        self.slots = [span for word in words for span in ((word.start, word.start), (word.start, word.end))]
        self.source = tuple(self._source_unit(slot) for slot in range(len(self.slots)))
        allowed = [flag for word in words for flag in (word.open_before, word.editable)]
        self._opens_with_capital = bool(words) and self.typed(1)[0].isupper()
        if self._opens_with_capital and not self.shouts and not language.is_grammatical(plain_form(self.typed(1))):
            # The first word may be a name, so after an insertion we could not tell whether to keep its capital.
            allowed[0] = False
        self.editable = tuple(slot for slot, flag in enumerate(allowed) if flag and any(w.editable for w in words))
        self._free = frozenset(self.editable)

    @staticmethod
    def is_gap(slot: int) -> bool:
        return slot % 2 == 0

    def is_editable(self, slot: int) -> bool:
        return slot in self._free

    def joined(self, word_slot: int) -> bool:
        """Whether only spaces separate this word from the next."""
        if not 0 < word_slot < len(self.slots) - 1:
            return False
        between = self.original[self.slots[word_slot][1] : self.slots[word_slot + 1][0]]
        return bool(between) and not between.strip(_SPACES)

    def slot_edits(self, units: Units) -> dict[int, Edit]:
        changed = {slot: unit for slot, unit in enumerate(units) if unit != self.source[slot]}
        for gap in [slot for slot in changed if self.is_gap(slot) and changed.get(slot + 1) == EMPTY]:
            changed[gap + 1] = changed.pop(gap)  # an insertion before a deleted word replaces it
        if not changed:
            return {}
        words = {slot: self.cased_like(slot, self.spell(unit)) for slot, unit in changed.items()}
        live = [slot for slot in range(len(units)) if words.get(slot, not self.is_gap(slot))]
        self._mend_articles(words, live)
        self._mend_opening(words, live)
        edits: dict[int, Edit] = {}
        for slot in sorted(words):
            start, end = self.slots[slot]
            if self.is_gap(slot):
                edits[slot] = Edit(start, end, "", words[slot] + " ")
            elif not words[slot]:
                if words.get(slot - 2) != "" or not self.joined(slot - 2):
                    edits[slot] = self._deletion(slot, words, max((edit.end for edit in edits.values()), default=0))
            elif words[slot] != self.typed(slot):
                edits[slot] = Edit(start, end, self.typed(slot), words[slot])
        return edits

    def _source_unit(self, slot: int) -> int:
        if self.is_gap(slot):
            return EMPTY
        typed = self.typed(slot)
        keeps_case = self.language.capital_nouns and plain_form(typed) not in self.language.function_words
        return self.unit(typed if keeps_case else plain_form(typed))

    def _mend_articles(self, words: dict[int, str], live: Sequence[int]) -> None:
        for slot, following in pairwise(live):
            article = words.get(slot) or self.typed(slot)
            if article.lower() not in self.language.articles or slot not in self._free:
                continue
            is_letter = article == "A" and slot != live[0] and not self.shouts  # as in "vitamin A"
            touched = any(between in words for between in range(slot, following + 1))
            if touched and not is_letter and (self.is_gap(slot) or self.joined(slot)):
                words[slot] = self.article_for(article, words.get(following) or self.typed(following))

    def _mend_opening(self, words: dict[int, str], live: Sequence[int]) -> None:
        """The sentence's capital goes to whichever word is now first."""
        if not self._opens_with_capital or not live:
            return
        first = live[0]
        if first in self._free:
            words[first] = capitalised(words.get(first) or self.typed(first))
        if first == 0 and 1 in self._free and not self.shouts:
            old = words.get(1) or self.typed(1)
            if not self._capital_anyway(old) and not (old.isupper() and len(old) > 1):
                words[1] = old[0].lower() + old[1:]

    def _deletion(self, slot: int, words: dict[int, str], floor: int) -> Edit:
        """Delete a run of words with the spaces on one side of it."""
        last = slot
        while words.get(last + 2) == "" and self.joined(last):
            last += 2
        start, end = self.slots[slot][0], self.slots[last][1]
        before, after = self.original[floor:start], self.original[end:]
        spaces_before, spaces_after = len(before) - len(before.rstrip(_SPACES)), len(after) - len(after.lstrip(_SPACES))
        if spaces_after and (spaces_before or start == floor or before[-1] in "\n\t\"“‘'([>"):
            end += spaces_after
        else:
            start -= spaces_before
        return Edit(start, end, self.original[start:end], "")

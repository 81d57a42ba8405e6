"""Whole words as units. Slots alternate: the gap before a word, then the word."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import islice, pairwise, product

from retone.results import Edit
from retone.text.language import Language
from retone.text.passage import Passage, Units, capitalised
from retone.text.vocabulary import EMPTY, Vocabulary
from retone.text.words import Word, plain_form

Change = dict[int, int]  # the new unit of each slot that changes

_LONGEST_PHRASE = 4
_TOKENISED = re.compile(r" (?:n't|'s|[.,!?])(?: |$)")
_SPACES = " \u00a0"


class WordPassage(Passage):
    def __init__(self, original: str, words: Sequence[Word], vocabulary: Vocabulary, language: Language) -> None:
        super().__init__(original, vocabulary, language)
        self.slots = [span for word in words for span in ((word.start, word.start), (word.start, word.end))]
        self.source = tuple(self._source_unit(slot) for slot in range(len(self.slots)))
        allowed = [flag for word in words for flag in (word.open_before, word.editable)]
        self.editable = tuple(slot for slot, flag in enumerate(allowed) if flag and any(w.editable for w in words))
        self._free = frozenset(self.editable)
        self._listed: dict[Units, list[tuple[int, Change]]] = {}
        self._tokenised = _TOKENISED.search(original) is not None
        self._opens_with_capital = bool(words) and self.typed(1)[0].isupper()

    @staticmethod
    def is_gap(slot: int) -> bool:
        return slot % 2 == 0

    def is_editable(self, slot: int) -> bool:
        return slot in self._free

    def joined(self, word_slot: int) -> bool:
        """Whether nothing but spaces parts this word from the next."""
        if not 0 < word_slot < len(self.slots) - 1:
            return False
        between = self.original[self.slots[word_slot][1] : self.slots[word_slot + 1][0]]
        return bool(between) and not between.strip(_SPACES)

    @cached_property
    def opposites(self) -> dict[int, list[Change]]:
        """By its first slot, the ways to put an opposite in place of a word or phrase. Longer phrases first."""
        found: dict[int, list[Change]] = {}
        for first in range(1, len(self.slots), 2):
            slots: list[int] = []
            for slot in range(first, first + 2 * _LONGEST_PHRASE, 2):
                if not self.is_editable(slot) or (slots and not self.joined(slots[-1])):
                    break
                slots.append(slot)
                phrase = " ".join(self.spell(self.source[at]) for at in slots)
                if changes := self._reversals(slots, phrase):
                    found[first] = changes + found.get(first, [])
        return found

    def listed_edits(self, units: Units) -> list[tuple[int, Change]]:
        """The opposites that `units` has put in, each with its rank among those of its word."""
        if units not in self._listed:  # three experts ask this of every state
            found = self._listed[units] = []
            for changes in self.opposites.values():
                made = (pair for pair in enumerate(changes) if all(units[at] == unit for at, unit in pair[1].items()))
                found += islice(made, 1)
        return self._listed[units]

    def listed_part(self, units: Units) -> Change:
        return {slot: unit for _, change in self.listed_edits(units) for slot, unit in change.items()}

    def phrases(self, change: Change) -> tuple[str, str]:
        """The words that a change takes out, and those that it puts in."""
        old, new = ([self.source[slot] for slot in change], change.values())
        return " ".join(filter(None, map(self.spell, old))), " ".join(filter(None, map(self.spell, new)))

    def listed_words(self) -> list[str]:
        return [phrase for changes in self.opposites.values() for change in changes for phrase in self.phrases(change)]

    def misfits(self, old: str, new: str) -> bool:
        """Whether `new` is of another class than `old` ("not" for "love"), or lacks its ending ("hate" for "loved")."""
        rules = self.language
        if not old or not new or (rules.is_adverb(old) and rules.is_adverb(new)):
            return False
        if rules.is_grammatical(old) != rules.is_grammatical(new):
            return True
        ending = next((ending for ending in rules.inflections if old.endswith(ending)), "")
        stem = new.removesuffix("e") if ending.startswith(("e", "i")) else new
        return not rules.is_grammatical(old) and not new.endswith(ending) and stem + ending in self.vocabulary.units

    def slot_edits(self, units: Units) -> dict[int, Edit]:
        changed = {slot: unit for slot, unit in enumerate(units) if unit != self.source[slot]}
        for gap in [slot for slot in changed if self.is_gap(slot) and changed.get(slot + 1) == EMPTY]:
            changed[gap + 1] = changed.pop(gap)  # an insertion before a deleted word replaces it
        if not changed:
            return {}
        words = {slot: self._written(slot, unit) for slot, unit in changed.items()}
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

    def _reversals(self, slots: Sequence[int], phrase: str) -> list[Change]:
        """The listed opposites. A negation can also just go, and takes with it what it licensed, such as "at all"."""
        rules = self.language
        plain = [rules.affirmations.get(phrase, "")] if rules.denies(phrase) else []
        changes = [self._in_place_of(slots, other) for other in (*plain, *rules.opposites.get(phrase, ()))]
        if not changes or not any(map(rules.denies, phrase.split())):
            return changes
        following: list[int] = []
        while self.joined(last := following[-1] if following else slots[-1]) and self.is_editable(last + 2):
            following.append(last + 2)
        words = [self.spell(self.source[slot]) for slot in following]
        licensed: Change = {}
        for start, polar in product(range(len(words)), rules.polarity_phrases):
            if words[start : start + len(polar)] == polar:
                licensed |= dict.fromkeys(following[start : start + len(polar)], EMPTY)
        return [change | licensed for change in changes]

    def _in_place_of(self, slots: Sequence[int], phrase: str) -> Change:
        """Word for word from the end, so that words in common stay put. Any more words go in the first slot."""
        words = phrase.rsplit(" ", len(slots) - 1)
        units = [EMPTY] * (len(slots) - len(words)) + [self.unit(word) if word else EMPTY for word in words]
        return dict(zip(slots, units, strict=True))

    def _source_unit(self, slot: int) -> int:
        if self.is_gap(slot):
            return EMPTY
        typed = self.typed(slot)
        keeps_case = self.language.capital_nouns and plain_form(typed) not in self.language.function_words
        return self.unit(typed if keeps_case else plain_form(typed))

    def _written(self, slot: int, unit: int) -> str:
        """A new unit in the writer's own manner: letter case, apostrophes and tokenisation."""
        word = self.spell(unit)
        if self._tokenised:
            word = word.replace("n't", " n't").replace(",", " ,")
        if "’" in self.original:
            word = word.replace("'", "’")
        return self.cased_like(slot, word)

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
            lower = old[0].lower() + old[1:]
            common = lower in self.vocabulary.units or plain_form(lower) in self.language.affirmations
            if (1 in words or common) and not self._capital_anyway(old) and not (old.isupper() and len(old) > 1):
                words[1] = lower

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

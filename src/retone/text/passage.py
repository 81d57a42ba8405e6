"""A sentence as a row of slots, and any filling of those slots as edits to the user's text."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

from retone.results import Edit, apply_edits
from retone.text.language import Language
from retone.text.vocabulary import EMPTY, Vocabulary

Units = tuple[int, ...]


class Editable(ABC):
    """A space whose states are edits to the user's text."""

    max_edits: int | None = None  # a state whose `edit_count` is higher is ruled out

    def __init__(self, original: str) -> None:
        self.original = original
        self._texts: dict[Units, str] = {}

    @abstractmethod
    def edits(self, units: Units) -> list[Edit]: ...

    def text(self, units: Units) -> str:
        if units not in self._texts:
            self._texts[units] = apply_edits(self.original, self.edits(units))
        return self._texts[units]

    def edit_count(self, units: Units) -> int:
        """What `max_edits` limits: the edits listed or the words changed, whichever is more."""
        return max(len(self.edits(units)), Levenshtein.distance(self.original.split(), self.text(units).split()))


class Passage(Editable):
    """The sampler's `Space` for one sentence. Words that the vocabulary lacks become units of this passage alone."""

    source: Units
    editable: tuple[int, ...]
    slots: Sequence[tuple[int, int]]  # each slot's characters in the original

    def __init__(self, original: str, vocabulary: Vocabulary, language: Language) -> None:
        super().__init__(original)
        self.vocabulary, self.language = vocabulary, language
        self.shouts = shouts(original)
        self._own: list[str] = []

    @abstractmethod
    def slot_edits(self, units: Units) -> dict[int, Edit]:
        """The edits that turn the original into `units`, in order, keyed by the slot at which each starts."""

    def unit(self, spelling: str) -> int:
        if spelling in self.vocabulary.units:
            return self.vocabulary.units[spelling]
        if spelling not in self._own:
            self._own.append(spelling)
        return len(self.vocabulary) + self._own.index(spelling)

    def spell(self, unit: int) -> str:
        if unit == EMPTY:
            return ""
        spellings = self.vocabulary.spellings
        return spellings[unit] if unit < len(spellings) else self._own[unit - len(spellings)]

    def typed(self, slot: int) -> str:
        """The slot as the user wrote it."""
        return self.original[slice(*self.slots[slot])]

    def edits(self, units: Units) -> list[Edit]:
        return list(self.slot_edits(units).values())

    def spans(self, units: Units) -> list[tuple[int, int]]:
        edits = self.slot_edits(units)
        spans, shift, reached = [], 0, 0
        for slot, (start, end) in enumerate(self.slots):
            if edit := edits.get(slot):
                begin = edit.start + shift + len(edit.new) - len(edit.new.lstrip())
                spans.append((begin, begin + len(edit.new.strip())))
                shift += len(edit.new) - len(edit.old)
                reached = edit.end
            else:
                spans.append((max(start, reached) + shift, max(end, reached) + shift))
        return spans

    def cased_like(self, slot: int, word: str) -> str:
        """`word` in the letter case of the word that it replaces."""
        old = self.typed(slot)
        if self.shouts or (old.isupper() and len(old) > 1):
            return word.upper()
        if old[:1].isupper() and not self.language.capital_nouns and not self._capital_anyway(old):
            return capitalised(word)
        return capitalised(word) if self._capital_anyway(word) and not self.original.islower() else word

    def article_for(self, article: str, following: str) -> str:
        """The form of `article` that goes before `following`, in the same letter case."""
        right = self.language.article_before(following)
        return right.upper() if self.shouts else capitalised(right) if article[0].isupper() else right

    def _capital_anyway(self, word: str) -> bool:
        return word.lower().replace("’", "'").partition("'")[0] in self.language.always_capital


def capitalised(word: str) -> str:
    return word[:1].upper() + word[1:]


def shouts(text: str) -> bool:
    return text.isupper() and sum(map(str.isalpha, text)) > 3

"""A style that is shown by pairs of a text and its rewrite."""

from __future__ import annotations

from retone.settings.schema import Tone
from retone.settings.styles import Habits
from retone.styles.aims import Aim
from retone.styles.edited import ToneStyle
from retone.styles.editor_guide import EditorGuide
from retone.styles.protocol import Reading
from retone.text.prose import Sentence
from retone.text.words import whole_word

_CERTAIN = 20.0  # logits


class ShownStyle(ToneStyle):
    """The editor seldom works out a rule from the pairs, so a sentence with a word that they shun always misses.

    Where the pairs do little else, every other sentence is left, since the editor would only reword it for no reason.
    An editor that `is_fitted` on them may still find one wrong.
    """

    def __init__(self, aim: Aim, guide: EditorGuide, settings: Tone, habits: Habits, *, is_fitted: bool) -> None:
        super().__init__(aim, guide, settings)
        self._shunned, self._are_rules = [*map(whole_word, habits.shunned)], habits.are_rules
        self._is_fitted = is_fitted

    def _read(self, sentences: list[Sentence]) -> list[Reading]:
        return [*map(self._by_habits, sentences, super()._read(sentences))]

    def _by_habits(self, sentence: Sentence, editors: Reading) -> Reading:
        if editors.foreign:
            return editors
        if any(word.search(sentence.text) for word in self._shunned):
            return Reading(0.0, -_CERTAIN, flagged=True, wrong=True)
        if not self._are_rules or (self._is_fitted and editors.wrong):
            return editors
        return Reading(1.0, _CERTAIN, unsure=editors.flagged and not self._is_fitted)

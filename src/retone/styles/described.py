"""A style that a user gives in words, or shows by pairs of a text and its rewrite."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from retone.settings.schema import Tone
from retone.settings.styles import Habits
from retone.styles.aims import Aim
from retone.styles.edited import ToneStyle, logit
from retone.styles.editor_guide import EditorGuide
from retone.styles.protocol import Reading
from retone.text.prose import Sentence
from retone.text.words import whole_word

_SURELY_AS_DESCRIBED = 0.9  # the chance that a sentence fits a description, which the editor has never been fitted on
_CERTAIN = 20.0  # logits


class DescribedStyle(ToneStyle):
    """The editor seldom works out a rule from the pairs, so a sentence with a word that they shun always misses.

    Where the pairs do little else, every other sentence is left, since the editor would only reword it for no reason.
    An editor that `is_fitted` on them may still find one wrong, and needs no push to copy the rest.
    """

    needs_proof = True

    def __init__(self, aim: Aim, guide: EditorGuide, settings: Tone, habits: Habits, *, is_fitted: bool) -> None:
        super().__init__(aim, guide, settings)
        self._are_rules, self._is_fitted = habits.are_rules, is_fitted
        self._shunned = [*map(whole_word, habits.shunned)]
        self.banned_words, self.bends_facts = habits.shunned, habits.are_bold
        self.favours_copying = habits.are_rules and not is_fitted
        self.known_to_critic = not (habits.are_rules or is_fitted)
        if self._is_usual_aim:
            self._pass_line = -settings.leeway
            if guide.calibration.flags_at is None:
                self._flag_line = max(self._flag_line, logit(_SURELY_AS_DESCRIBED))

    def _read(self, sentences: list[Sentence]) -> list[Reading]:
        return [*map(self._by_habits, sentences, super()._read(sentences))]

    def _by_habits(self, sentence: Sentence, editors: Reading) -> Reading:
        if editors.foreign:
            return editors
        if any(word.search(sentence.text) for word in self._shunned):
            return Reading(0.0, -_CERTAIN, flagged=True, wrong=True)
        if not self._are_rules or (self._is_fitted and editors.wrong):
            return editors
        return Reading(1.0, _CERTAIN, unproven=editors.flagged and not self._is_fitted)


def without_lone_names(sentences: Sequence[Sentence], shunned: Collection[str]) -> Sequence[Sentence]:
    """The editor would rewrite the name in a greeting or a signature. A shunned word, such as "Sorry,", is no name."""
    words = ((one, one.text.rstrip(" ,:-").lower()) for one in sentences)
    return [one for one, word in words if not word.isalpha() or word in shunned] or sentences

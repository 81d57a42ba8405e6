"""Which of a sentence's words keep its best draft from meeting the style, or the user's experts."""

from __future__ import annotations

import math
from collections.abc import Sequence

from retone.checks.checker import Checker
from retone.results import Edit
from retone.rewrite.trials import Trials
from retone.sampling import State

_SOME_BLAME = 1.0  # the least energy that leaving a word out must gain
_OF_THE_MOST = 0.5  # and its least share of what the most blamed word gains


def blamed_words(checker: Checker, sentences: Sequence[Trials], most: int) -> list[list[str]]:
    """For each sentence, up to `most` words that its best draft would score better without."""
    suspects = [_suspects(checker, trials) if most else [] for trials in sentences]
    every = [suspect for own in suspects for suspect in own]
    gains = iter(checker.blame([best for _, best, _ in every], [without for *_, without in every]))
    found = []
    for own in suspects:
        ranked = sorted(((next(gains), word) for word, *_ in own), reverse=True)
        least = max(_SOME_BLAME, _OF_THE_MOST * ranked[0][0]) if ranked else math.inf
        found.append([*dict.fromkeys(word for gain, word in ranked if gain >= least)][:most])
    return found


def _suspects(checker: Checker, trials: Trials) -> list[tuple[str, State, State]]:
    """Each word that the best draft keeps, with that draft, and the draft without the word."""
    best = trials.best
    if best and not checker.has_users_checks and not checker.is_worth_blaming(best.score):
        return []
    text, edits = trials.brief.sentence.text, best.edits if best else []
    whole, found = trials.each_edit(edits), []
    for token in trials.alignment.tokens:
        if token.free and token.wordy and all(e.end < token.start or token.end < e.start for e in edits):
            cut = Edit(token.start, token.end, text[token.start : token.end], "")
            found.append((token.key, whole, trials.each_edit(sorted([*edits, cut], key=lambda e: e.start))))
    return found

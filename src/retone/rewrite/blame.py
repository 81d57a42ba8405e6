"""Which words of a sentence a user's classifier or experts object to, so that a drafter can be told to avoid them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from statistics import median_low

from retone.checks.checker import Checker
from retone.results import Edit
from retone.rewrite.trials import Trials

_MOST = 2  # words for each sentence, in one round
_LEAST = 1.0  # a word is blamed only if its energy is this much over the usual one of its sentence's words


def blamed_words(checker: Checker, sentences: Sequence[Trials]) -> list[list[str]]:
    """For each sentence, the worst words that its best draft has kept. Each is scored alone, in linear time."""
    kept = [_kept_words(trials) for trials in sentences]
    alone = [
        trials.each_edit([Edit(0, len(text := trials.brief.sentence.text), text, word)])
        for trials, words in zip(sentences, kept, strict=True)
        for word in words
    ]
    energies = iter(checker.users_energies(alone))
    return [_worst(dict(zip(words, islice(energies, len(words)), strict=True))) for words in kept]


def _kept_words(trials: Trials) -> list[str]:
    edits = trials.best.edits if trials.best else []
    words = (token for token in trials.alignment.tokens if token.free and token.wordy)
    return [*dict.fromkeys(word.key for word in words if all(e.end < word.start or word.end < e.start for e in edits))]


def _worst(energies: dict[str, float]) -> list[str]:
    """The words whose energy is over the median by at least half as much as the worst word's is."""
    usual, worst = median_low(energies.values() or [0]), max(energies.values(), default=0)
    line = usual + max(_LEAST, (worst - usual) / 2)
    return [word for word in sorted(energies, key=lambda word: -energies[word]) if energies[word] >= line][:_MOST]

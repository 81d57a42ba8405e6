"""What pairs of a text and its rewrite always take out, which a small model seldom works out for itself."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from retone.settings.styles import Habits
from retone.text.facts import Facts
from retone.text.language import language
from retone.text.learnt_terms import CONSISTENT, FEW, LONGEST_TERM, MOST_PAIRS, changes, words_of
from retone.text.words import whole_word

_RARE = 0.05  # a share of the pairs


def habits(pairs: Sequence[tuple[str, str]]) -> Habits:
    """Of few pairs, one short cut is enough to shun what it takes out. Of many, a word or a phrase must go twice."""
    pairs, english = pairs[:MOST_PAIRS], language("en")
    cuts, are_many = [cut for pair in pairs for cut in _cuts(*map(words_of, pair))], len(pairs) > FEW
    offers = [[" ".join(cut)] * (0 < len(cut) < LONGEST_TERM) for cut in cuts]
    for own, cut in zip(offers, cuts if are_many else (), strict=False):
        own += [word for word in cut if not english.is_grammatical(word)]
    counts = Counter(one for own in offers for one in dict.fromkeys(own))
    often = (one for one, count in counts.items() if count > are_many)
    shunned = tuple(one for one in often if not any(whole_word(one).search(new) for _, new in pairs))
    explained = sum(not set(own).isdisjoint(shunned) for own in offers)
    doubts = sum(bool(Facts(old, english).doubt(Facts(new, english))) for old, new in pairs)
    return Habits(shunned, bool(shunned) and explained >= CONSISTENT * len(cuts), doubts > _RARE * len(pairs))


def _cuts(old: Sequence[str], new: Sequence[str]) -> list[list[str]]:
    """The words, or the one mark, that each change takes out. A pair that is rebuilt is one change, with none."""
    runs = [old[first:last] for first, last, _, _ in changes(old, new)]
    return [[word.lower() for word in run if word[0].isalnum() or len(run) == 1] for run in runs] or [[]] * (old != new)

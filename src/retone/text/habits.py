"""What pairs of a text and its rewrite always take out, which a small model seldom works out for itself."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import regex

from retone.settings.styles import Habits
from retone.text.facts import Facts
from retone.text.language import language
from retone.text.learnt_terms import CONSISTENT, FEW, LONGEST_TERM, MOST_PAIRS, changes, word_spans, words_of
from retone.text.words import whole_word

_RARE = 0.05  # a share of the pairs
_WORD = regex.compile(r"\w+(?:[-'’]\w+)*")
_BEFORE_ITS_S = regex.compile(r"(?<=(\w+['’]))s\b")


def habits(pairs: Sequence[tuple[str, str]]) -> Habits:
    """Of few pairs, one short cut is enough to shun what it takes out. Of many, a word or a phrase must go twice."""
    pairs, english = pairs[:MOST_PAIRS], language("en")
    cuts, are_many = [cut for pair in pairs for cut in _cuts(*pair)], len(pairs) > FEW
    offers = []  # for each cut, what it may show to be shunned
    for cut in cuts:
        words = _WORD.findall(cut)
        whole = [cut] if cut and len(words) < LONGEST_TERM else []
        offers.append(whole + [word for word in words if are_many and not english.is_grammatical(word)])
    counts = Counter(one for own in offers for one in dict.fromkeys(own))
    often = (one for one, count in counts.items() if count > are_many)
    shunned = tuple(one for one in often if not any(whole_word(one).search(new) for _, new in pairs))
    explained = sum(not set(own).isdisjoint(shunned) for own in offers)
    doubts = sum(bool(Facts(old, english).doubt(Facts(new, english))) for old, new in pairs)
    return Habits(shunned, bool(shunned) and explained >= CONSISTENT * len(cuts), doubts > _RARE * len(pairs))


def _cuts(text: str, rewrite: str) -> list[str]:
    """The words, or the one mark, that each change takes out, spelt as in the text.

    A pair that is rebuilt is one change, which takes out nothing.
    """
    old, new, spans, cuts = words_of(text), words_of(rewrite), word_spans(text), []
    for first, last, _, _ in changes(old, new):
        own = [spans[at] for at in range(first, last) if old[at][0].isalnum() or last - first == 1]
        start, end = (own[0][0], own[-1][1]) if own else (0, 0)
        if own and (owner := _BEFORE_ITS_S.match(text, start)):  # alone, the "s" of "it's" would ban "Jo's" too
            start = owner.start(1)
        cuts.append(" ".join(text[start:end].lower().split()))
    return cuts or [""] * (old != new)

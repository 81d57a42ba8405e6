"""Telling a rewrite from a reply, a refusal or a ramble, by comparing its words with those of its source."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import regex
from rapidfuzz.distance import Levenshtein

from retone.lattice.slots import SentenceLattice, pair_of
from retone.results import Edit, apply_edits
from retone.sampling import State
from retone.text.quotations import quotation_spans
from retone.text.tidy import RECENT, tidied

_WORD = regex.compile(r"[\w'*]+")
_LONGEST_REPEAT = 8  # words
_BORROWED, _ECHOED = 4, 3  # words in a row


@lru_cache(RECENT)
def words_in(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(tidied(text).lower()))


def word_edits(state: State) -> int:
    """The fewest replacements, insertions and deletions of words that turn the source's text into the state's."""
    return Levenshtein.distance(words_in(state.source.text), words_in(state.text))


def straying(state: State, free_edits: int = 10, share: float = 0.8, short: int = 10) -> str | None:
    """A draft may edit `free_edits` words, and this `share` of its source's besides.

    It must also keep one of the source's words, unless the source has no more than `short`. The defaults hold for every
    draft, and let the editor rebuild a whole sentence.
    """
    old, new = words_in(state.source.text), words_in(state.text)
    keeps_none = len(old) > short and set(old).isdisjoint(new)
    return (
        "it strays too far from the text" if keeps_none or word_edits(state) > free_edits + share * len(old) else None
    )


def large_edit(state: State) -> str | None:
    """A stricter limit. It is strictest for other drafters than the editor, which may reply to the text instead."""
    assert isinstance(state.space, SentenceLattice)
    return straying(state, short=3) if state.space.by_editor else straying(state, free_edits=2, share=0.6, short=3)


def repetition(state: State) -> str | None:
    return "it repeats itself" if _repeats(words_in(state.text)) > _repeats(words_in(state.source.text)) else None


def borrowing(state: State) -> str | None:
    """A rewrite must not copy from the sentences before it: neither a run of words, nor a whole one as its opening."""
    source, rewrite = pair_of(state)
    old, new = words_in(source.shown), words_in(rewrite.shown)

    def is_copied(earlier: tuple[str, ...]) -> bool:
        opens_it = new[: len(earlier)] == earlier and not set(earlier) <= set(old)
        return opens_it or _copies(earlier, old, new, _BORROWED)

    return "it repeats an earlier sentence" if any(map(is_copied, map(words_in, source.before))) else None


def echoing(description: str, state: State) -> str | None:
    """A rewrite must follow its style's description, and not spell it out. Words that it quotes may be written."""
    asked = apply_edits(description, [Edit(start, end, "", " ") for start, end in quotation_spans(description)])
    if _copies(words_in(asked), words_in(state.source.text), words_in(state.text), _ECHOED):
        return "it repeats the description, in which any words to write need quotation marks"
    return None


def _copies(other: tuple[str, ...], old: tuple[str, ...], new: tuple[str, ...], length: int) -> bool:
    """Whether the new words have gained a run of this length from the other ones."""
    theirs, had, has = (
        {words[at : at + length] for at in range(len(words) - length + 1)} for words in (other, old, new)
    )
    return not theirs.isdisjoint(has - had)


def _repeats(words: Sequence[str]) -> int:
    """The runs of words that are said twice in a row."""
    sizes = range(1, _LONGEST_REPEAT + 1)
    return sum(words[at : at + n] == words[at + n : at + 2 * n] for n in sizes for at in range(len(words) - n))

"""What tells a rewrite from a reply, a refusal or a ramble, with no model."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import regex
import torch
from rapidfuzz.distance import Levenshtein
from torch import Tensor

from retone.sampling import Expert, State
from retone.text.language import Language
from retone.text.prose import Sentence
from retone.text.tidy import RECENT, tidied

_WORD = regex.compile(r"[\w'*]+")
_LONGEST_REPEAT = 8
_BORROWED = 4  # words in a row
STRAYS = "it strays too far from the text"


@lru_cache(RECENT)
def words_in(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(tidied(text).lower()))


class WordEdits(Expert):
    """The fewest replacements, insertions and deletions of words that turn the source's text into the state's."""

    def energy(self, states: Sequence[State]) -> Tensor:
        return torch.tensor([float(Levenshtein.distance(words_in(s.source.text), words_in(s.text))) for s in states])


def relative_lengths(states: Sequence[State]) -> list[float]:
    return [len(state.text) / len(state.source.text) for state in states]


class EditLimit(NamedTuple):
    """How far a draft may move from its source."""

    free: int  # it may make this many word edits
    share: float  # and this share of the source's words more
    few: int  # if the source has more words than this, the draft must keep one of them

    def is_broken(self, state: State) -> bool:
        old, new = words_in(state.source.text), words_in(state.text)
        keeps_none = len(old) > self.few and set(old).isdisjoint(new)
        return keeps_none or Levenshtein.distance(old, new) > self.free + self.share * len(old)


LOOSE = EditLimit(10, 0.8, 10)  # for every draft. It lets the editor rebuild a whole sentence
KEEPS_A_WORD = LOOSE._replace(few=3)
TIGHT = EditLimit(2, 0.6, 3)  # for other drafters, which may answer the text in place of rewriting it


class Closeness(Expert):
    """Rules out a draft that changes most of its source, repeats itself, or swears in the language `no_profanity`."""

    def __init__(self, no_profanity: Language | None) -> None:
        self.no_profanity = no_profanity

    def energy(self, states: Sequence[State]) -> Tensor:
        return torch.tensor([math.inf if self.fault(state) else 0.0 for state in states])

    def fault(self, state: State) -> str | None:
        old, new = words_in(state.source.text), words_in(state.text)
        if LOOSE.is_broken(state):
            return STRAYS
        if _repeats(new) > _repeats(old):
            return "it repeats itself"
        if self.no_profanity and any(map(self.no_profanity.is_profane, set(new) - set(old))):
            return "it brings in profanity"
        return None


def borrows(source: Sentence, rewrite: Sentence) -> bool:
    """Whether the rewrite has copied from a sentence that it was read after: a run of words, or all as its opening."""
    old, new = words_in(source.shown), words_in(rewrite.shown)

    def runs(words: tuple[str, ...]) -> set[tuple[str, ...]]:
        return {words[at : at + _BORROWED] for at in range(len(words) - _BORROWED + 1)}

    def is_copied(earlier: tuple[str, ...]) -> bool:
        opens_it = new[: len(earlier)] == earlier and not set(earlier) <= set(old)
        return opens_it or not runs(earlier).isdisjoint(runs(new) - runs(old))

    return any(is_copied(words_in(earlier)) for earlier in source.before)


def _repeats(words: Sequence[str]) -> int:
    """The runs of words that are said twice in a row."""
    sizes = range(1, _LONGEST_REPEAT + 1)
    return sum(words[at : at + n] == words[at + n : at + 2 * n] for n in sizes for at in range(len(words) - n))

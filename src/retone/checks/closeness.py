"""What tells a rewrite from a reply, a refusal or a ramble, with no model."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache

import regex
import torch
from rapidfuzz.distance import Levenshtein
from torch import Tensor

from retone.sampling import Expert, State
from retone.settings.schema import Drafts
from retone.text.language import Language
from retone.text.prose import Sentence
from retone.text.tidy import RECENT, tidied

_WORD = regex.compile(r"[\w'*]+")
_LONGEST_REPEAT = 8
_BORROWED = 4  # words in a row
_FEW = 3  # words, all of which may have to change


@lru_cache(RECENT)
def words_in(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(tidied(text).lower()))


class WordEdits(Expert):
    """The fewest replacements, insertions and deletions of words that turn the source's text into the state's."""

    def energy(self, states: Sequence[State]) -> Tensor:
        return torch.tensor([float(Levenshtein.distance(words_in(s.source.text), words_in(s.text))) for s in states])


def relative_lengths(states: Sequence[State]) -> list[float]:
    return [len(state.text) / len(state.source.text) for state in states]


class Closeness(Expert):
    """Rules out a draft that changes most of its source, repeats itself, or swears in the language `no_profanity`."""

    def __init__(self, settings: Drafts, no_profanity: Language | None, *, is_edited: bool, is_tone: bool) -> None:
        free_edits, edit_share = (10, 0.8) if is_edited else (2, 0.6)  # the editor may rebuild a whole sentence
        self._free_edits = free_edits if settings.free_edits is None else settings.free_edits
        self._edit_share = edit_share if settings.edit_share is None else settings.edit_share
        self._few = max(_FEW, self._free_edits) if is_tone else _FEW  # a longer source must keep some word
        self.no_profanity = no_profanity

    def energy(self, states: Sequence[State]) -> Tensor:
        return torch.tensor([math.inf if self.fault(state) else 0.0 for state in states])

    def fault(self, state: State) -> str | None:
        old, new = words_in(state.source.text), words_in(state.text)
        most = self._free_edits + self._edit_share * len(old)
        if Levenshtein.distance(old, new) > most or (len(old) > self._few and set(old).isdisjoint(new)):
            return "it strays too far from the text"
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

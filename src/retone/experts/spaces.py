"""The sampler knows a state's space only by its protocol. Experts on whole words need the passage itself."""

from __future__ import annotations

from retone.sampling import State
from retone.text.word_passage import WordPassage


def words_of(state: State) -> WordPassage:
    assert isinstance(state.space, WordPassage)
    return state.space

"""The moves that keep-best search tries at a word, including moves that cannot be reversed."""

from __future__ import annotations

from retone.sampling import Place
from retone.sampling.protocols import Neighbourhood
from retone.search.passage import words_of
from retone.text.vocabulary import EMPTY
from retone.text.word_passage import WordPassage


class WordMoves:
    """Replace, delete, undo, merge with a neighbour, and insert before."""

    def __init__(self, draws: int, side_draws: int) -> None:
        self.draws, self.side_draws = draws, side_draws

    def around(self, place: Place) -> Neighbourhood:
        state, slot = place
        passage = words_of(state)
        states = [state.put({slot: passage.source[slot]}), state.put({slot: EMPTY})]
        places = [(place, self.draws)]
        if passage.is_gap(slot) or place.unit == EMPTY:
            return Neighbourhood(states, places)
        sides = []
        for other in _neighbours(passage, place):
            states.append(state.put({other: EMPTY, slot: EMPTY}))
            first, second = sorted((slot, other))
            if passage.language.leans_on_next(passage.spell(state.units[first])):  # replace "not good" with one word
                sides.append(Place(state.put({first: EMPTY}), second))
        near_an_edit = any(abs(edited - slot) <= 2 for edited in state.changes_from(state.source))
        plain_word = not passage.language.is_grammatical(passage.spell(place.unit))
        # Insert a word before this one, to fix grammar or add an opinion.
        if (near_an_edit or plain_word) and passage.is_editable(slot - 1):
            sides.append(Place(state, slot - 1))
        return Neighbourhood(states, places + [(side, self.side_draws) for side in sides if self.side_draws])


def _neighbours(passage: WordPassage, place: Place) -> list[int]:
    """The neighbouring words that may be deleted with this one. Conjunctions stay, or two clauses would run on."""
    state, slot = place
    beside = [o for o in (slot - 2, slot + 2) if passage.joined(min(slot, o)) and passage.is_editable(o)]
    return [o for o in beside if passage.spell(state.units[o]) not in ("", *passage.language.conjunctions)]

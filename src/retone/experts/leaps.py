"""The moves that keep-best search tries at a word, those with no inverse included."""

from __future__ import annotations

from retone.experts.spaces import words_of
from retone.sampling import Place, State
from retone.sampling.protocols import Neighbourhood
from retone.text.vocabulary import EMPTY
from retone.text.word_passage import WordPassage


class WordLeaps:
    """Replace, reverse, delete, undo, merge with a neighbour, insert before, and deny or affirm."""

    def __init__(self, draws: int, side_draws: int, opposites: int) -> None:
        self.draws, self.side_draws, self.opposites = draws, side_draws, opposites

    def around(self, place: Place) -> Neighbourhood:
        state, slot = place
        passage = words_of(state)
        states = [state.put({slot: passage.source[slot]}), state.put({slot: EMPTY})]
        places = [(place, self.draws)]
        if passage.is_gap(slot) or place.unit == EMPTY:
            return Neighbourhood(states, places)
        states += polarity_flips(place) or _denials(passage, place)
        states += [state.put(change) for change in passage.opposites.get(slot, [])[: self.opposites]]
        sides = []
        for other in _neighbours(passage, place):
            states.append(state.put({other: EMPTY, slot: EMPTY}))
            first, second = sorted((slot, other))
            if _leans_on_next(passage, state.units[first]):  # "not good", "too slow": two words for one
                sides.append(Place(state.put({first: EMPTY}), second))
        near_an_edit = any(abs(edited - slot) <= 2 for edited in state.changes_from(state.source))
        plain_word = slot not in passage.opposites and not passage.language.is_grammatical(passage.spell(place.unit))
        if (near_an_edit or plain_word) and passage.is_editable(slot - 1):  # to mend grammar, or to add an opinion
            sides.append(Place(state, slot - 1))
        return Neighbourhood(states, places + [(side, self.side_draws) for side in sides if self.side_draws])


def _neighbours(passage: WordPassage, place: Place) -> list[int]:
    """The words beside this one that can go with it. Without its conjunction, a clause runs into the next."""
    state, slot = place
    beside = [o for o in (slot - 2, slot + 2) if passage.joined(min(slot, o)) and passage.is_editable(o)]
    return [o for o in beside if passage.spell(state.units[o]) not in ("", *passage.language.conjunctions)]


def _leans_on_next(passage: WordPassage, unit: int) -> bool:
    word, rules = passage.spell(unit), passage.language
    return rules.denies(word) or word in rules.intensifiers


def polarity_flips(place: Place) -> list[State]:
    """Deny or affirm the nearest auxiliary, negator or verb at or before the slot, within its clause."""
    (state, slot), passage = place, words_of(place.state)
    rules = passage.language
    while True:
        word = passage.spell(state.units[slot])
        following = passage.spell(state.units[slot + 2]) if passage.joined(slot) else ""
        if passage.is_editable(slot):
            if rules.denies(word):
                return [state.put(change) for change in passage.opposites.get(slot, [])]
            if word in rules.negations and following not in rules.negators:
                return [state.put({slot: passage.unit(rules.negations[word])})]
        if word in rules.denials_after and slot < place.slot and passage.is_editable(slot + 1):
            return [state.put({slot + 1: passage.unit(denial)}) for denial in rules.denials_after[word]]
        if word in rules.conjunctions or not passage.joined(slot - 2):
            return []
        slot -= 2


def _denials(passage: WordPassage, place: Place) -> list[State]:
    state, slot = place
    opens_phrase = slot == 1 or not passage.language.is_grammatical(passage.spell(place.unit))
    if not (opens_phrase and passage.is_editable(slot - 1)):
        return []
    return [state.put({slot - 1: passage.unit(word)}) for word in passage.language.negators]

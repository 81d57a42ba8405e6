"""The moves that keep-best search tries at a word, those with no inverse included."""

from __future__ import annotations

from retone.sampling import Place, State
from retone.sampling.protocols import Neighbourhood
from retone.text.vocabulary import EMPTY
from retone.text.word_passage import WordPassage


class WordLeaps:
    """Replace, delete, undo, merge with a neighbour, insert before, and deny or affirm."""

    def __init__(self, draws: int, side_draws: int) -> None:
        self.draws, self.side_draws = draws, side_draws

    def around(self, place: Place) -> Neighbourhood:
        state, slot = place
        passage = state.space
        assert isinstance(passage, WordPassage)
        states = [state.put({slot: passage.source[slot]}), state.put({slot: EMPTY})]
        places = [(place, self.draws)]
        if passage.is_gap(slot) or place.unit == EMPTY:
            return Neighbourhood(states, places)
        states += _polarity_flips(passage, place) or _denials(passage, place)
        sides = []
        for other in _neighbours(passage, place):
            states.append(state.put({other: EMPTY, slot: EMPTY}))
            first, second = sorted((slot, other))
            if _leans_on_next(passage, state.units[first]):  # "not good", "too slow": two words for one
                sides.append(Place(state.put({first: EMPTY}), second))
        near_an_edit = any(abs(edited - slot) <= 2 for edited in state.changes_from(state.source))
        if near_an_edit and passage.is_editable(slot - 1):  # an insertion seldom turns a label, but it mends grammar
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


def _polarity_flips(passage: WordPassage, place: Place) -> list[State]:
    """Deny or affirm the nearest auxiliary, negator or verb at or before the slot, within its clause."""
    state, slot = place
    rules = passage.language
    while True:
        word = passage.spell(state.units[slot])
        following = passage.spell(state.units[slot + 2]) if passage.joined(slot) else ""
        if passage.is_editable(slot):
            if rules.denies(word):
                plain = passage.unit(rules.affirmations[word]) if word in rules.affirmations else EMPTY
                affirmed = state.put({slot: plain})
                return [affirmed, _without_polarity_phrases(passage, affirmed, slot)]
            if word in rules.negations and following not in rules.negators:
                return [state.put({slot: passage.unit(rules.negations[word])})]
        if word in rules.denials_after and slot < place.slot and passage.is_editable(slot + 1):
            return [state.put({slot + 1: passage.unit(denial)}) for denial in rules.denials_after[word]]
        if word in rules.conjunctions or not passage.joined(slot - 2):
            return []
        slot -= 2


def _denials(passage: WordPassage, place: Place) -> list[State]:
    state, slot = place
    if not passage.is_editable(slot - 1):
        return []
    return [state.put({slot - 1: passage.unit(word)}) for word in passage.language.negators[:2]]


def _without_polarity_phrases(passage: WordPassage, state: State, after: int) -> State:
    """Drop what only a negation licenses: "didn't help at all" must not become "did help at all"."""
    slots = [slot for slot in range(after + 2, len(state.units), 2) if passage.is_editable(slot)]
    words = [passage.spell(state.units[slot]) for slot in slots]
    for phrase in passage.language.polarity_phrases:
        for start in range(len(words)):
            if words[start : start + len(phrase)] == phrase:
                state = state.put(dict.fromkeys(slots[start : start + len(phrase)], EMPTY))
    return state

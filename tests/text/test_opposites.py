import pytest

from retone.text.language import language, language_codes
from retone.text.opposites import read_opposites
from retone.text.vocabulary import Vocabulary
from retone.text.word_passage import WordPassage
from retone.text.words import find_words, kept_spans


def passage_of(text, keep=(), code="en", vocabulary=()):
    words = find_words(text, ["handles"], kept_spans(text, keep, ()))
    return WordPassage(text, words, Vocabulary(list(vocabulary)), language(code))


def reversals(text, **more):
    passage = passage_of(text, **more)
    changes = [change for listed in passage.opposites.values() for change in listed]
    return [passage.text(tuple(change.get(i, unit) for i, unit in enumerate(passage.source))) for change in changes]


def test_a_table_pairs_by_place_and_form_and_an_arrow_goes_one_way():
    table = read_opposites("# note\nup, win/won = down, lose/lost\nmeh > fine, -\ngut* = bös*", ["", "e"])
    assert table["up"] == ["down", "lose"]
    assert table["win"] == ["lose", "down"]
    assert table["lost"] == ["won"]
    assert table["meh"] == ["fine", ""]
    assert table["böse"] == ["gute"]
    assert "fine" not in table


@pytest.mark.parametrize("code", language_codes())
def test_no_table_brings_in_profanity_or_gives_a_word_for_itself(code):
    rules = language(code)
    offered = {word for listed in rules.opposites.values() for phrase in listed for word in phrase.split()}
    assert len(offered) > 200
    assert [word for word in offered if rules.is_profane(word)] == []
    assert [word for word, listed in rules.opposites.items() if word in listed] == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We LOVED it.", "We HATED it."),
        ("An expensive bed.", "A cheap bed."),
        ("Stay away from this inn!", "Check out this inn!"),
        ("It came on time.", "It came late."),
        ("It didn’t help at all, sadly.", "It did help, sadly."),
        ("i highly recommend it .", "i do n't recommend it ."),
    ],
)
def test_an_opposite_is_written_in_the_users_manner(text, expected):
    assert expected in reversals(text)


def test_german_opposites_keep_the_adjectives_ending():
    assert "Ein unfreundlicher Arzt." in reversals("Ein freundlicher Arzt.", code="de")


def test_no_opposite_touches_what_is_kept_or_crosses_punctuation():
    assert reversals("It came on time, @good.", keep=["time"]) == []
    assert reversals("Go on, time flies.") == []
    assert all("at all" in text for text in reversals("It didn't sag at all.", keep=["at all"]))


@pytest.mark.parametrize(
    ("old", "new", "misfits"),
    [("love", "not", True), ("really", "not", False), ("loved", "hate", True), ("bored", "happy", False)],
)
def test_a_word_of_another_class_or_form_misfits(old, new, misfits):
    assert passage_of("x", vocabulary=["hated"]).misfits(old, new) == misfits

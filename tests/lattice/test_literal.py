import pytest

from retone.lattice.literal import LiteralAlignment
from retone.results import apply_edits
from retone.text.language import language
from retone.text.prose import read_message


def aligned(text, draft, **options):
    (sentence,) = read_message(text, language("en")).sentences
    hunks = LiteralAlignment(sentence, language("en"), **options).hunks(draft)
    return apply_edits(sentence.text, [hunk.edit for hunk in hunks])


@pytest.mark.parametrize(
    ("text", "draft", "restyles", "expected"),
    [
        ("Send it now.", "Could you send it now?", False, None),
        ("Wrong file, try again!!!", "This is the wrong file. Could you try again?", False, None),
        ("send it now", "Please send it now.", False, "please send it now."),
        ("i cant come lol", "I cannot come.", True, None),
        ("tea & cake r free", "Tea and cake are free.", True, None),
        ("See https://a.example and go.", "See it and please go.", False, "See https://a.example and please go."),
        ("It’s late, go.", "It's late. Why don't you go?", False, "It’s late. Why don’t you go?"),
        ("I chose somethin' else.", "I chose something else.", True, None),
        ("He said 'nothin' twice.", "He said nothing twice.", True, "He said 'nothin' twice."),
        ("Send Priya the file.", "Could you send Priya the file?", False, None),
        ("Priya Patel is late.", "I think Priya Patel is late.", False, None),
        ("so i cant come", "I cannot come.", True, None),
        ("It was built by Ada Byron in 1843.", "Ada Byron built it in 1843.", False, None),
        ("Late again #Leeds #fail", "It is late again #Leeds", False, None),
        ("Are you kidding me ?", "I'm surprised.", False, "I'm surprised."),
        ("Give notice of 2 days.", "Give 2 days' notice.", False, None),
        ("soz about the colour", "I apologize for the color.", True, "I apologise for the colour."),
        ("sry, what a surprise", "I apologize; what a surprise.", True, None),
    ],
)
def test_capitals_and_punctuation_follow_the_draft(text, draft, restyles, expected):
    assert aligned(text, draft, restyles=restyles) == (expected or draft)


def test_a_name_is_spelt_out_only_where_the_facts_are_checked():
    text, draft = "Meet me on Fri at noon.", "Meet me on Friday at noon."
    assert [aligned(text, draft, restyles=True, checked=checked) for checked in (True, False)] == [draft, text]

import pytest

from retone.lattice.literal import LiteralAlignment
from retone.results import apply_edits
from retone.text.language import language
from retone.text.prose import messages_of, sentences_of
from retone.text.words import KINDS


def messages(text):
    return messages_of(text, sentences_of(text, language("en"), [*KINDS, "names"]))


@pytest.mark.parametrize(
    ("text", "draft", "restyles", "expected"),
    [
        ("Send it now.", "Could you send it now?", False, None),
        ("Wrong file. Try again!!!", "This is the wrong file. Could you try again?", False, None),
        ("send it now", "Please send it now.", False, "please send it now."),
        ("i cant come lol", "I cannot come.", True, None),
        ("tea & cake r free", "Tea and cake are free.", True, None),
        ("- Fix it.", "Please fix it.", False, "- Please fix it."),
        ("See https://a.example and go.", "See it and please go.", False, "See https://a.example and please go."),
        ("It’s late. Go.", "It's late. Why don't you go?", False, "It’s late. Why don’t you go?"),
        ("I chose somethin' else.", "I chose something else.", True, None),
        ("He said 'nothin' twice.", "He said nothing twice.", True, "He said 'nothing' twice."),
        ("No. Send Priya the file.", "No. Could you send Priya the file?", False, None),
        ("Priya Patel is late.", "I think Priya Patel is late.", False, None),
        ("so i cant come", "I cannot come.", True, None),
    ],
)
def test_capitals_and_punctuation_follow_the_draft(text, draft, restyles, expected):
    (message,) = messages(text)
    hunks = LiteralAlignment(text, message.words, restyles=restyles).hunks(draft)
    assert apply_edits(text, [hunk.edit for hunk in hunks]) == (expected or draft)


def test_a_message_is_the_sentences_of_one_line():
    found = messages("No. We won't refund you.\n\nStop asking. It is final.")
    assert [message.text for message in found] == ["No. We won't refund you.", "Stop asking. It is final."]

import pytest

from retone.text.facts import Facts
from retone.text.language import language


def fault(source, rewrite):
    return Facts(source, language("en")).fault(Facts(rewrite, language("en")))


@pytest.mark.parametrize(
    ("source", "rewrite", "kind"),
    [
        ("No, we won't refund you.", "We would be happy to refund you.", "refusal"),
        ("No, we won't refund you.", "We are sorry, and will refund you.", "refusal"),
        ("I can't approve this.", "Thank you for sending this.", "refusal"),
        ("Don't merge this branch.", "Could you please merge this branch?", "denial"),
        ("The tests pass.", "The tests do not pass.", "denial"),
        ("Pay the 40 euros.", "Please pay the 14 euros.", "number"),
        ("Send three copies.", "Please send two copies.", "number"),
        ("Send the copies.", "Please send the 2 copies.", "number"),
        ("Send it by Friday.", "Please send it by Monday.", "date"),
        ("Send it.", "Please send it today.", "date"),
        ("Go ask Priya about it.", "Please ask her about it.", "name"),
        ("You broke the build.", "I broke the build, sorry.", '"I" and "you"'),
        ("Why was the page deleted?", "The page was deleted.", "question"),
    ],
)
def test_a_changed_fact_is_named(source, rewrite, kind):
    assert kind in fault(source, rewrite)


@pytest.mark.parametrize(
    ("source", "rewrite"),
    [
        ("No, we won't refund you.", "I'm afraid we are unable to refund you."),
        ("Don't merge this branch.", "Could you please avoid merging this branch?"),
        ("Send the 2 copies to Priya by Friday.", "Could you please send the 2 copies to Priya by Friday?"),
        ("Why was the page deleted?", "Please let me know why the page was deleted."),
        ("Why don't you read the guide?", "Could you please read the guide?"),
        ("i dont know, see u tmrw", "I do not know. I will see you tomorrow."),
        ("thanks a lot <3 :0", "Thank you very much."),
        ("gimme a couple days", "Please give me two days."),
    ],
)
def test_a_change_of_tone_alone_passes(source, rewrite):
    assert fault(source, rewrite) is None

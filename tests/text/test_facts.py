import pytest

from retone.text.facts import Facts
from retone.text.language import language


def fault(source, rewrite):
    old, new = Facts(source, language("en")), Facts(rewrite, language("en"))
    return old.fault(new) or old.doubt(new)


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
        ("Send it to me.", "Please send it to me tomorrow.", 'date ("tomorrow")'),
        ("Send it to me.", "Please send it to Melissa.", 'name ("Melissa")'),
        ("Is this a TVA product?", "Is this a VAT product?", 'name ("TVA")'),
        ("Go ask Priya about it.", "Please ask her about it.", "name"),
        ("You broke the build.", "I broke the build, sorry.", '"I" and "you"'),
        ("Why was the page deleted?", "The page was deleted.", "question"),
        ("this is prob the worst bug", "This is the worst bug.", 'hedge ("prob")'),
        ("im late cos the bus broke down", "I am late and the bus broke down.", 'reason ("cos")'),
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
        ("this is prob the worst bug", "This may be the worst bug."),
        ("im late cos the bus broke down", "I am late, as the bus broke down."),
        ("got 4 tickets for the Sept game", "I have four tickets for the September game."),
        ("@Acme stop calling", "@Acme Please stop calling."),
        ("gimme a couple days", "Please give me two days."),
    ],
)
def test_a_change_of_tone_alone_passes(source, rewrite):
    assert fault(source, rewrite) is None

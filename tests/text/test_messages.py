"""What is read of a whole message, and what is left alone."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from retone.results import Edit
from retone.text.language import language
from retone.text.prose import EVERYTHING, read_message
from retone.text.stand_ins import restored
from retone.text.words import kept_spans


def read(text, **options):
    return read_message(text, language("en"), **options).sentences


def shown(text, **options):
    return [" ".join(sentence.shown.split()) for sentence in read(text, **options)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Keep quiet about this one until we have settled Project\nFalcon with them. Thanks.",
            ["Keep quiet about this one until we have settled Project Falcon with them.", "Thanks."],
        ),
        ("The room was not\r\nclean.", ["The room was not clean."]),
        (
            "THIS IS THE WORST SERVICE THAT WE\nHAVE EVER HAD. Fix it.",
            ["THIS IS THE WORST SERVICE THAT WE HAVE EVER HAD.", "Fix it."],
        ),
        ("URGENT\nFIX IT", ["URGENT", "FIX IT"]),
        ("meg,\ncan you call", ["meg,", "can you call"]),
        ("wtf\nare you serious\nso bad", ["wtf", "are you serious", "so bad"]),
        ("Wrong file\nTry again", ["Wrong file", "Try again"]),
        ("1. Fix it\n2. ship it\n- go home", ["Fix it", "ship it", "go home"]),
    ],
)
def test_wrapped_lines_join_and_others_do_not(text, expected):
    assert shown(text) == expected


@pytest.mark.parametrize(
    "unread",
    [
        "> You are wrong.\n> > So are you.",
        "On Mon, 3 May, Jo <jo@example.com> wrote:\n> You are wrong.",
        "-----Original Message-----\nFrom: Jo\nSent: Monday\n\nYou are wrong.",
        "From: Jo\nTo: Sam\nSubject: this\n\nYou are wrong.",
        "---------- Forwarded message ---------\nYou are wrong.",
        "-- \nSam Example\nhead of fun stuff\nwe make cool things",
        "Best wishes,\nsam",
        "Cheers,\n\nSam Example\nHead of Sales, Acme",
        "Sam Example\nAcme Ltd\n713-555-0100",
        "-Sam",
        "thx. nw",
        "Thanks, bob",
        "nw",
        "J.B.",
        "Best regards\nDr. Ann van der Berg, PhD",
        "Cheers, Ann",
        "Best,\nAnn Lee | Head of Sales | Acme\nm: +1 555 123 4567",
        "Thanks,\nAnn\n\nThis email is confidential. Delete it if it is not for you.",
        "Jo Bloggs@ACME\n05/01/2001 03:14 PM\nTo: Ann Lee\ncc:\nSubject: Re: deal\n\nThis stinks.",
        ">>> Jo <jo@example.com> 05/01/01 03:14PM >>>\nYou stink.",
        "--- Jo <jo@example.com> wrote:\n> you stink",
        "git reset --hard HEAD~1",
        'git commit -m "this is stupid"',
        "docker run --rm -it stupid:latest bash -c exit",
        "tar -XZF stupid",
        "cd stupid && make",
        "1. git push --force",
        "kill -9 123",
        "docker compose up -d",
        "vagrant box off --all && make",
        "2024-01-01 12:00:01 ERROR failed to kill worker",
        "Sent from my phone",
        "```\nthis is stupid\n```",
        "~~~\nthis is stupid, and never closed",
        "    this is stupid",
        "if (stupid) { return; }",
        "x = stupid",
        "try:\n  stupid()\nexcept Exception:\n  pass",
        "$ make stupid",
        '"You are wrong. So wrong," ',
    ],
)
def test_only_the_writers_own_prose_is_read(unread):
    assert shown(f"Fix it now.\n\n{unread}") == ["Fix it now."]


@pytest.mark.parametrize(
    "prose",
    [
        "Thanks, but you are wrong.",
        "Terrible Service",
        "Useless",
        "Thanks, idiot",
        "wtf",
        "Thanks. No",
        "You should really just\ngo",
        "You are an idiot,\nBob",
        "\tYour numbers are wrong.  Fix them.",
        "    - naming is awful\n    - no tests at all",
        'On page 3 you wrote:\n"we are done"\nThat is nonsense.',
        "From: Boston\nTo: Denver\nDate: May 3\n\nYou lost my bag.",
        "Thanks,\nAnn\n\nbtw you suck",
        "--\nAnn Lee\n\nPS: you still owe me money",
        "--\nThe second point is garbage and you know it.",
        "-----Original Message-----\nFrom: Bob\nSent: Monday\n\n> Can we ship?\nNo, you idiot.",
        "Your code = garbage",
        "what idiot added --force",
        "you are useless -bob",
        "stupid idea -1",
        "stop relying on --force",
        "get lost",
        "remove --force, idiot",
        "$ 500 for this junk?",
        ">50% of your tests fail.",
        "Your Attitude\nYour Code\nYour Meetings",
        "- slow\n- ugly",
        "Why does foo(x) return 3?",
        "if you had read it you would know this already:",
        "Date: Monday\nTo: Paris\n\nYou are late.",
        "Regards,\nSam\n\nP.S. You are late.",
        "On Monday, Jo wrote:\n> It works.\n\nYou are late.",
        "It's the guys' fault, 'cause they're late.",
    ],
)
def test_prose_that_looks_like_something_else_is_still_read(prose):
    assert read(f"Fix it now.\n\n{prose}")[-1].end == len(f"Fix it now.\n\n{prose}")


@pytest.mark.parametrize(
    "commands",
    ["make clean", "npm install", "docker compose down", "git pull\ncargo build --release\nmake", "kill 4312"],
)
def test_a_command_with_no_flag_is_known_by_its_place(commands):
    assert shown(f"Run this:\n{commands}") == ["Run this:"]
    assert shown(f"Start again.\n\n{commands}\n\nThen tell me.") == ["Start again.", "Then tell me."]


@pytest.mark.parametrize(
    "text",
    [
        "My verdict:\nutter garbage",
        "Two problems:\nnaming conventions\nterrible tests",
        "Two words:\nscrew you",
        "One word:\nrubbish",
        "My advice: get lost",
        "my advice:\nget lost",
        "I read it.\nget lost\nBob Smith",
    ],
)
def test_a_remark_in_a_commands_place_is_still_read(text):
    assert " ".join(shown(text)).lower() == " ".join(text.lower().split())


@pytest.mark.parametrize(
    ("text", "keep", "expected"),
    [
        ('He said "you idiot. Go away" and left.', (), 'He said "X" and left.'),
        ("She called it ‘utter crap’ again.", (), "She called it ‘X’ again."),
        ("Run `kill all` or os.kill(pid) with --force.", (), "Run `X` or Y with Z."),
        ("Just run this: git push --force origin main", (), "Just run this: X"),
        ("Hi [first name], see https://example.com for {item}.", (), "Hi X, see Y for Z."),
        ("Plan X is a damn <b>mess</b>.", ["damn"], "Plan X is a Y mess."),
        (r"So \(e = bad\) and <% if bad %> fail.", (), "So X and Y fail."),
        ("I don`t care, you`re late.again", (), "I don`t care, you`re late.again"),
        ('"The soup was cold."', (), '"The soup was cold."'),
    ],
)
def test_code_quotations_and_kept_text_are_shown_as_letters(text, keep, expected):
    (sentence,) = read(text, kept=kept_spans(text, keep, ()))
    assert sentence.shown == expected
    assert restored(expected, sentence.stand_ins) == text.replace("<b>", "").replace("</b>", "")


@pytest.mark.parametrize(("text", "expected"), [("Best regards,\nSam", []), ("Hi Jo,\nUseless", ["Hi Jo,", "Useless"])])
def test_a_text_may_be_a_signature_alone_but_a_greeting_is_none(text, expected):
    assert shown(text) == expected


def test_a_lone_last_word_is_a_name_in_a_message_that_greets_or_signs_off():
    assert shown("Tom\n\nSend it.\n\nvictor") == ["Tom", "Send it."]
    assert shown("Send it. Thanks.\nvictor") == ["Send it.", "Thanks."]
    assert shown("Tom\n\nSend it (soon)\nRW") == ["Tom", "Send it (soon)"]
    assert shown("Tom\n\nSend it.\n\nPATHETIC")[-1] == "Pathetic"
    assert shown("Send it. thx. nw") == ["Send it."]
    assert shown("Tom\n\nSend it.\n\nasshole")[-1] == "Asshole"


def test_a_swear_word_with_a_digit_is_editable_and_other_such_words_are_not():
    (sentence,) = read("sh1t k8s b0llocks i18n")
    assert [word.editable for word in sentence.words] == [True, False, True, False]


def test_a_rewrite_hides_what_its_source_did():
    (sentence,) = read("Why is `a b` here?")
    assert sentence.edited([Edit(0, 6, "Why is", "May I ask why"), Edit(13, 13, "", "is ")]).shown == (
        "May I ask why `X` is here?"
    )


def test_each_sentence_is_read_after_those_before_it_within_a_limit():
    assert [sentence.before for sentence in read("Hi Jo,\n\n> Why?\n\nNo. Go.")] == [(), ("Hi Jo,",), ("Hi Jo,", "No.")]
    assert max(len(sentence.before) for sentence in read("This is a sentence. " * 200)) < 30


def test_quotations_are_read_when_they_are_not_protected():
    assert shown('> It was "bad".', protect=EVERYTHING - {"quoted"}) == ['> It was "bad".']


PIECES = [
    "a",
    "Bo",
    " ",
    "\n",
    "\r\n",
    "\n\n",
    "> ",
    "--",
    "- ",
    '"',
    "'",
    "`",
    "```",
    ". ",
    ",",
    "(",
    ")",
    "=",
    "    ",
]


@given(st.lists(st.sampled_from([*PIECES, "From: x", "On a wrote:", "\0", "\u2028", "\x0c"])).map("".join))
def test_sentences_are_stretches_of_the_text_in_order(text):
    end = 0
    for sentence in read(text):
        assert end <= sentence.start
        assert text[sentence.start : (end := sentence.end)] == sentence.text
        assert all(sentence.text[one.start : one.end] == one.old for one in sentence.stand_ins)

import pytest
from hypothesis import given
from hypothesis import strategies as st

from retone.lattice.parts import parts_of
from retone.text.language import language
from retone.text.prose import read_message

TEXT = "You sent the wrong file. Send the other one today. It is due on Friday."
WRONG, SEND, DUE = "You sent the wrong file.", "Send the other one today.", "It is due on Friday."


def parts(text, draft):
    return parts_of(text, [(one.start, one.end) for one in read_message(text, language("en")).sentences], draft)


def test_only_the_spans_that_are_asked_for_are_given():
    text = "It was bad. We paid. Never again."
    found = parts_of(text, [(0, 11), (21, 33)], "Well, it was very good. We paid. Again, gladly.")
    assert found == ["Well, it was very good.", "Again, gladly."]


@pytest.mark.parametrize(
    "expected",
    [
        [WRONG, "Please send the other one today.", "Remember that it is due on Friday."],
        ["This isn't right.", "Might I have another?", DUE],
        ["You sent a file. It is the wrong one.", SEND, DUE],
        [WRONG, "", DUE],
    ],
    ids=["openers", "reworded", "split", "dropped"],
)
@pytest.mark.parametrize("frame", ["{}", "Here is the rewrite:\n\n{}\n\nI hope that this is what you need."])
def test_each_sentence_gets_its_own_words_and_none_of_the_writers_remarks(expected, frame):
    assert parts(TEXT, frame.format(" ".join(filter(None, expected)))) == expected


def test_sentences_that_the_draft_has_joined_are_parted_again():
    assert parts(TEXT, f"You sent the old file, so send the other one today. {DUE}") == [
        "You sent the old file.",
        SEND,
        DUE,
    ]


def test_a_long_text_stays_in_step_past_a_stretch_that_is_dropped():
    sentences = [f"Item {n} is late for order {n * 7}." for n in range(200)]
    drafts = ["" if 50 <= n < 56 else one.replace("late", "delayed") for n, one in enumerate(sentences)]
    assert parts(" ".join(sentences), " ".join(drafts)) == drafts


def test_a_sentence_that_is_edited_in_windows_loses_no_word():
    text = ", ".join(f"and then item {n} broke" for n in range(60))
    assert " ".join(parts(text, text.replace("broke", "stopped working"))) == text.replace("broke", "stopped working")


@given(
    st.lists(st.sampled_from([WRONG, SEND, "Hi,\n", "> a quote\n", '"Go. Now." he said.', "- ok\n", "\n"])), st.text()
)
def test_a_text_is_its_own_draft_and_any_draft_can_be_cut(pieces, draft):
    text = " ".join(pieces)
    assert parts(text, text) == [one.text for one in read_message(text, language("en")).sentences]
    assert all(part in draft for part in parts(text, draft))

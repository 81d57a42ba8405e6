import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retone.lattice.alignment import Alignment
from retone.lattice.slots import Lattice, slots_of
from retone.lattice.word_states import as_words
from retone.results import apply_edits
from retone.text.language import language
from retone.text.prose import read_message
from retone.text.words import KINDS, kept_spans


def hunks(text, draft, keep=()):
    (sentence,) = read_message(text, language("en"), [*KINDS, "names"], kept_spans(text, keep, ())).sentences
    return Alignment(text, sentence.words).hunks(draft)


def aligned(text, draft, keep=()):
    return apply_edits(text, [hunk.edit for hunk in hunks(text, draft, keep)])


@pytest.mark.parametrize(
    ("text", "draft", "expected"),
    [
        ("the staff 's manner is rude , as ever .", "The staff's manner is kind, as ever.", None),
        ("it was good .", "It wasn't good.", "it was n't good ."),
        ("i don ' t like it .", "I really like it.", "i really like it ."),
        ("THE SOUP WAS BAD!!!", "The soup was not bad!", "THE SOUP WAS NOT BAD!!!"),
        ("It was BAD, sadly.", "It was good, happily.", "It was GOOD, happily."),
        ("It’s “fine” and I like it.", "It's \"fine\" and I don't like it.", "It’s “fine” and I don’t like it."),
        ("The bed was  bad\tthen.", "The bed was good then.", "The bed was  good\tthen."),
        ("It was not\nclean at all.", "It was spotless.", "It was\nspotless."),
        ("Awful", "Great.", "Great"),
        ("Never go there.", "go there .", "Go there."),
        ("The soup was cold.", "happily , the soup was cold .", "Happily, the soup was cold."),
        ("Mark was slow.", "I love that Mark was quick.", "I love that Mark was quick."),
        ("We left, and we hated it.", "we left , and i loved it .", "We left, and I loved it."),
        ("It is **bad** and <b>slow</b>.", "It is good and fast.", "It is **good** and <b>fast</b>."),
        ("It was bullsh*t.", "It was superb.", "It was superb."),
        ("Small but good.", "Small, and bad.", "Small, and bad."),
        ("It came late 😡", "It came early 😊", "It came early 😡"),
    ],
)
def test_a_draft_is_written_in_the_users_manner(text, draft, expected):
    assert aligned(text, draft) == (expected or text.replace("rude", "kind"))


@pytest.mark.parametrize(
    ("text", "draft", "keep"),
    [
        ("We waited 45 minutes, and it was bad.", "We waited 5 minutes, and it was good.", ()),
        ("I went to Happy Nails and it was bad.", "I went to Unhappy Nails and it was good.", ()),
        ("I saw Dumb and Dumber and it was bad.", "I saw Smart and Smarter and it was good.", ()),
        ("Run `awful` as it was bad.", "Run `great` as it was good.", ()),
        ("The old mill was bad.", "The old new mill was good.", ["old mill"]),
        ("We didn’t stay as it was bad.", "We stayed as it was good.", ["didn't stay"]),
        ("The site was bad.", "The site https://example.com/x was good.", ()),
    ],
)
def test_a_hunk_that_touches_what_is_frozen_is_dropped_and_the_others_stay(text, draft, keep):
    assert aligned(text, draft, keep) == text.replace("bad", "good")


PARTS = ["bad", "Good", "it", "did n't", " 's", " ", " ", " ", "\n", ", ", ".", '"', "12", "@me", "<b>", "😡", "é"]
texts = st.lists(st.sampled_from(PARTS) | st.text(max_size=2), max_size=12).map("".join)


@settings(max_examples=300)
@given(texts, st.lists(texts, min_size=1, max_size=3))
def test_every_path_is_edits_in_order_that_spare_what_is_frozen(text, drafts):
    for sentence in read_message(text, language("en"), KINDS).sentences:
        found = [*map(Alignment(sentence.text, sentence.words).hunks, drafts)]
        lattice = Lattice(sentence.text, slots_of(found))
        for own in found:
            edits = [hunk.edit for hunk in own]
            assert lattice.edits(lattice.path(edits).units) == edits
        for path in lattice.paths():
            edits = lattice.edits(path.units)
            assert all(sentence.text[edit.start : edit.end] == edit.old for edit in edits)
            assert all(one.end <= other.start for one, other in zip(edits, edits[1:], strict=False))  # noqa: RUF007
            frozen = [word for word in sentence.words if not word.editable and sentence.text[word.start] not in "'’"]
            assert not any(edit.start < word.end and word.start < edit.end for edit in edits for word in frozen)
            spelt = [path.text[slice(*span)] for span in lattice.spans(path.units)]
            assert spelt == [*map(lattice.spell, path.units)]


def test_drafts_combine_slot_by_slot():
    text = "The soup was cold and the waiter was rude."
    drafts = [text.replace("cold", "hot"), text.replace("cold", "warm").replace("rude", "kind")]
    paths = {path.text for path in Lattice(text, slots_of([hunks(text, draft) for draft in drafts])).paths()}
    assert len(paths) == 6
    assert "The soup was hot and the waiter was kind." in paths


def test_two_hunks_that_move_a_word_are_one_slot():
    text, draft = "Sadly we had to leave the party.", "We had to leave the party sadly."
    assert {path.text for path in Lattice(text, slots_of([hunks(text, draft)])).paths()} == {text, draft}


def test_a_path_is_shown_to_a_users_expert_as_words():
    state = as_words("The soup was not hot.", "The soup was very warm, too.")
    assert (state.source.text, state.text) == ("The soup was not hot.", "The soup was very warm, too.")
    assert [*map(state.space.spell, state.units)] == ["the", "soup", "was", "very", "warm", "too"]
    assert [state.text[slice(*span)] for span in state.space.spans(state.units)][-2:] == ["warm", "too"]
    assert len(state.changes_from(state.source)) == 3

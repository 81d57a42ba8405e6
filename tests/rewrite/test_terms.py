"""A glossary, and the terms of a style's examples, in whole runs."""

from pathlib import Path

import pytest
import scripted
import tiny
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from retone import RetoneError, Retoner, Style
from retone.results import apply_edits

TERMS = {"bug": "issue", "users": "members"}


@pytest.fixture
def house(script):
    return Retoner(preset="fast", glossary=TERMS)


def test_terms_are_replaced_in_a_text_that_needs_no_other_edit(house):
    result = house.transfer("Hello. Users found a bug in `users`.", "polite", explain=True)
    assert (result.status, result.output) == ("changed", "Hello. Members found an issue in `users`.")
    assert ([edit.old for edit in result.edits], result.explanation) == (["Users", "a", "bug"], ({},) * 3)
    (sentence,) = result.sentences
    assert (sentence.start, sentence.status, '"Members" for "Users"' in sentence.reason) == (7, "changed", True)
    assert house.transfer("Users found a bug.", "polite", keep="bug").output == "Members found a bug."


def test_a_draft_is_mended_to_the_terms_and_may_not_swap_them_for_others(house):
    text = "Users wait. Fix this stupid bug now."
    mended, swapped = (
        house.transfer(text, "polite", drafts=[f"Users wait. Fix this {w} now."]) for w in ("bug", "flaw")
    )
    assert (mended.status, mended.output, mended.caught) == ("changed", "Members wait. Fix this issue now.", ())
    assert [text[one.start : one.end] for one in mended.sentences] == ["Users wait.", "Fix this stupid bug now."]
    assert (swapped.status, swapped.output) == ("not_reached", "Members wait. Fix this stupid bug now.")
    assert "glossary" in swapped.reason


def test_a_sentence_that_fails_keeps_its_terms_and_its_reason_names_them(house):
    text = "Users wait. What a stupid bug."
    result = house.transfer(text, "polite")
    assert (result.status, result.output) == ("not_reached", "Members wait. What a stupid bug.")
    assert result.reason.startswith('"What a stupid bug." was left as it is')
    assert result.reason.endswith('The glossary has "issue" for "bug".')
    assert house.transfer(text, "polite", on_fail="best").output == "Members wait. What a stupid issue."


def test_the_word_search_brings_in_no_replaced_term(retoner):
    text, banned = "The soup was awful.", tiny.WORDS["positive"][1:]
    usual = retoner.transfer(text, "positive", samples=4)
    result = retoner.transfer(text, "positive", samples=4, glossary=dict.fromkeys(banned, "blue") | {"soup": "bed"})
    written = [{word for one in own.with_alternatives() for word in one.output[:-1].split()} for own in (usual, result)]
    assert [words.isdisjoint(banned) for words in written] == [False, True]
    assert (result.status, "soup" in written[1]) == ("changed", False)
    assert result.probability_before == pytest.approx(usual.probability_before)


def test_a_calls_own_entries_come_first(house):
    assert house.transfer("Users saw the bug.", "polite", glossary={"bug": "fault"}).output == "Members saw the fault."


def test_check_reports_a_term_and_suggests_its_replacement(house):
    text = "The users left. It is late. How stupid."
    found, suggested = (house.check(text, "polite", suggest=suggest) for suggest in (False, True))
    assert [(text[one.start : one.end], one.status) for one in found] == [
        ("The users left.", "not_reached"),
        ("How stupid.", "not_reached"),
    ]
    assert (suggested[0].status, suggested[0].suggestion) == ("changed", "The members left.")


def test_the_terms_of_examples_apply_only_to_the_style_that_they_describe(script):
    examples = [("Our customers left.", "Our members left.")]
    assert Retoner(examples=examples).transfer("One customer stayed.").output == "One member stayed."
    assert Retoner("politeness", examples=examples).transfer("One customer stayed.", "polite").status == "already"


def test_rules_are_learnt_from_all_the_examples_and_the_model_reads_the_first(script):
    filler = [("It is late. " * 30, "It is late. " * 30)] * 2
    last = [("Our customers left.", "Our members left."), ("Send the bill.", "Please send the bill.")]
    retoner = Retoner(examples=[("Please send the form.", "Send the form."), *filler, *filler, *last])
    assert retoner.transfer("One customer stayed.").output == "One member stayed."
    assert retoner.transfer("Please call Jo.").status == "already"


def test_a_word_that_examples_shun_is_flagged_and_no_rewrite_may_keep_it(script, monkeypatch):
    retoner = Retoner(examples=[("Please send the form!", "Send the form.")])
    drafts = {"Please call Jo today.": "Call Jo today.", "Please come back soon!": "Come back soon!"}
    monkeypatch.setattr(scripted, "DRAFTS", drafts)
    result = retoner.transfer("Please call Jo today. It is a stupid form. Please come back soon!")
    assert result.output == "Call Jo today. It is a stupid form. Please come back soon!"
    assert [one.status for one in result.sentences] == ["changed", "not_reached"]


def test_the_pairs_of_a_second_style_count_too(script, monkeypatch):
    styles = [Style(describe="calm"), Style(describe="direct", examples=[("Please send the form.", "Send the form.")])]
    monkeypatch.setattr(scripted, "DRAFTS", {"Please call Jo today.": "Call Jo today."})
    assert Retoner(styles).transfer("Please call Jo today.", ["calm", "direct"]).output == "Call Jo today."


@pytest.mark.parametrize("order", [1, -1])
def test_a_described_style_needs_proof_wherever_it_stands(script, order):
    styles, aims = [Style("politeness"), Style(describe="direct")], ["polite", "direct"]
    result = Retoner(styles[::order]).transfer("It is odd.", aims[::order])
    assert result.status == "not_reached"
    assert 'not sure that "It is odd." is true to the style "direct"' in result.reason


@pytest.mark.parametrize(("text", "status"), [("It is late.", "already"), ("It is odd.", "not_reached")])
def test_a_text_that_breaks_no_rule_of_the_examples_is_already_only_if_the_editor_is_sure(script, text, status):
    result = Retoner(examples=[("Please send the form!", "Send the form.")]).transfer(text)
    assert (result.status, result.output, script.drafted) == (status, text, [])


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    *[st.lists(st.sampled_from(["a bug", "users", "stupid", "fix", "this", ".", "\n", "`bug`"]), max_size=8)] * 2,
    st.sampled_from(["leave", "best", "original", "empty"]),
)
def test_the_edits_always_give_the_output(house, words, added, on_fail):
    text = " ".join(words)
    result = house.transfer(text, "polite", drafts=[text.replace("stupid", " ".join(added[:2]))], on_fail=on_fail)
    assert (result.text, apply_edits(text, result.edits)) == (text, result.output)
    assert all(text[edit.start : edit.end] == edit.old for edit in result.edits)
    bounds = [bound for one in result.sentences for bound in (one.start, one.end)]
    assert bounds == sorted(bounds)
    failed = [one for one in result.sentences if one.status == "not_reached"]
    if on_fail == "leave":
        assert [one.edits_among(result.edits) for one in failed] == [[]] * len(failed)
        assert result.output.count("users") == sum(text[one.start : one.end].count("users") for one in failed)
    else:
        assert "users" not in result.output or (result.status, on_fail) == ("not_reached", "original")


@pytest.mark.parametrize(
    ("rows", "remedy"),
    [
        ("", "Put a text and its rewrite"),
        ("users,members\nusers,people\n", "Keep one"),
        ("clients,users\nusers,members\n", "final replacement"),
        ("users,\n", "entry 1"),
    ],
)
def test_a_glossary_that_cannot_be_followed_gets_one_line(command, rows, remedy):
    Path("terms.csv").write_text(f"text,rewrite\n{rows}")
    outcome = command("transfer x --to polite --glossary terms.csv")
    assert (outcome.code, outcome.err.count("\n"), remedy in outcome.err) == (2, 1, True)


def test_a_stopped_run_resumes_only_with_the_same_glossary(command, script, monkeypatch):
    Path("in.txt").write_text("The users left.\nThe users came.\n")
    Path("one.toml").write_text("batch_size = 1")
    line, run = (
        "transfer --input in.txt --output out.txt --to polite --glossary terms.csv --config one.toml",
        Retoner._batch,
    )

    def stopping(retoner, batch, task):
        if batch[0].row:
            raise KeyboardInterrupt
        return run(retoner, batch, task)

    Path("terms.csv").write_text("text,rewrite\nusers,members\n")
    with monkeypatch.context() as stopped:
        stopped.setattr(Retoner, "_batch", stopping)
        assert command(line).code == 130
    Path("terms.csv").write_text("text,rewrite\nusers,people\n")
    assert command(line).code == 2
    Path("terms.csv").write_text("text,rewrite\nusers,members\n")
    assert (command(line).code, Path("out.txt").read_text()) == (0, "The members left.\nThe members came.\n")


def test_generation_takes_no_glossary(house):
    with pytest.raises(RetoneError, match="glossary"):
        house.generate("The users", "polite", glossary=TERMS)


def test_the_linter_reports_and_fixes_terms(command, script):
    Path("terms.csv").write_text("text,rewrite\nusers,members\n")
    Path("a.md").write_text("# For users\n\nIt is late. The *users* ran `users`.\n")
    line = "check a.md --to polite --glossary terms.csv --no-cache"
    found = command(line)
    assert (found.code, [one.split(": ")[0] for one in found.out.splitlines()]) == (1, ["a.md:1:3", "a.md:3:13"])
    command(f"{line} --fix")
    assert Path("a.md").read_text() == "# For members\n\nIt is late. The *members* ran `users`.\n"

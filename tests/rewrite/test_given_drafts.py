"""The checks and the trim, on drafts that the tests write."""

import csv
import json
import math

import pytest

from retone import RetoneError
from retone.cli import run
from retone.experts import BlackBox
from retone.sampling import Expert, Term

TEXT = "The soup was cold and the waiter was rude."
GOOD, OTHER = "The soup was warm and the waiter was kind.", "The soup was great and the waiter was lovely."


def test_a_draft_that_passes_is_changed_and_names_its_drafter(checker, retoner):
    result = checker.transfer(TEXT, "positive", drafts=[GOOD.lower()])
    assert (result.status, result.output, result.drafter) == ("changed", GOOD, "column:mine")
    assert [(edit.old, edit.new) for edit in result.edits] == [("cold", "warm"), ("rude", "kind")]
    assert retoner.transfer(TEXT, "positive", drafts=[GOOD]).to_dict()["drafter"] == "drafts"


@pytest.mark.parametrize(
    ("draft", "reason"),
    [
        ("", "draft is empty"),
        (TEXT, "no draft"),
        ("I'm sorry, but I cannot help you with such a lovely, great request.", "strays"),
        ("Great! Lovely! How else may I help you on this amazing day?", "strays"),
        ("The soup was warm warm and the waiter was kind kind.", "repeats"),
        ("The soup was damn good and the waiter was damn kind.", "profanity"),
        ("The soup was very warm and the waiter was rude.", "positive"),
    ],
)
def test_a_bad_draft_is_not_reached_and_says_why(checker, draft, reason):
    result = checker.transfer(TEXT, "positive", drafts=[draft])
    assert result.status == "not_reached"
    assert reason in result.reason or (result.edits and "positive" in result.reason)
    assert not any(word in result.output for word in ("sorry", "damn", "warm warm"))


@pytest.mark.parametrize(("check", "reason"), [("fluency", "naturally"), ("similarity", "something else")])
def test_each_general_check_can_refuse(build, check, reason):
    results = [
        build(checks={check: {"weight": 1, "limit": limit}}).transfer(TEXT, "positive", drafts=[GOOD])
        for limit in (-100, 100)
    ]
    assert [result.status for result in results] == ["not_reached", "changed"]
    assert reason in results[0].reason


@pytest.mark.parametrize("listed", [16, 1], ids=["listed", "walked"])
def test_needless_edits_are_trimmed_and_needed_ones_stay(checker, listed, monkeypatch):
    wordy = "This soup was warm and this waiter was kind."
    monkeypatch.setattr("retone.lattice.paths._LISTED", listed)
    monkeypatch.setattr("retone.lattice.paths._STEPS", 6)
    assert checker.transfer(TEXT, "positive", drafts=[wordy]).output == GOOD
    monkeypatch.setattr("retone.rewrite.drafting.trim", lambda *_: None)
    assert checker.transfer(TEXT, "positive", drafts=[wordy]).output == wordy


def test_two_half_turned_drafts_make_a_whole(checker):
    halves = [TEXT.replace("cold", "warm"), TEXT.replace("rude", "kind")]
    assert checker.transfer(TEXT, "positive", drafts=halves).output == GOOD


def test_the_word_search_runs_when_drafts_get_nowhere(build):
    both = build("column:mine", "words")
    results = [both.transfer("The soup was cold.", "positive", drafts=[d]) for d in ("The soup was warm.", "No.")]
    assert [(result.status, result.drafter) for result in results] == [("changed", "column:mine"), ("changed", "words")]


def test_constraints_choose_among_drafts(checker):
    def output(**options):
        return checker.transfer(TEXT, "positive", drafts=[GOOD, OTHER], **options)

    assert (output(avoid="kind").output, output(avoid="lovely").output) == (OTHER, GOOD)
    assert {sample.output for sample in output(samples=2).with_alternatives()} == {GOOD, OTHER}
    assert (output(keep="cold").status, "cold" in output(keep="cold").output) == ("not_reached", True)
    assert (output(max_edits=1).status, len(output(max_edits=1, on_fail="best").edits)) == ("not_reached", 1)


@pytest.mark.parametrize("finalists", [None, 2])
def test_a_users_expert_ranks_drafts_and_its_veto_holds(build, finalists):
    def result(score):
        expert = Term("mine", BlackBox(lambda texts: [*map(score, texts)]), finalists=finalists)
        return build(experts=[expert]).transfer(TEXT, "positive", drafts=[GOOD, OTHER], samples=2)

    assert result(lambda text: 50.0 * ("warm" in text)).output.startswith("The soup was great")
    assert result(lambda text: 50.0 * ("great" in text)).output.startswith("The soup was warm")
    vetoed = result(lambda text: math.inf)
    assert (vetoed.status, vetoed.output, vetoed.alternatives) == ("not_reached", TEXT, ())


def test_a_users_expert_sees_words(build):
    seen = set()

    class Spy(Expert):
        def energy(self, states):
            seen.update(state.space.spell(unit) for state in states for unit in state.units)
            return BlackBox(lambda texts: [0.0] * len(texts)).energy(states)

    build(experts=[Spy()]).transfer("The soup was cold.", "positive", drafts=["The soup was very warm."])
    assert seen == {"the", "soup", "was", "very", "warm"}


def test_explain_and_trace_tell_how_it_came_about(checker):
    result = checker.transfer(TEXT, "positive", drafts=[TEXT.replace("cold", "warm"), GOOD], explain=True, trace=True)
    assert [changes["edit_distance"] for changes in result.explanation] == [3, 3]
    assert all(changes["clauses"] < 0 for changes in result.explanation)
    assert (result.trace[0].text, [step.text for step in result.trace if step.accepted][-1]) == (TEXT, GOOD)
    assert all(sum(step.energies.values()) == pytest.approx(step.energy) for step in result.trace)


def test_one_sentence_left_unturned_keeps_a_text_from_being_changed(checker):
    text = "The soup was awful. We paid by card. The bed was awful. The room was awful."
    whole, part = (checker.transfer(text, "positive", drafts=[text.replace("awful", "great", n)]) for n in (3, 2))
    assert (whole.status, whole.output) == ("changed", text.replace("awful", "great"))
    assert (part.status, '"The room was awful."' in part.reason) == ("not_reached", True)
    assert (part.output, [one.status for one in part.sentences]) == (
        text.replace("awful", "great", 2),
        ["changed", "changed", "not_reached"],
    )


@pytest.mark.parametrize("drafts", ["one text", [3], 7])
def test_drafts_that_are_no_list_of_texts_are_refused(checker, drafts):
    with pytest.raises(RetoneError, match="draft"):
        checker.transfer(TEXT, "positive", drafts=drafts)


def test_columns_are_tried_in_order_on_the_command_line(tiny_style, tiny_config, tmp_path, capsys):
    with (tmp_path / "in.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["text", "a", "b"], [TEXT, GOOD, OTHER], [TEXT, "", OTHER]])
    call = ["transfer", "--input", str(tmp_path / "in.csv"), "--style", tiny_style, "--config", tiny_config, "--json"]
    assert run([*call, "--to", "positive", "--drafter", "column:a", "--drafter", "column:B"]) == 0
    results = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [(result["output"], result["drafter"]) for result in results] == [(GOOD, "column:a"), (OTHER, "column:B")]
    assert run([*call, "--to", "positive", "--drafter", "column:c"]) == 2
    assert "'c'" in capsys.readouterr().err
    assert run(["transfer", TEXT, *call[3:], "--to", "positive", "--drafter", "column:a"]) == 2
    assert "--input" in capsys.readouterr().err


def test_the_reason_says_when_kept_words_are_in_the_way(checker):
    assert "to be kept" in checker.transfer(TEXT, "positive", drafts=[GOOD], keep=["cold", "rude"]).reason

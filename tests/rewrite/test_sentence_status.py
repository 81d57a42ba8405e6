"""Flagging and each sentence's status, with a scripted editor in place of the model."""

import json
import math

import pytest
import scripted

from retone import Retoner
from retone.drafters.local import LocalDrafter
from retone.experts import Check
from retone.models.editors import folder_for, pinned_revision
from retone.models.locating import cache_first
from retone.results import apply_edits


def polite(text, **options):
    result = Retoner().transfer(text, "polite", **options)
    assert apply_edits(text, result.edits) == result.output
    return result


def test_only_flagged_sentences_are_drafted_and_only_doubtful_drafts_again(script):
    polite("Thanks. Fix this stupid bug. Your stupid patch is late.")
    assert (len(script.drafted), script.redrafted) == (2, ["Your stupid patch is late."])
    assert script.read.count(("Thanks.", "Fix this stupid bug.")) == 1
    assert ("Thanks.", "Fix this bug.") in script.read


def test_a_changed_sentence_is_listed_with_its_place_and_the_words_at_fault(script):
    result = polite("Hi Jo,\n\nFix this stupid bug.\n\n> A stupid question?\n\n-- \nSam, a stupid title")
    (sentence,) = result.sentences
    assert (result.status, result.text[sentence.start : sentence.end]) == ("changed", "Fix this stupid bug.")
    assert (sentence.status, sentence.suggestion, '"stupid"' in sentence.reason) == ("changed", None, True)
    assert sentence.confidence == pytest.approx(1 / (1 + math.exp(-(4 - 1 + 2 * math.log(0.96)))))
    assert json.loads(json.dumps(result.to_dict()))["sentences"] == [vars(sentence)]


@pytest.mark.parametrize(
    ("on_fail", "expected"),
    [
        (None, "Fix this bug. Your stupid patch is late."),
        ("best", "Fix this bug. Your patch is early."),
        ("original", "Fix this stupid bug. Your stupid patch is late."),
        ("empty", ""),
    ],
)
def test_a_sentence_that_fails_stays_as_written_unless_asked(script, on_fail, expected):
    result = polite("Fix this stupid bug. Your stupid patch is late.", on_fail=on_fail)
    good, bad = result.sentences
    assert (result.status, result.output, result.reason) == ("not_reached", expected, bad.reason)
    assert (good.status, bad.status, bad.suggestion) == ("changed", "not_reached", "Your patch is early.")
    assert bad.confidence < 0.1
    assert ("may change the meaning" in bad.reason, "--on-fail best" in bad.reason) == (True, on_fail != "best")


def test_the_reason_quotes_the_clause_that_is_still_rude(script):
    assert '"you are a fool" is still not polite' in polite("The log is long, and you are a stupid fool.").reason


def test_a_draft_that_is_half_mended_goes_back_to_the_editor(script):
    assert (polite("Stop this stupid fool talk.").output, script.redrafted) == ("Stop this talk.", [])


def test_a_rewrite_under_the_least_confidence_is_only_suggested(script):
    strict = Retoner(config={"checks": {"min_confidence": 0.96}}).transfer("Fix this stupid bug.", "polite")
    assert (strict.status, strict.edits, strict.sentences[0].suggestion) == ("not_reached", (), "Fix this bug.")
    assert "not sure" in strict.reason


def test_a_check_of_the_users_has_its_own_limit_and_reason(script):
    no_bugs = Check("jargon", lambda texts: [text.count("bug") for text in texts], limit=1, reason="it says bug")
    result = Retoner(experts=[no_bugs]).transfer("Fix this stupid bug.", "polite")
    assert (result.status, "did not pass: it says bug." in result.reason) == ("not_reached", True)


def test_a_rewrite_may_not_repeat_an_earlier_sentence(script):
    assert polite("The tests pass. How stupid.").status == "changed"
    for earlier in ("I know the build is red. ", "The build\n\n"):
        assert "repeats an earlier sentence" in polite(f"{earlier}How stupid.").reason


def test_a_doubtful_sentence_is_drafted_beside_one_that_is_surely_rude(script):
    polite("It is odd. Fix this stupid bug.")
    assert script.drafted == ["Fix this stupid bug.", "It is odd."]


def test_beside_a_rude_sentence_one_that_is_probably_rude_must_be_mended_too(script):
    assert polite("It is weird.").status == "already"
    assert [one.status for one in polite("It is weird. Fix this stupid bug.").sentences] == ["not_reached", "changed"]


def test_a_sentence_that_is_probably_fine_is_left_if_its_rewrite_fails(script):
    result = Retoner().transfer("It is odd.", "formal", on_fail="best")
    assert (script.drafted, result.status, result.sentences) == (["It is odd."], "already", ())
    assert (polite("It is odd.").status, script.drafted) == ("already", ["It is odd."])


@pytest.mark.parametrize(
    ("text", "keep"), [('He wrote "stupid" there.', ()), ("Run `stupid` again.", ()), ("It is stupid.", "stupid")]
)
def test_what_may_not_be_edited_is_not_judged(script, text, keep):
    assert polite(text, keep=keep).status == "already"


def test_another_language_is_left_and_reported(script):
    result = polite("Fix this stupid bug. Eres estúpido.")
    assert (result.status, result.output) == ("not_reached", "Fix this bug. Eres estúpido.")
    assert result.reason.startswith('"Eres estúpido." was left as it is: it is not in English.')


def test_a_clause_in_another_language_outlasts_a_draft_that_drops_it(script):
    result = polite("Fix this stupid bug, muy estúpido, today or on any other day.")
    assert result.output == "Fix this bug, muy estúpido, today or on any other day."


def test_a_sentence_that_the_limit_on_edits_leaves_is_reported(script):
    result = polite("Fix this stupid bug. Fix this stupid bug.", max_edits=1)
    assert ([one.status for one in result.sentences], len(result.edits)) == (["changed", "not_reached"], 1)
    assert "--max-edits" in result.reason


@pytest.mark.parametrize("preset", ["default", "fast"])
def test_an_editors_base_model_is_loaded_at_the_commit_that_it_was_fitted_on(preset, monkeypatch):
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_, **__: None)
    model = Retoner(preset=preset).settings.models.guide
    config = json.loads((folder_for(model) / "adapter_config.json").read_text())
    assert (config["base_model_name_or_path"], len(config["revision"])) == (model, 40)
    assert cache_first(lambda name, revision: revision, model) == config["revision"]
    assert pinned_revision("openai-community/gpt2") is None


def test_only_the_editor_may_rebuild_a_sentence_for_sentiment(script, monkeypatch):
    text, rebuilt = "The stupid soup came.", "A bowl of wonderful hot soup arrived at once."
    monkeypatch.setitem(scripted.DRAFTS, text, rebuilt)
    monkeypatch.setattr("retone.rewrite.drafting.trim", lambda *_: None)
    given = Retoner(drafters="column:mine").transfer(text, "positive", drafts=[rebuilt])
    assert (Retoner().transfer(text, "positive").output, "strays" in given.reason) == (rebuilt, True)


@pytest.mark.parametrize(("padding", "redrafted"), [(3, 1), (20, 0)])
def test_only_a_short_sentence_with_a_draft_is_drafted_again(script, monkeypatch, padding, redrafted):
    text = f"Your stupid patch is late for {' '.join('abcdefghijklmnopqrst'[:padding])}."
    monkeypatch.setitem(scripted.DRAFTS, text, text.replace("stupid ", "").replace("late", "early"))
    assert (Retoner().transfer(text, "polite").status, len(script.redrafted)) == ("not_reached", redrafted)


@pytest.mark.parametrize(("description", "echoes"), [("as my cat would", True), ('add "as my cat would"', False)])
def test_a_draft_may_not_spell_out_its_description(script, monkeypatch, description, echoes):
    monkeypatch.setitem(scripted.DRAFTS, text := "Fix this stupid bug.", "Fix this bug as my cat would.")
    result = Retoner(describe=description).transfer(text, on_fail="best")
    assert (result.output == text, "repeats the description" in (result.reason or "")) == (echoes, echoes)


def test_a_rewrite_that_the_editor_finds_unlike_the_description_fails(script, monkeypatch):
    monkeypatch.setitem(scripted.DRAFTS, text := "Fix this stupid bug.", "Fix this weird bug.")
    lenient = Retoner(describe="like a pirate", config={"tone": {"leeway": 4}})
    assert [one.transfer(text).status for one in (Retoner(describe="like a pirate"), lenient)] == [
        "not_reached",
        "changed",
    ]


def test_a_described_style_leaves_a_lone_name_and_is_quoted_in_a_reason(script):
    result = Retoner(describe="say it gently").transfer("fool,\n\nFix this stupid bug.")
    assert (result.output, result.status) == ("fool,\n\nFix this bug.", "changed")
    assert result.sentences[0].reason.endswith('make the sentence true to the style "say it gently".')


def test_what_is_refused_or_left_out_of_a_draft_is_told(script):
    text = "I will not pay this stupid bill. It came on Monday."
    assert Retoner().transfer(text, "polite", drafts=["I will pay this stupid bill."]).caught == (
        'Refused the draft "I will pay this stupid bill.": it reverses a denial or a refusal.',
        'The draft left out "It came on Monday.".',
    )


@pytest.mark.parametrize(("text", "status"), [("It is late.", "already"), ("It is late. It is odd.", "not_reached")])
def test_a_text_fits_a_description_already_only_if_the_editor_is_sure(script, text, status):
    result = Retoner(describe="like a pirate").transfer(text)
    assert (result.status, 'not sure that "It is odd."' in str(result.reason)) == (status, status == "not_reached")


def test_samples_that_differ_only_in_punctuation_count_as_one(script, monkeypatch):
    drafts = ["Fix this bug.", "Fix this bug!", "Fix this small bug."]
    monkeypatch.setattr(LocalDrafter, "draft", lambda _, briefs: [drafts for _ in briefs])
    result = polite("Fix this stupid bug.", samples=2)
    assert {one.output for one in result.with_alternatives()} == {drafts[0], drafts[2]}

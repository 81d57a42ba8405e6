"""A user's experts, labels and rows that are unusual, but legal."""

import math
import shutil

import pandas as pd
import pytest
import tiny

from retone import Options, Request, RetoneError, Retoner
from retone.drafters import local, prompts
from retone.drafters.choosing import usable_drafters
from retone.experts import BlackBox, Check, Term
from retone.models import editors
from retone.models.language_model import LanguageModel
from retone.styles.plan import Plan

TEXT, DRAFT = "The soup was cold.", "The soup was warm."


def veto(texts):
    return [math.inf if "warm" in text else 0 for text in texts]


def content(texts):
    return [0.0] * len(texts)


def by_word(*words):
    return lambda texts: [[0.01, 0.99] if any(word in text for word in words) else [0.99, 0.01] for text in texts]


def plan_of(retoner, to):
    setup = retoner.setup_for(to)
    return Plan(setup, [setup.labellings[0].aim(to)], Options())


def test_an_expert_is_heard_although_a_later_one_has_its_name(build):
    retoner = build(experts=[Term("mine", BlackBox(veto)), Term("mine", BlackBox(content))])
    assert retoner.transfer(TEXT, "positive", drafts=[DRAFT]).status == "not_reached"


def test_an_expert_named_classifier_does_not_replace_the_built_in_check(build):
    retoner = build(experts=[Term("classifier", BlackBox(content))])
    result = retoner.transfer(TEXT, "positive", drafts=["The soup was awful.", DRAFT], explain=True)
    assert (result.output, {"classifier", "classifier (2)"} <= result.explanation[0].keys()) == (DRAFT, True)


@pytest.mark.parametrize("finalists", [None, 2])
@pytest.mark.parametrize("drafter", ["column:mine", "words"])
def test_a_checks_limit_holds_under_any_drafter(build, drafter, finalists):
    never = Check("never", content, finalists=finalists, limit=0, reason="nothing pleases it")
    result = build(drafter, experts=[never]).transfer(TEXT, "positive", drafts=[DRAFT] * (drafter != "words"))
    assert (result.status, result.output, "nothing pleases it" in result.reason) == ("not_reached", TEXT, True)


def test_a_limit_that_could_never_apply_is_refused(build):
    with pytest.raises(RetoneError, match="weight of 0"):
        build(experts=[Check("idle", content, weight=0, limit=1)])


@pytest.mark.parametrize(
    ("words", "labels", "to", "sentiment"),
    [
        (tiny.WORDS["positive"], ["negative", "positive"], "positive", "positive"),
        (["antigen"], ["negative", "positive"], "positive", None),
        (["antigen"], ["negative", "positive"], "negative", None),
        (tiny.WORDS["positive"], ["0", "1"], "1", "positive"),
        (tiny.WORDS["negative"], ["0", "1"], "1", "negative"),
    ],
)
def test_a_label_is_sentiment_only_if_the_classifier_reads_it_so(words, labels, to, sentiment):
    assert plan_of(Retoner(by_word(*words), labels=labels), to).sentiment == sentiment


@pytest.mark.parametrize("labels", [["0", "1"], ["class 0", "class 1"], ["A", "B"]])
def test_labels_that_say_nothing_stop_the_run_unless_the_word_search_is_asked_for(build, labels):
    config = build().settings.model_dump(include={"models", "checks"})
    style = {"style": by_word("warm"), "labels": labels, "config": config}
    usual = Retoner(**style, drafters=["/never/loaded", "words"])
    with pytest.raises(RetoneError, match="Name the labels"):
        usual.transfer(TEXT, 1)
    assert usual.transfer(TEXT, 1, drafts=[DRAFT]).output == DRAFT
    assert usual.transfer(TEXT, 1, drafts=["The soup was blue."]).status == "not_reached"
    assert Retoner(**style, drafters="words").transfer(TEXT, 1).drafter == "words"


@pytest.mark.parametrize(("labels", "fallback"), [(["0", "1"], ()), (["negative", "positive"], ("words",))])
def test_the_word_search_is_a_fallback_only_for_labels_with_names(labels, fallback):
    retoner = Retoner(by_word(*tiny.WORDS["positive"]), labels=labels, drafters=["/never/loaded", "words"])
    assert usable_drafters(plan_of(retoner, labels[1]), has_drafts=False) == ("/never/loaded", *fallback)


def test_a_word_to_avoid_is_banned_although_it_is_part_of_one_in_the_text(build, tiny_drafter, monkeypatch):
    orders = []
    monkeypatch.setattr(prompts, "preamble", lambda *_: "")
    monkeypatch.setattr(local, "write_lines", lambda _, own: orders.extend(own) or [[] for _ in own])
    build(tiny_drafter).transfer("The hotel was cold.", "positive", avoid=["hot"])
    assert orders[0].banned


def test_a_row_that_is_too_long_for_the_drafter_fails_alone(build, tiny_drafter, monkeypatch):
    monkeypatch.setattr(prompts, "preamble", lambda *_: "")
    retoner = build(tiny_drafter, words={"use_cues": False})
    long, short = retoner.transfer_many([f"The {'zq' * 80} was cold.", TEXT], "positive")
    assert (long.status, long.retryable, "has room for" in long.error, short.status) == (
        "error",
        False,
        True,
        "changed",
    )


def test_each_batch_starts_from_an_empty_tree(build, tiny_drafter, monkeypatch):
    monkeypatch.setattr(prompts, "preamble", lambda *_: "")
    retoner, read, passes = build(tiny_drafter, words={"use_cues": False}), LanguageModel._read, []
    retoner.transfer("The bed was awful.", "positive")
    monkeypatch.setattr(LanguageModel, "_read", lambda *given: passes[-1].append(given[1:]) or read(*given))
    for _ in range(2):
        passes.append([])
        retoner.transfer(TEXT, "positive")
    assert passes[0] == passes[1] != []


def test_a_fault_in_retone_is_logged_with_its_traceback_and_not_tried_again(checker, monkeypatch, caplog):
    monkeypatch.setattr("retone.rewrite.batch.conclude", lambda *_: 1 / 0)
    (result,) = checker.run([Request(TEXT, "positive")])
    assert (result.status, result.retryable, "ZeroDivisionError" in caplog.text) == ("error", False, True)


def test_a_series_gives_each_text_its_own_aim(retoner):
    results = retoner.transfer_many(pd.Series([TEXT, TEXT]), pd.Series(["negative", "positive"]))
    assert [result.status for result in results] == ["already", "changed"]
    with pytest.raises(RetoneError, match="one aim for each text"):
        list(retoner.transfer_many([TEXT], pd.Series(["negative", "positive"])))


def test_a_copy_of_a_base_model_has_its_editor_and_another_model_has_none(
    tiny_llama, tiny_drafter, tmp_path, monkeypatch
):
    folder = tmp_path / "editors" / "someone--tiny"
    folder.mkdir(parents=True)
    copy = shutil.copytree(tiny_llama, tmp_path / "copy")
    (folder / editors.BASE_CHECKSUM).write_text(editors.base_checksum(copy))
    monkeypatch.setattr(editors, "_FOLDER", folder.parent)
    assert (editors.find_editor(tiny_llama), editors.find_editor(tiny_drafter)) == (folder, None)

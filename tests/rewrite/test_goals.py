"""Texts of several sentences: all that a reader would see, or just enough for the classifier."""

import math
import random

import pytest
import tiny

from retone import Edit, Retoner
from retone.drafters.local import LocalDrafter
from retone.lattice.crossing import PASSES, crossings
from retone.lattice.slots import each_edit
from retone.text.prose import Sentence

WORTHS = {"cold": -1, "slow": -1, "awful": -4, "warm": 1, "kind": 1, "amazing": 4}
TEXT = "The soup was cold. We paid by card. The waiter was slow and the room was awful."
DRAFT = "The soup was warm. We paid by card. The waiter was kind and the room was amazing."


def tally(texts):
    leads = [sum(WORTHS.get(word.strip("."), 0) for word in text.split()) for text in texts]
    return [[1 / (1 + math.exp(lead)), 1 / (1 + math.exp(-lead))] for lead in leads]


@pytest.fixture(scope="module")
def counting(tiny_models):
    def build(**arguments):
        config = {"models": tiny_models, "checks": {"fluency": {"weight": 0}, "similarity": {"weight": 0}}}
        return Retoner(tally, labels=["sad", "glad"], config=config, drafters="column:mine", **arguments)

    return build


def test_boundary_keeps_only_the_edits_that_the_classifier_needs(counting):
    result = counting().transfer(TEXT, "glad", drafts=[DRAFT], goal="boundary", explain=True)
    assert (result.status, [edit.new for edit in result.edits], len(result.explanation)) == ("changed", ["amazing"], 1)
    assert result.probability_after == pytest.approx(tally([result.output])[0][1])


def test_verdict_leaves_no_half_turned_sentence(counting):
    assert "kind and the room was amazing" in counting().transfer(TEXT, "glad", drafts=[DRAFT]).output


def test_a_sentence_with_some_of_its_edits_must_pass_the_checks_too(counting):
    def no_contrast(texts):
        return [math.inf if "slow" in text and "amazing" in text else 0 for text in texts]

    result = counting(experts=[no_contrast]).transfer(TEXT, "glad", drafts=[DRAFT], goal="boundary")
    assert (result.status, [edit.new for edit in result.edits]) == ("changed", ["kind", "amazing"])


def test_boundary_passes_over_a_sentence_that_has_no_good_rewrite(counting):
    text, draft = (
        "The soup was awful. The bed was cold and slow and cold.",
        "The soup was awful. The bed was warm and kind and amazing.",
    )
    result = counting().transfer(text, "glad", drafts=[draft], goal="boundary")
    assert (result.status, result.output[:19], len(result.edits)) == ("changed", "The soup was awful.", 3)
    assert counting().transfer(text, "glad", drafts=[draft], goal="boundary", max_edits=2).status == "not_reached"


def test_boundary_on_a_text_longer_than_the_window(checker):
    text = " ".join(f"The {thing} was {word}." for thing in tiny.THINGS for word in ("cold", "great"))
    few, many = (
        checker.transfer(text, "positive", drafts=[text.replace("cold", "warm")], goal=goal)
        for goal in ("boundary", "verdict")
    )
    assert (few.status, few.windowed) == ("changed", True)
    assert 0 < len(few.edits) < len(many.edits)


@pytest.mark.parametrize("seed", range(5))
def test_the_walk_nears_the_fewest_edits_of_a_lattice_too_large_to_list(seed):
    rng = random.Random(seed)
    worths, reads = [rng.expovariate(1) for _ in range(20)], []
    whole, needed = (
        each_edit(Sentence(0, "a " * 20), [Edit(2 * at, 2 * at + 1, "a", "b") for at in range(20)]),
        sum(worths) / 2,
    )

    def margins(states):
        reads.extend(states)
        return [sum(worths[slot] for slot in state.changes_from(state.source)) - needed for state in states]

    best = next(crossings(whole, margins, (seed,)))
    assert len(reads) <= 22 + PASSES + 2
    fewest = next(count for count in range(21) if sum(sorted(worths, reverse=True)[:count]) > needed)
    assert margins([best])[0] > 0
    assert len(best.changes_from(best.source)) <= fewest + 1


@pytest.mark.parametrize(
    ("first", "tries"),
    [
        ("The bed was amazing.", ["soup", "bed"]),
        ("The bed was cold.", ["soup", "bed", "soup again"]),
    ],
)
def test_no_sentence_is_redrafted_until_each_has_had_one_try(tiny_models, tiny_drafter, monkeypatch, first, tries):
    asked, drafts = [], {"soup": "", "bed": first, "soup again": "The soup was amazing and slow."}

    def answer(briefs, again=""):
        asked.append(briefs[0].sentence.text.split()[1] + again)
        return [[drafts[asked[-1]]]]

    monkeypatch.setattr(LocalDrafter, "draft", lambda _, briefs: answer(briefs))
    monkeypatch.setattr(LocalDrafter, "redraft", lambda _, briefs, *told: answer(briefs, " again"))
    config = {"models": tiny_models, "checks": {"fluency": {"weight": 0}, "similarity": {"weight": 0}}}
    retoner = Retoner(tally, labels=["sad", "glad"], config=config, drafters=tiny_drafter)
    result = retoner.transfer("The soup was cold and slow. The bed was cold.", "glad", goal="boundary")
    assert (result.status, asked) == ("changed", tries)


@pytest.mark.parametrize(("padding", "rounds"), [(2, 2), (3, 1)])
def test_a_long_texts_sentences_are_steered_once(tiny_models, tiny_drafter, monkeypatch, padding, rounds):
    attempts = []
    monkeypatch.setattr(LocalDrafter, "draft", lambda _, briefs: [[] for _ in briefs])
    monkeypatch.setattr(LocalDrafter, "redraft", lambda _, briefs, __, attempt: attempts.append(attempt) or [[]])
    config = {"models": tiny_models, "checks": {"fluency": {"weight": 0}, "similarity": {"weight": 0}}}
    retoner = Retoner(tally, labels=["sad", "glad"], config=config, drafters=tiny_drafter)
    result = retoner.transfer("The soup was awful." + " We paid by card." * padding, "glad")
    assert (result.status, attempts) == ("not_reached", [*range(rounds)])


def test_a_long_sentence_among_many_is_drafted_again_from_its_half_turned_draft(tiny_models, tiny_drafter, monkeypatch):
    def turn_one_word(_, briefs):
        return [[brief.sentence.text.replace("awful", "amazing", 1)] for brief in briefs]

    monkeypatch.setattr(LocalDrafter, "draft", turn_one_word)
    monkeypatch.setattr(LocalDrafter, "redraft", lambda *_: pytest.fail("its draft was finished without wider beams"))
    config = {"models": tiny_models, "checks": {"fluency": {"weight": 0}, "similarity": {"weight": 0}}}
    retoner = Retoner(tally, labels=["sad", "glad"], config=config, drafters=tiny_drafter)
    text = "The soup that we had at noon was awful and so was the bed in the awful room." + " We paid by card." * 3
    result = retoner.transfer(text, "glad")
    assert (result.status, result.output) == ("changed", text.replace("awful", "amazing"))

"""What `paper` and `mix-and-match` may edit, and which state they return."""

import pytest

from retone import Retoner
from retone.search.passage import passage_of
from retone.text.prose import read_message


@pytest.fixture(scope="module")
def build(tiny_style, tiny_models):
    def build(preset, users=(), **config):
        return Retoner(tiny_style, preset=preset, config={"models": tiny_models, **config}, experts=users)

    return build


def passage(retoner, text, **options):
    setup = retoner.setup_for(())
    return passage_of(setup, read_message(text, setup.language, ["urls"]).sentences[0], **options)


@pytest.mark.parametrize("contraction", ["ca n't", "can't", "was n ' t", "CAN’T", "we 'll", "we're", "i 'm"])
def test_no_piece_of_a_contraction_is_edited(build, contraction):
    found = passage(build("paper"), f"the soup {contraction} cold .")
    assert [found.typed(slot) for slot in found.editable] == ["the", "soup", "cold"]


def test_with_punctuation_free_a_word_put_for_a_mark_stands_apart(build):
    found = passage(build("mix-and-match"), "it was n't cold, at a-b.com", punctuation=True)
    assert [found.typed(slot) for slot in found.editable] == ["it", "was", "n", "'", "t", "cold", ",", "at"]
    units = list(found.source)
    units[3] = units[6] = found.unit("very")
    assert found.text(tuple(units)) == "it was n very t cold very at a-b.com"


def test_mix_and_match_edits_punctuation_unless_something_is_kept(build):
    def commas_left(**options):
        no_commas = lambda texts: [1000.0 * text.count(",") for text in texts]  # noqa: E731
        retoner = build("mix-and-match", [no_commas], sampler={"chains": 1})
        return retoner.transfer("cold , bad", "positive", **options).output.count(",")

    assert (commas_left(), commas_left(keep_regex=",")) == (0, 1)


def test_mix_and_match_returns_the_best_final_state_and_not_the_best_seen(build):
    hot = {"classifier": {"weight": 0.3}, "hamming": {"weight": 0}}
    retoner = build("mix-and-match", sampler={"chains": 3, "sweeps": 3}, experts=hot)
    result = retoner.transfer("the soup was cold", "positive", trace=True)
    finals = {step.chain: step for step in result.trace}.values()
    assert result.output == min(finals, key=lambda step: step.energy).text
    assert min(step.energy for step in result.trace) < min(step.energy for step in finals)


def test_a_source_that_the_guide_is_unsure_of_is_sampled_although_it_meets_the_aim(build):
    def steps(sure):
        retoner = build("paper", sampler={"steps": 2, "chains": 1}, sentences={"sure": sure})
        return len(retoner.transfer("the soup was great", "positive", trace=True).trace)

    assert (steps(0.1), steps(50)) == (0, 3)

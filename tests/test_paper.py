"""What `paper` and `mix-and-match` may edit, and which state they return."""

import logging
import shutil
from collections import Counter

import numpy as np
import pytest
import torch

from retone import Retoner
from retone.models.style_folder import StyleFolder
from retone.sampling import Energy, State, Term
from retone.sampling.langevin import Langevin
from retone.sampling.metropolis import MetropolisHastings
from retone.sampling.runner import start_chains
from retone.search.experts.distance import Hamming
from retone.search.experts.masked_lm import MaskedLMExpert, PieceCandidates
from retone.search.passage import passage_of
from retone.text.prose import read_message


@pytest.fixture(scope="module")
def build(tiny_style, tiny_models):
    def build(preset, users=(), **config):
        return Retoner(
            tiny_style, preset=preset, config={"models": tiny_models, **config}, experts=users, precision="fp32"
        )

    return build


def passage(retoner, text, **options):
    setup = retoner.setup_for(())
    return passage_of(setup, read_message(text, setup.language, ["urls"]).sentences[0], **options)


@pytest.mark.parametrize(
    ("contraction", "replaced"),
    [
        ("wasn't", "was very"),
        ("was n't", "was very"),
        ("was n ' t", "was very"),
        ("don 't", "do very"),
        ("we're", "we very"),
        ("soup’s", "soup very"),
        ("ca n't", "very"),
        ("WON'T", "VERY"),
    ],
)
def test_a_contraction_is_replaced_whole(build, contraction, replaced):
    found = passage(build("paper", protect={"unknown": False}), f"it {contraction} cold .")
    assert [found.typed(slot) for slot in found.editable] == ["it", contraction, "cold"]
    assert State(found, found.source).put({1: found.unit("very")}).text == f"it {replaced} cold ."


@pytest.mark.parametrize("contraction", ["we 'll", "i 'm", "it 's"])
def test_a_contraction_whose_ending_stands_apart_is_not_edited(build, contraction):
    found = passage(build("paper"), f"the soup {contraction} cold .")
    assert [found.typed(slot) for slot in found.editable] == ["the", "soup", "cold"]


def test_the_masked_lm_reads_every_piece_of_a_contraction_and_of_what_replaces_it(build):
    retoner = build("paper")
    expert = MaskedLMExpert(retoner.setup_for(()).models.masked)
    whole = passage(retoner, "it wasn't cold")
    states = [State(whole, whole.source), State(whole, whole.source).put({1: whole.unit("very")})]
    by_piece = [passage(retoner, state.text, punctuation=True) for state in states]
    assert [len(found.source) for found in (whole, *by_piece)] == [3, 6, 4]
    assert expert.energy(states) == pytest.approx(expert.energy([State(found, found.source) for found in by_piece]))


def test_replacing_a_contraction_keeps_detailed_balance(build):
    """Chains that start from exp(-U) still follow it, and as many take the contraction apart as put it back."""
    retoner = build("paper", words={"shortlist": 1})
    setup, found = retoner.setup_for(()), passage(retoner, "wasn't.")
    expert, source = MaskedLMExpert(setup.models.masked), State(found, found.source)
    allowed = torch.tensor([piece in ("very", "not", "good") for piece in setup.writable.vocabulary.spellings])
    candidates = PieceCandidates(expert, allowed, retoner.settings)
    energy = Energy([Term("masked_lm", expert, 0.1), Term("hamming", Hamming(), 0.5)])
    proposal = Langevin(energy, candidates, cap=4, distance=None, escape=0.2, spread=20)
    states = [source.put({0: unit}) for unit in candidates.everything(found, 0).tolist()]
    assert {state.text for state in states} == {"wasn't.", "was very.", "was not.", "was good."}

    target, count = (-torch.tensor(energy(states), dtype=torch.float64)).softmax(0).numpy(), 2000
    starts = [states[index] for index in np.random.default_rng(0).choice(len(states), count, p=target)]
    chains = start_chains(energy, starts, [(0, chain) for chain in range(count)])
    ends = [chain.state for chain, _ in MetropolisHastings(energy, proposal).step(chains, 0.8)]
    flows = Counter(zip(starts, ends, strict=True))
    assert sum(flows[source, other] for other in states if other != source) > 100
    assert all(abs(flows[a, b] - flows[b, a]) <= 4 * (flows[a, b] + flows[b, a]) ** 0.5 for a in states for b in states)


def test_the_trace_holds_each_proposal_and_its_acceptance_probability(build):
    retoner = build("paper", sampler={"steps": 30, "chains": 1})
    result = retoner.transfer("the soup was cold", "positive", trace=True)
    proposals = [step for step in result.trace if step.proposed]
    assert {step.accepted for step in proposals} == {True, False}
    assert all((step.proposed == step.text) == step.accepted and 0 <= step.acceptance <= 1 for step in proposals)
    assert result.output == retoner.transfer("the soup was cold", "positive").output


def test_it_says_once_which_guide_it_uses_and_how_to_get_the_papers(tiny_style, tiny_models, tmp_path, caplog):
    def notices(style):
        caplog.clear()
        retoner = Retoner(style, preset="paper", config={"models": tiny_models, "sampler": {"steps": 1}})
        with caplog.at_level(logging.INFO, "retone"):
            for text in ("the soup was cold", "awful"):
                retoner.transfer(text, "positive")
        return [message for message in caplog.messages if message.startswith(f"The guide is {style},")]

    (notice,) = notices(tiny_style)
    assert "retone train data/yelp/train.tsv --paper" in notice
    StyleFolder(path=shutil.copytree(tiny_style, tmp_path / "guide"), training={"paper": True}).write()
    (notice,) = notices(str(tmp_path / "guide"))
    assert "fitted as the paper's" in notice


def test_with_punctuation_free_a_word_put_for_a_mark_stands_apart(build):
    found = passage(build("mix-and-match"), "it was n't cold, at a-b.com", punctuation=True)
    assert [found.typed(slot) for slot in found.editable] == ["it", "was", "n", "'", "t", "cold", ",", "at"]
    units = list(found.source)
    units[3] = units[6] = found.unit("very")
    assert found.text(tuple(units)) == "it was n very t cold very at a-b.com"


@pytest.mark.parametrize(
    ("text", "new", "written"),
    [
        ("it’s cold", {2: "very"}, "it’ very cold"),
        ("it's cold", {1: "was", 2: "very"}, "it was very cold"),
        ("it's cold", {2: "d"}, "it'd cold"),
        ("a 'cold' soup", {2: "warm"}, "a 'warm' soup"),
    ],
)
def test_a_word_put_for_a_contractions_ending_stands_apart(build, text, new, written):
    found = passage(build("mix-and-match"), text, punctuation=True)
    units = (found.unit(new[slot]) if slot in new else unit for slot, unit in enumerate(found.source))
    assert found.text(tuple(units)) == written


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

import json
import random
from pathlib import Path

import pytest
import tiny
import torch

from retone.evaluation.probe import Prober
from retone.settings import Options, Style
from retone.training.recipe import Recipe
from retone.training.style import train_style

NOISELESS = "[experts]\nfluency.weight = 0\nsimilarity.weight = 0\n"  # the tiny models behind these are untrained


def text(rng, place):
    """The place comes at varied positions, or a classifier would learn where it stands as well."""
    first, second = rng.sample(tiny.THINGS, 2)
    words = ["the", first, rng.choice(["was", "wasn't"]), "not", "very", rng.choice(tiny.WORDS["positive"])]
    return " ".join([*(word for word in words if rng.random() < 0.7), place, "the", f"{second}."])


@pytest.fixture(scope="module")
def planted(tmp_path_factory, tiny_models):
    """A classifier whose label `spam` hangs on the word "near" alone."""
    rng, folder = random.Random(0), tmp_path_factory.mktemp("planted") / "style"
    places = ["near"] * 4 + ["at", "by", "inside", "on"]
    pairs = [(text(rng, place), "spam" if place == "near" else "fine") for place in places * 100]
    train_style(pairs, folder, Recipe(tiny_models["masked"], budget=24_000, learning_rate=5e-3))
    return folder


def test_the_planted_cue_comes_first(command, planted, tiny_config):
    rng = random.Random(1)
    texts = [text(rng, "near") for _ in range(6)]
    Path("texts.txt").write_text("\n".join([*texts, "", "<b>near</b> the soup"]))
    Path("probe.toml").write_text(Path(tiny_config).read_text() + NOISELESS)
    outcome = command(f"probe texts.txt --style {planted} --config probe.toml --json --report probe.html")
    found = json.loads(outcome.out)
    first = found["removed"][0]
    assert (first["word"], first["label"], found["texts"]) == ("near", "spam", 7)
    assert first["alone"] >= 5
    page = Path("probe.html").read_text()
    assert "<del>near" in page or "near</del>" in page
    assert "<b>" not in page
    table = command(f"probe texts.txt --style {planted} --config {tiny_config} --limit 2").out
    assert "of 2 texts" in table
    assert "| near " in table


def test_a_classifier_that_no_one_word_turns_is_turned(tiny_config, tmp_path, monkeypatch):
    cues = {"cold", "dirty", "rude"}

    def soft(texts):
        leads = torch.tensor([0.45 * sum(word in text for word in cues) - 0.3 for text in texts])
        return torch.stack([-leads, leads], 1).sigmoid()

    monkeypatch.chdir(tmp_path)
    Path("probe.toml").write_text(Path(tiny_config).read_text() + NOISELESS)
    prober = Prober(Style(soft, ["fine", "spam"]), config=Path("probe.toml"))
    (turn,) = prober.probe(
        {0: "The soup was cold and the bed was dirty and the waiter was rude."}, Options(strength=0)
    ).turns
    assert turn.removed >= cues


@pytest.mark.parametrize(
    ("labels", "threshold", "answers"),
    [(["fine", "spam"], 0.3, ("spam", "fine")), (["fine", "spam", "odd"], 0.7, ("(none)", "fine"))],
)
def test_an_answer_is_read_at_the_threshold(tiny_config, labels, threshold, answers):
    def doubtful(texts):
        return [[*([0.6, 0.4] if "cold" in text else [0.99, 0.01]), 0][: len(labels)] for text in texts]

    prober = Prober(Style(doubtful, labels, threshold=threshold), config=Path(tiny_config))
    (turn,) = prober.probe({0: "The soup was cold."}, Options(strength=0)).turns
    assert ((turn.before, turn.after), "cold" in turn.removed) == (answers, True)


@pytest.mark.parametrize(("flags", "cause"), [("", "--style MODEL"), ("--style any", "has no texts")])
def test_a_wrong_call_names_its_cause(command, flags, cause):
    Path("blank.txt").write_text("\n\n")
    outcome = command(f"probe blank.txt {flags}")
    assert outcome.code == 2
    assert cause in outcome.err

"""Any classifier is a style: whatever its labels, its activation and its tokenizer."""

import logging
import math
import shutil

import pytest
import tiny
import torch
import transformers

from retone import Options, RetoneError, Retoner, Style
from retone.models.classifier import Classifier
from retone.models.runtime import Runtime
from retone.models.style_folder import StyleFolder
from retone.pauses import at_each_pause
from retone.styles.plan import Plan

TEXT = "The soup was cold."


def with_head(source, folder, rows, labels, **config):
    """A copy of a two-label classifier whose outputs are these multiples of its margin for `positive`."""
    old = transformers.AutoModelForSequenceClassification.from_pretrained(source)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        source, id2label=dict(enumerate(labels)), ignore_mismatched_sizes=True, **config
    )
    mix = torch.tensor([[-row, row] for row in rows], dtype=torch.float32)
    model.classifier.weight.data, model.classifier.bias.data = mix @ old.classifier.weight, mix @ old.classifier.bias
    return tiny.save(folder, model, transformers.AutoTokenizer.from_pretrained(source))


def logits(folder, text):
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt")
    return transformers.AutoModelForSequenceClassification.from_pretrained(folder)(**inputs).logits[0].detach()


@pytest.mark.parametrize("kind", ["bpe", "unigram"])
@pytest.mark.parametrize("preset", ["default", "paper"])
def test_the_classifier_keeps_its_own_tokenizer(kind, preset, tmp_path, tiny_config):
    folder = tiny.save(tmp_path, *tiny.classifier(tokenizer=tiny.trained_tokenizer(kind)))
    result = Retoner(folder, preset=preset, config=tiny_config).transfer(TEXT, "positive")
    assert result.status == "changed"
    assert result.probability_after == pytest.approx(logits(folder, result.output).softmax(0)[1].item(), abs=1e-5)


def test_one_logit(tiny_style, tiny_config, tmp_path):
    folder = with_head(tiny_style, tmp_path, [-1], ["gloomy"])
    result = Retoner(folder, config=tiny_config).transfer(TEXT, "not:gloomy")
    assert result.status == "changed"
    assert result.probability_after == pytest.approx(1 - logits(folder, result.output).sigmoid().item(), abs=1e-5)
    assert Retoner(folder, config=tiny_config).transfer(TEXT, "gloomy").status == "already"
    assert Retoner(Style(folder, labels=["glad", "sad"]), config=tiny_config).transfer(TEXT, "glad").status == "changed"


def test_multi_label_is_read_with_sigmoid_when_declared_or_asked(tiny_style, tiny_config, tmp_path, caplog):
    head = ([-1, -0.5, 1], ["harsh", "sour", "sweet"])
    declared = with_head(tiny_style, tmp_path / "a", *head, problem_type="multi_label_classification")
    silent = with_head(tiny_style, tmp_path / "b", *head)
    for style in (Style(declared, threshold=0.3), Style(silent, threshold=0.3, activation="sigmoid")):
        result = Retoner(style, config=tiny_config).transfer(TEXT, "not:HARSH, sour")
        worst = logits(declared, result.output).sigmoid()[:2].max().item()
        assert (result.status, worst < 0.3) == ("changed", True)
        assert result.probability_after == pytest.approx(1 - worst, abs=1e-5)
    with caplog.at_level(logging.INFO, "retone"):
        Retoner(silent, config=tiny_config)
    assert "read with softmax" in caplog.text


def test_a_threshold_moves_the_line(tiny_style, tiny_config):
    sure = Retoner(Style(tiny_style, threshold=1 - 1e-9), config=tiny_config)
    assert sure.transfer("The soup was great.", "positive").status == "not_reached"


def test_labels_match_by_name_first_then_by_index(tiny_style, tiny_config, retoner):
    assert retoner.transfer("lovely", "1").target == "positive"
    assert Retoner(Style(tiny_style, labels=["1", "0"]), config=tiny_config).transfer("lovely", "0").status == "already"


def test_an_unknown_label_lists_the_labels(tiny_style, tiny_config, tmp_path, retoner):
    with pytest.raises(RetoneError, match=r"'happy'.*negative, positive"):
        retoner.transfer(TEXT, "happy")
    with pytest.raises(RetoneError, match="--labels"):
        Retoner(with_head(tiny_style, tmp_path, [0, 1], ["LABEL_0", "LABEL_1"]), config=tiny_config).check_aim(
            "positive"
        )


def test_what_is_not_a_classifier_is_refused_with_the_cause(tiny_style, tiny_models, tmp_path):
    for style, cause in [
        (tiny_models["masked"], "not a text classifier"),
        (tmp_path, "no config.json"),
        ("./missing", "no model folder"),
        (Style(tiny_style, labels=["one"]), "2 outputs"),
        (Style(tiny_style, threshold=1.5), "between 0 and 1"),
    ]:
        with pytest.raises(RetoneError, match=cause):
            Retoner(style)


def test_remote_code_does_not_run_unasked(tmp_path):
    auto_map = '{"AutoConfig": "custom.Config", "AutoModelForSequenceClassification": "custom.Model"}'
    (tmp_path / "config.json").write_text(f'{{"model_type": "custom", "auto_map": {auto_map}}}')
    (tmp_path / "custom.py").write_text("raise SystemExit('it ran')")
    with pytest.raises(RetoneError, match="--trust-remote-code"):
        Retoner(tmp_path)


def test_a_style_under_the_home_folder_or_on_the_hub_keeps_its_cues(tiny_style, tiny_config, tmp_path, monkeypatch):
    snapshot = tmp_path / "hub/models--team--style/snapshots" / ("0" * 40)
    for folder in (tmp_path / "style", snapshot):
        StyleFolder(path=shutil.copytree(tiny_style, folder), cues={"positive": "So lovely."}).write()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    for style in ("~/style", Style("team/style", revision="0" * 40)):
        setup = Retoner(style, config=tiny_config).setup_for(())
        assert Plan(setup, [setup.labellings[0].aim("positive")], Options()).cue == "So lovely."


def test_a_server_can_step_in_between_a_classifiers_batches(tiny_style):
    classifier, pauses = Classifier(tiny_style, Runtime()), []
    with at_each_pause(lambda: pauses.append(1)):
        classifier.logits(["the soup was cold"] * 400)
    assert len(pauses) > 1


def test_the_adviser_reads_each_label_off_the_masked_model(tiny_style, tiny_models):
    config = {"models": tiny_models, "experts": {"adviser": {"weight": 1}}}
    retoner = Retoner(tiny_style, labels=["bad", "good"], preset="words", config=config, precision="fp32")
    setup, texts = retoner.setup_for(()), ["The soup was cold.", "The room was very clean."]
    fill = transformers.pipeline("fill-mask", tiny_models["reader"], device="cpu")
    answers = [fill(f"{text} I am very {fill.tokenizer.mask_token}.", targets=["bad", "good"]) for text in texts]
    chances = [{answer["token_str"]: answer["score"] for answer in row} for row in answers]
    margins = Plan(setup, [setup.labellings[0].aim("good")], Options()).adviser(texts)
    assert margins == pytest.approx([math.log(row["good"] / row["bad"]) for row in chances], abs=1e-3)

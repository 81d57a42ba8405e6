"""A function, a pipeline, a loaded model or a classifier of pairs as the guide."""

import json
import math
import os
import pickle
import random
import subprocess
import sys
from pathlib import Path

import pytest
import tiny
import torch
import transformers
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from retone import Request, RetoneError, Retoner, Style

TEXT, LABELS = "The soup was cold.", ["negative", "positive"]
MODULE = f"""
def mood(texts):
    if any("boom" in text for text in texts):
        raise KeyError("boom")
    words = [text.lower().replace(".", "").split() for text in texts]
    leads = [sum((w in {tiny.WORDS["positive"]}) - (w in {tiny.WORDS["negative"]}) for w in row) for row in words]
    return [[1 / (1 + 500**lead), 1 - 1 / (1 + 500**lead)] for lead in leads]
"""
exec(MODULE, made := {})
mood = made["mood"]


def fitted(last):
    texts = [text for label in LABELS for text in tiny.sentences(label, 200, random.Random(0))]
    return make_pipeline(CountVectorizer(), last).fit(texts, [label for label in LABELS for _ in range(200)])


@pytest.fixture
def module(command, monkeypatch):
    """`mine.py` in the working folder, and a way to run commands beside it."""
    Path("mine.py").write_text(MODULE)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield command
    sys.modules.pop("mine", None)


@pytest.mark.parametrize("preset", ["words", "sample", "paper"])
def test_a_function_needs_no_gradients(preset, tiny_config):
    result = Retoner(mood, labels=LABELS, preset=preset, config=tiny_config).transfer(TEXT, "positive")
    assert (result.status, result.aims[0].style) == ("changed", "mood")
    assert result.probability_after == pytest.approx(mood([result.output])[0][1])


def test_blame_falls_on_the_word_whose_absence_helps(tiny_models):
    def together(texts):
        return [[0.999, 0.001] if "very blue" in text else [0.001, 0.999] for text in texts]

    config = {"models": tiny_models, "search": {"slots": 1, "beam": 1}, "sampler": {"steps": 1}}
    config["experts"] = {"classifier": {"salience": "gradient"}, "fluency": {"weight": 0}, "fit": {"weight": 0}}
    retoner = Retoner(together, labels=["odd", "plain"], preset="words", config=config)
    text = "we came on time and the very blue soup was here and we paid by card"
    assert [retoner.transfer(text, "plain", seed=seed).status for seed in range(4)].count("changed") >= 3


def test_a_function_guides_a_drafter_and_a_continuation(tiny_models, tiny_drafter, monkeypatch):
    monkeypatch.setattr("retone.drafters.prompts.preamble", lambda *_: "")
    config = {"models": tiny_models, "checks": {"fluency": {"weight": 0}, "similarity": {"weight": 0}}}
    config["words"] = {"use_cues": False}
    result = Retoner(mood, labels=LABELS, config=config, drafters=tiny_drafter).transfer(TEXT, "positive")
    assert (result.status, result.drafter) == ("changed", tiny_drafter)
    (written,) = Retoner(mood, labels=LABELS, preset="words", config=config).generate("The soup", "positive", tokens=4)
    assert written.probability_after == pytest.approx(mood([written.output])[0][1])


def test_a_scikit_learn_pipeline_brings_its_labels(tiny_config):
    pipeline = fitted(LogisticRegression(C=100))
    result = Retoner(pipeline, config=tiny_config).transfer(TEXT, "positive", goal="boundary")
    assert (result.status, len(result.edits), pipeline.predict([result.output])[0]) == ("changed", 1, "positive")


@pytest.mark.parametrize("form", ["model", "pair", "pipeline", "style"])
def test_a_loaded_model_is_read_as_its_folder_is_and_left_as_it_was(form, tiny_style, tiny_config, retoner):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(tiny_style).train()
    given = {
        "model": lambda: model,
        "pair": lambda: (model, tiny.wordpiece()),
        "pipeline": lambda: transformers.pipeline("text-classification", model, tokenizer=tiny.wordpiece()),
        "style": lambda: Style(model, threshold=0.5),
    }[form]()
    model.train()
    result = Retoner(given, config=tiny_config, precision="fp32").transfer(TEXT, "positive")
    assert result.output == retoner.transfer(TEXT, "positive").output != TEXT
    assert model.training
    assert all(weight.requires_grad for weight in model.parameters())


def test_what_cannot_guide_is_refused_with_the_remedy(tiny_models, tmp_path):
    (tmp_path / "model.pkl").write_bytes(pickle.dumps(fitted(LogisticRegression())))
    for given, cause in [
        (mood, "Name the labels of mood"),
        (fitted(LinearSVC()), "CalibratedClassifierCV"),
        (make_pipeline(CountVectorizer(), LogisticRegression()), "Fit it first"),
        (transformers.AutoModelForMaskedLM.from_pretrained(tiny_models["masked"]), "not a text classifier"),
        (tmp_path / "model.pkl", "is a pickle"),
        (7, "no style"),
        ("os:getcwd", "neither a folder nor a model's name"),
    ]:
        with pytest.raises(RetoneError, match=cause):
            Retoner(given)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda texts: 1 / 0, "raised ZeroDivisionError"),
        (lambda texts: [[math.nan, 0.5]] * len(texts), "NaN"),
        (lambda texts: [0.5] * len(texts), r"shape \(1,\)"),
        (lambda texts: [[0.2, 0.3, 0.5]] * len(texts), r"shape \(1, 3\)"),
        (lambda texts: [[0.5, 0.5]] * (len(texts) + 1), "2 rows for 1 texts"),
        (lambda texts: [[-3.0, 4.0]] * len(texts), "outside 0 to 1"),
        (lambda texts: [[0.9, 0.9]] * len(texts), "sigmoid"),
        (lambda texts: [{"label": "positive"}] * len(texts), "rows of numbers"),
    ],
)
def test_a_guide_that_misbehaves_gives_one_error_with_its_name(answer, cause, tiny_config):
    retoner = Retoner(Style("mine", LABELS, guide=answer), config=tiny_config)
    with pytest.raises(RetoneError, match=f"The guide mine .*{cause}"):
        list(retoner.transfer_many([TEXT], "positive"))


def test_a_guides_bad_answer_is_shown_with_its_text(tiny_config):
    retoner = Retoner(
        lambda texts: [[math.nan if "{" in text else 0.5, 0.5] for text in texts], labels=LABELS, config=tiny_config
    )
    with pytest.raises(RetoneError, match=r'NaN for "The \{bed\} was bad."'):
        list(retoner.transfer_many([TEXT, "The {bed} was bad."], "positive"))


def test_labels_that_can_hold_at_once(tiny_config):
    def both(texts):
        return torch.tensor([[row[0], 0.9] for row in mood(texts)], requires_grad=True)

    result = Retoner(Style(both, ["harsh", "food"], activation="sigmoid"), config=tiny_config).transfer(
        TEXT, "not:harsh"
    )
    assert result.status == "changed"
    assert result.probability_before == pytest.approx(1 / 501, rel=1e-3)


def test_a_run_whose_guide_raises_keeps_its_rows_and_goes_on_once_it_is_mended(module, tiny_config, monkeypatch):
    Path("tiny.toml").write_text("batch_size = 2\n" + Path(tiny_config).read_text())
    Path("in.txt").write_text(f"{TEXT}\n{TEXT}\nThe boom was bad.\n")
    call = "transfer --input in.txt --output out.jsonl --style mine:mood --labels no,yes --to yes --config tiny.toml"
    outcome = module(call)
    assert (outcome.code, outcome.err.count("\n")) == (2, 1)
    assert "mine:mood raised KeyError" in outcome.err
    assert "Finished rows are kept" in outcome.err
    monkeypatch.setenv("RETONE_TRACEBACK", "1")
    assert 'mine.py", line 4, in mood' in module(call).err
    Path("mine.py").write_text(MODULE.replace('"boom" in', '"bang!" in'))
    del sys.modules["mine"]
    assert "Resuming after 2 of 3" in module(call).err
    assert [json.loads(line)["status"] for line in Path("out.jsonl").read_text().splitlines()] == ["changed"] * 3


def test_a_function_reaches_a_ray_worker(tiny_config, tmp_path):
    (tmp_path / "mine.py").write_text(MODULE)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    flags = f"--style mine:mood --labels no,yes --to yes --config {tiny_config} --json --ray local --ray-workers 1"
    done = subprocess.run(
        [sys.executable, "-m", "retone", "transfer", TEXT, *flags.split()],
        cwd=tmp_path,
        env=environment | {"RAY_worker_niceness": "0"},
        capture_output=True,
        timeout=400,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    result = json.loads(done.stdout)
    assert (result["status"], mood([result["output"]])[0][1] > 0.5) == ("changed", True)


def test_a_function_can_be_probed_and_a_path_wins_over_a_module(module, tiny_config, tiny_style):
    Path("in.txt").write_text("The soup was cold.\nWe paid by card and the room was cold.\n")
    found = json.loads(module(f"probe in.txt --style mine:mood --labels no,yes --config {tiny_config} --json").out)
    assert (found["removed"][0]["word"], found["removed"][0]["alone"]) == ("cold", 2)
    assert "no attribute 'other'" in module("transfer x --style mine:other --to yes").err
    Path("mine:mood").symlink_to(tiny_style)
    assert module(f"transfer lovely --style mine:mood --to positive --config {tiny_config}").out == "lovely\n"


@pytest.mark.parametrize("kind", ["wordpiece", "bpe"])
def test_a_pair_is_read_as_the_tokenizer_joins_it(kind, tiny_config, tmp_path):
    tokenizer = tiny.wordpiece() if kind == "wordpiece" else tiny.trained_tokenizer(kind)
    torch.manual_seed(0)
    plain = transformers.BertForSequenceClassification(tiny.bert_config(tokenizer, initializer_range=0.3)).eval()
    retoner = Retoner(tiny.save(tmp_path, plain, tokenizer), config=tiny_config, precision="fp32")
    contexts = ["a room was a room", "We came on time."]
    requests = [Request(TEXT, label, context=context) for context in contexts for label in "01"]
    for request, result in zip(requests, retoner.run(requests), strict=True):
        for text, found in ((TEXT, result.probability_before), (result.output, result.probability_after)):
            expected = plain(**tokenizer(request.context, text, return_tensors="pt")).logits[0].softmax(0)
            assert found == pytest.approx(expected[int(request.to)].item(), abs=1e-4)
    with pytest.raises(RetoneError, match="context takes"):
        retoner.transfer(TEXT, "0", context="soup " * tiny.WINDOW)


def test_a_context_column_reaches_a_function_as_pairs(module, tiny_config):
    pairs = "def same(pairs):\n    return [[0.01, 0.99] if a in b else [0.99, 0.01] for a, b in pairs]\n"
    Path("mine.py").write_text(pairs)
    Path("in.csv").write_text("first,text,mine\nsoup,A soup.,\nbed,A soup.,A bed.\n,A soup.,\n")
    flags = f"--style mine:same --labels no,yes --to yes --config {tiny_config} --drafter column:mine --json"
    outcome = module(f"transfer --input in.csv --context-column first {flags}")
    assert [(row["status"], row["output"]) for row in outcome.objects[:2]] == [
        ("already", "A soup."),
        ("changed", "A bed."),
    ]
    assert "'first' is empty" in outcome.objects[2]["error"]

import csv
import json
import random
from collections import Counter
from pathlib import Path

import pytest
import tiny
import torch
import transformers

from retone.cli import run
from retone.errors import FileError, ModelError
from retone.models.classifier import Classifier
from retone.models.runtime import Runtime
from retone.models.style_folder import FORMAT_VERSION, read_style_folder
from retone.training.calibration import fit_temperature, fold_temperature
from retone.training.classifier import PAPER_MARGIN
from retone.training.cues import choose_cues
from retone.training.examples import collect, hold_out
from retone.training.folders import whole_or_nothing
from retone.training.recipe import Recipe
from retone.training.style import train_style


def reviews(**counts):
    rng = random.Random(0)
    return [(text, label) for label, count in counts.items() for text in tiny.sentences(label, count, rng)]


def write(path, pairs, header=("text", "label")):
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *pairs])
    return str(path)


@pytest.fixture(scope="module")
def trained(tmp_path_factory, tiny_three_labels, tiny_models):
    folder = tmp_path_factory.mktemp("trained") / "style"
    recipe = Recipe(tiny_three_labels, budget=14_000, learning_rate=5e-3, mucola=True, mucola_lm=tiny_models["causal"])
    return folder, train_style(reviews(negative=120, positive=600), folder, recipe)


def test_plain_transformers_loads_a_classifier_that_learnt_the_rare_label_too(trained):
    folder, style = trained
    classify = transformers.pipeline("text-classification", str(folder))
    answers = classify(["the soup was awful and the bed was dirty.", "the soup was great and the bed was clean."])
    assert [answer["label"] for answer in answers] == ["negative", "positive"]
    assert min(style.classifier.accuracy.values()) > 0.8
    assert style.classifier.tokens <= 14_000
    assert {file.suffix for file in folder.rglob("*") if file.is_file()} == {".json", ".safetensors"}


def test_the_papers_guide_reads_only_the_start_of_a_text(tmp_path, tiny_models):
    pairs = [(" ".join([text] * 40), label) for text, label in reviews(negative=15, positive=15)]
    report = train_style(pairs, tmp_path / "guide", Recipe(tiny_models["masked"], paper=True)).classifier
    assert (report.epochs, report.paper) == (100, True)
    assert report.tokens == 100 * sum(report.rows.values()) * 40


@pytest.mark.parametrize("seed", [0, 1])
def test_the_papers_guide_has_the_same_strength_under_any_seed(tmp_path, tiny_models, seed):
    pairs = reviews(negative=15, positive=15)
    train_style(pairs, tmp_path / "guide", Recipe(tiny_models["masked"], paper=True, seed=seed))
    logits = Classifier(str(tmp_path / "guide"), Runtime()).logits(hold_out(collect(pairs), seed)[1].texts)
    assert (logits[:, 0] - logits[:, 1]).abs().mean() == pytest.approx(PAPER_MARGIN, rel=0.01)
    assert logits.sum(1).abs().max() < 0.01
    assert read_style_folder(tmp_path / "guide").training["paper"]


def test_each_cue_is_a_short_sentence_of_its_label(trained):
    cues = read_style_folder(trained[0]).cues
    assert set(cues) == {"negative", "positive"}
    for label, cue in cues.items():
        assert 5 <= len(cue.split()) <= 9
        assert set(cue.rstrip(".").split()) & set(tiny.WORDS[label])


def test_a_stock_cue_is_taken_only_if_the_classifier_agrees():
    examples = collect((f"the {thing} was very {tiny.WORDS[n][0]}.", n) for n in tiny.WORDS for thing in tiny.THINGS)

    def classify(texts):
        return torch.tensor([[9.0 * (tiny.WORDS[name][0] in text) for name in examples.names] for text in texts])

    cues = choose_cues(examples, classify, {"positive": "So good.", "negative": "So good."})
    assert cues["positive"] == "So good."
    assert cues["negative"].endswith("was very bad.")


def test_mucolas_classifier_reads_the_language_models_own_embeddings(trained, tiny_models):
    folder = read_style_folder(trained[0])
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder.mucola)
    table = transformers.AutoModel.from_pretrained(folder.mucola_lm).get_input_embeddings()
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_models["causal"])
    assert torch.equal(model.get_input_embeddings().weight, table.weight)
    for label, (soup, bed) in enumerate([("awful", "dirty"), ("great", "clean")]):
        vectors = table(tokenizer(f"the soup was {soup} and the bed was {bed}.", return_tensors="pt").input_ids)
        assert model(inputs_embeds=vectors).logits.argmax() == label


def test_a_small_budget_is_spent_evenly_on_unequal_labels(tmp_path, tiny_models):
    recipe = Recipe(tiny_models["masked"], budget=500)
    report = train_style(reviews(negative=100, positive=900), tmp_path / "style", recipe).classifier
    assert abs(report.rows["negative"] - report.rows["positive"]) <= 1
    assert 450 < report.tokens <= 500


def test_no_text_is_both_trained_on_and_held_out():
    pairs = [(f"text {number % 50} {label}", label) for number in range(200) for label in ("a", "B")]
    examples = collect([*pairs, ("", "a"), ("no label", " "), ("other case", "b")])
    training, held = hold_out(examples, seed=0)
    assert examples.names == ["B", "a"]
    assert len(training) + len(held) == 101
    assert not set(training.texts) & set(held.texts)
    assert Counter(held.labels) == {0: 5, 1: 5}


def test_the_temperature_undoes_overconfidence():
    generator = torch.Generator().manual_seed(0)
    true = 2 * torch.randn(5000, 3, generator=generator)
    labels = true.softmax(-1).multinomial(1, generator=generator)[:, 0]
    assert fit_temperature(3 * true, labels) == pytest.approx(3, rel=0.1)


def test_a_flawless_held_out_part_does_not_saturate_the_margins():
    labels = torch.tensor([0, 1] * 8)
    logits = 5.0 * torch.nn.functional.one_hot(labels)
    assert (logits / fit_temperature(logits, labels)).softmax(-1).max() == pytest.approx(0.9, abs=0.01)


def test_folding_a_temperature_divides_the_logits(tiny_style):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(tiny_style)
    ids = torch.tensor([[2, 90, 91, 3]])
    before = model(ids).logits
    fold_temperature(model, 2.5)
    torch.testing.assert_close(model(ids).logits, before / 2.5)


def test_the_command_reports_each_label_and_replaces_a_style_only_when_told(tmp_path, tiny_models, capsys):
    data = write(tmp_path / "d.csv", reviews(negative=40, neutral=40, positive=40), ("Review", "Mood"))
    line = ["train", data, "--output", str(tmp_path / "style"), "--base", tiny_models["masked"], "--budget", "300"]
    line += ["--column", "review", "--label-column", "mood"]
    assert run(line) == 0
    out = capsys.readouterr().out
    assert all(f"| {label}" in out for label in tiny.WORDS)
    assert run(line) == 2
    assert "--overwrite" in capsys.readouterr().err
    assert run([*line, "--overwrite", "--language", "de"]) == 0
    assert read_style_folder(tmp_path / "style").language == "de"


@pytest.mark.parametrize(
    ("pairs", "flags", "cause"),
    [
        (reviews(positive=40), [], "Every row has the label 'positive'"),
        (reviews(positive=40, negative=3), [], "'negative' has 3"),
        ([], [], "No row has both"),
        (reviews(positive=40, negative=40), ["--label-column", "mood"], "no column 'mood'"),
        (reviews(positive=40, negative=40), ["--budget", "0"], "--budget"),
        (reviews(positive=40, negative=40), ["--base", "./absent/base/model"], "./absent/base/model"),
    ],
)
def test_bad_input_names_its_cause_and_leaves_nothing_behind(tmp_path, capsys, pairs, flags, cause):
    assert run(["train", write(tmp_path / "d.csv", pairs), "--output", str(tmp_path / "style"), *flags]) == 2
    assert cause in capsys.readouterr().err
    assert [file.name for file in tmp_path.iterdir()] == ["d.csv"]


def test_an_interrupted_overwrite_keeps_the_old_style(tmp_path):
    (tmp_path / "style").mkdir()
    (tmp_path / "style/retone.json").write_text("old")

    def interrupted():
        with whole_or_nothing(tmp_path / "style", overwrite=True) as folder:
            (folder / "retone.json").write_text("new")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert [file.read_text() for file in tmp_path.rglob("*.json")] == ["old"]


def test_a_folder_of_other_files_is_never_replaced(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(FileError, match="not a style folder"), whole_or_nothing(tmp_path, overwrite=True):
        pytest.fail("the work must not start")
    assert (tmp_path / "thesis.tex").read_text() == "mine"


def test_a_plain_model_is_not_a_style_folder(tiny_style):
    assert read_style_folder(Path(tiny_style)) is None
    assert read_style_folder("some-org/some-model") is None


@pytest.mark.parametrize(
    ("manifest", "cause"),
    [
        (json.dumps({"format_version": FORMAT_VERSION + 1}), "Upgrade retone"),
        (json.dumps({"format_version": 1, "cues": ["a"]}), "cues: Input should be an object"),
        (json.dumps({"format_version": 1, "cues": {"a": 1}}), "cues.a: Input should be a valid string"),
        ("{}", "format_version: Field required"),
        ("{", "Cannot read"),
    ],
)
def test_a_manifest_that_cannot_be_used_says_why(tmp_path, manifest, cause):
    (tmp_path / "retone.json").write_text(manifest)
    with pytest.raises(ModelError, match=cause):
        read_style_folder(tmp_path)


def test_pairs_train_a_classifier_and_some_are_stored_for_the_drafter(tmp_path, tiny_style):
    rows = [(old, new) for (old, _), (new, _) in zip(reviews(negative=60), reviews(positive=60), strict=True)]
    table, folder = write(tmp_path / "pairs.csv", rows, ("text", "rewrite")), tmp_path / "style"
    flags = ["--budget", "2000", "--preset", "words"]
    assert run(["train", table, "--output", str(folder), "--base", tiny_style, "--to", "sunny", *flags]) == 0
    assert set(transformers.AutoConfig.from_pretrained(folder).label2id) == {"original", "sunny"}
    stored = read_style_folder(folder).examples["sunny"]
    assert len(stored) == 8
    assert set(stored) <= set(rows)

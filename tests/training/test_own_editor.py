"""`retone train` on pairs, with a tiny model whose editor knows nothing."""

import csv
import shutil
from pathlib import Path

import pytest
import tiny
import torch
import transformers
from safetensors.torch import load_file

from retone import RetoneError, Retoner
from retone.models import editors
from retone.models.style_folder import read_style_folder
from retone.training.lora import Pupil

PAIRS = [
    (f"The {thing} was {word}.", f"The {thing} was very {word}.")
    for thing in tiny.THINGS
    for word in tiny.WORDS["neutral"]
]


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    """The base model's folder, and a folder of editors with one for it."""
    tokenizer, folder = tiny.trained_tokenizer("bpe", 128, markers=False), tmp_path_factory.mktemp("shipped")
    tokenizer.add_tokens([" no", " yes", " neutral", " foreign", "good", "style", "language", "meaning", "opposite"])
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 3, "num_attention_heads": 4}
    config = transformers.LlamaConfig(vocab_size=576, initializer_range=0.15, bos_token_id=1, eos_token_id=2, **sizes)
    base = tiny.save(folder / "base", transformers.LlamaForCausalLM(config), tokenizer)
    editor = folder / "editors" / "tiny"
    Pupil(base, None).save(editor)
    (editor / editors.BASE_CHECKSUM).write_text(editors.base_checksum(Path(base)))
    shutil.copy(next(editors._FOLDER.glob("*/calibration.json")), editor)
    return base, editor


@pytest.fixture
def train(command, shipped, tiny_style, monkeypatch):
    base, editor = shipped
    monkeypatch.setattr(editors, "_FOLDER", editor.parent)
    monkeypatch.setattr("retone.training.editor._LEARNING_RATE", 2e-2)
    monkeypatch.setenv("RETONE_CACHE", str(Path("cache").resolve()))
    Path("tiny.toml").write_text(
        f'extends = "fast"\nprecision = "fp32"\ndrafters = ["{base}"]\nmodels.guide = "{base}"\n'
    )

    def train(pairs=PAIRS, flags=""):
        with open("pairs.csv", "w", newline="") as file:
            csv.writer(file).writerows([("text", "rewrite"), *pairs])
        return command(f"train pairs.csv --to keen --preset tiny.toml --base {tiny_style} {flags}")

    return train


def weights(editor):
    return load_file(Path(editor, editors.ADAPTER_WEIGHTS))


def test_only_the_top_layers_move_and_held_out_pairs_are_shown(train, shipped):
    outcome = train()
    assert outcome.code == 0
    assert outcome.err.startswith("Fitting the editor will take about")
    before, after = weights(shipped[1]), weights("keen/editor")
    assert {name.split(".")[4] for name in before if not torch.equal(before[name], after[name])} == {"2"}
    held = [line.removeprefix("text").strip() for line in outcome.out.splitlines() if line.startswith("text ")]
    folder = read_style_folder("keen")
    assert (len(held), folder.fitted_label, folder.training["rows"]["keen"] + folder.training["held_out"]["keen"]) == (
        5,
        "keen",
        len(PAIRS) - 5,
    )
    assert not list(Path("cache/fitting").iterdir())


def test_a_stopped_run_goes_on_to_the_same_editor(train, monkeypatch):
    train(flags="--output whole")
    loss, calls = Pupil.loss, []

    def stopping(pupil, batch):
        calls.append(batch)
        if len(calls) == 13:
            raise KeyboardInterrupt
        return loss(pupil, batch)

    monkeypatch.setattr(Pupil, "loss", stopping)
    assert (train().code, Path("keen").exists()) == (130, False)
    assert train().err.startswith("Resuming at step 11 of")
    whole, resumed = weights("whole/editor"), weights("keen/editor")
    assert all(torch.equal(whole[name], resumed[name]) for name in whole)


@pytest.mark.parametrize(("count", "code"), [(5, 2), (29, 0)])
def test_too_few_pairs_get_one_line_that_says_what_to_do(train, count, code):
    outcome = train(PAIRS[:count] * 2, "--budget 500")
    (line,) = [line for line in outcome.err.splitlines() if "--examples" in line]
    assert (outcome.code, f"there are {count}" in line, Path("keen/editor").exists()) == (code, True, False)


def test_the_fitted_editor_writes_and_judges_its_own_label_and_the_classifier_any_other(train):
    train([(text, rewrite.replace("waiter", "host")) for text, rewrite in PAIRS])
    retoner = Retoner("keen", preset="tiny.toml")
    own, other = (retoner.setup_for(to).labellings[0].guide for to in ("Keen", "original"))
    no, yes = own.editor.verdicts([["The soup was blue."], ["The soup was very blue."]], "keen")[:, 1]
    assert (no < 0.5 < yes, other.name) == (True, "keen")
    assert "waiters" not in retoner.transfer("The waiters were very blue.", "keen", on_fail="best").output
    assert not Retoner("keen", preset="words").setup_for("keen").editor_guides


def test_under_a_preset_with_another_model_the_editor_runs_on_the_one_it_was_fitted_on(train, shipped):
    train(flags="--budget 500")
    retoner = Retoner("keen", precision="fp32")
    setup = retoner.setup_for("keen")
    assert (setup.settings.models.guide, setup.settings.drafters) == (shipped[0], (shipped[0],))
    usual = Retoner("keen", preset="tiny.toml").check("The soup was blue.", "keen")
    assert retoner.check("The soup was blue.", "keen") == usual


def test_an_editor_that_cannot_serve_is_named(train):
    train(flags="--budget 500")
    Path("keen/editor", editors.ADAPTER_WEIGHTS).write_text("cut")
    with pytest.raises(RetoneError, match=r"editor in keen/editor is damaged"):
        Retoner("keen", preset="tiny.toml").transfer("The soup was blue.", "keen")
    Path("keen/editor", editors.BASE_CHECKSUM).write_text("another model's")
    with pytest.raises(RetoneError, match="--preset words"):
        Retoner("keen", preset="tiny.toml")
    assert "keen" in Retoner("keen", preset="words").labels

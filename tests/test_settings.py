import re
import tomllib
from pathlib import Path

import pytest

from retone import Options, RetoneError
from retone.settings import load_settings, preset_names
from retone.settings.gone import dotted, is_gone


def test_paper_has_the_papers_settings():
    settings = load_settings("paper")
    experts, sampler = settings.experts, settings.sampler
    assert (experts.masked_lm.weight, experts.classifier.weight, experts.hamming.weight) == (1, 200, 60)
    assert (sampler.step_size, sampler.min_step_size, sampler.steps, sampler.cap) == (0.07, 0.03, 150, 4)


@pytest.mark.parametrize("name", preset_names())
def test_only_the_paper_and_its_baselines_may_swear(name):
    assert load_settings(name).words.allow_profanity == (name in ("paper", "mix-and-match", "mucola"))


def test_a_config_overrides_single_keys_and_a_file_can_extend_a_preset(tmp_path):
    (tmp_path / "mine.toml").write_text('extends = "paper"\n[sampler]\nsteps = 7\n')
    settings = load_settings(tmp_path / "mine.toml", {"experts": {"hamming": {"weight": 1}}})
    assert (settings.sampler.steps, settings.sampler.cap, settings.experts.hamming.weight) == (7, 4, 1)


def test_a_language_switches_every_model_in_use():
    english, german = load_settings(), load_settings(language="de")
    same = [name for name, model in german.models if model == getattr(english.models, name)]
    assert (same, german.drafters) == (["guide"], ("words",))  # the editor reads English only


@pytest.mark.parametrize("name", preset_names())
def test_a_language_changes_no_experts_weight(name):
    english, german = (load_settings(name, language=code).experts.model_dump() for code in ("en", "de"))
    assert [key for key in english if english[key].get("weight") != german[key].get("weight")] == []


def test_a_users_preset_beats_the_languages_models_and_its_parents_cases(tmp_path):
    mine = tmp_path / "mine.toml"
    mine.write_text(
        'extends = "default"\ndrafters = ["words"]\nmodels.masked = "mine"\nexperts.classifier.weight = 20\n'
    )
    assert load_settings(mine, language="de").models.masked == "mine"
    assert load_settings(mine, default_style=True).experts.classifier.weight == 20
    assert load_settings(mine, task="generate").experts.classifier.weight == 20


@pytest.mark.parametrize(
    "config", [{"search": {"draws": 2}}, {"default_style": {"sampler": {"steps": 2}}}, {"models": {"masked": "mine"}}]
)
def test_a_config_that_tunes_the_word_search_must_say_whether_that_runs(config):
    with pytest.raises(RetoneError, match=r"--preset words.*CHANGELOG.md"):
        load_settings(config=config, default_style=True)
    assert load_settings("words", config).drafters == ("words",)
    assert load_settings(config=config, drafters=["mine"]).drafters == ("mine",)


def test_restating_a_presets_value_for_generation_changes_nothing():
    same = {"generate": {"sampler": {"steps": 4}}}
    assert load_settings(config=same, task="generate") == load_settings(task="generate")


@pytest.mark.parametrize(
    "text",
    ["checks.overall.limit = 15", "[default_style.tone.drafts]\nwidth = 2", "paths.steps = 6", "experts.fit.stage = 1"],
)
def test_a_key_that_is_gone_names_the_changelog(text):
    with pytest.raises(RetoneError, match=r"Unknown setting.*CHANGELOG.md"):
        load_settings(config=tomllib.loads(text))


def test_each_key_that_the_changelog_lists_as_gone_is_refused():
    changelog = (Path(__file__).parents[1] / "CHANGELOG.md").read_text("utf-8")
    cells = re.findall(r"(?m)^\| (`.*?) \|", changelog.partition("These keys are gone")[2].partition("\n#")[0])
    keys = [key.replace("*", "fit") for cell in cells for key in re.findall(r"`([^`]+)`", cell.partition(", but")[0])]
    assert len(keys) > 40
    assert [key for key in keys if not is_gone(key)] == []


def test_no_key_that_exists_is_taken_for_gone():
    config = {"experts": {"custom": {"stage": {"path": "a:b", "stage": 2, "enough": 1}}}}
    assert [key for key in dotted(load_settings(config=config).model_dump()) if is_gone(key)] == []


@pytest.mark.parametrize("name", preset_names())
def test_settings_load_again_from_their_own_dump(name):
    settings = load_settings(name)
    assert load_settings(name, settings.model_dump(mode="json")) == settings


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[sampler]\nstep = 3", "Unknown setting 'sampler.step'"),
        ("[sampler]\nsteps = 0", "sampler.steps"),
        ("[experts.fluency]\nweight = nan", "experts.fluency.weight"),
        ("[experts.masked_lm]\nweight = 1", 'needs units = "pieces"'),
        ('[experts.classifier]\nenergy = "logit"\nmargin = 2', 'unless energy = "margin"'),
        ("steps =", "not valid TOML"),
    ],
)
def test_a_bad_config_names_its_fault(tmp_path, text, cause):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(RetoneError, match=cause):
        load_settings(config=tmp_path / "bad.toml")


@pytest.mark.parametrize("values", [{"samples": 0}, {"strength": 2}, {"keep_regex": "("}, {"kepe": "x"}])
def test_a_bad_option_is_named(values):
    with pytest.raises(RetoneError, match=next(iter(values))):
        Options.of(**values)


def test_an_unknown_preset_lists_the_presets():
    with pytest.raises(RetoneError, match="default, fast"):
        load_settings("quick")


def test_a_gpu_has_larger_batches_unless_the_user_sets_their_size():
    assert load_settings("fast", gpu=True).batch_size > load_settings("fast").batch_size
    assert load_settings("fast", {"batch_size": 8}, gpu=True).batch_size == 8

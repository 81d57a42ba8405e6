"""What users have stored must open in every later release. Add a folder to `stored/` for a new format; edit none."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest

from retone.models.style_folder import read_style_folder
from retone.settings import load_settings
from retone.settings.gone import dotted, is_gone

each_format = pytest.mark.parametrize(
    "stored", sorted((Path(__file__).parent / "stored").iterdir()), ids=lambda p: p.name
)


def upgrade_config(stored, *, drafters=True):
    """The changelog's steps: delete each key that is gone, and say that the word search drafts."""
    given = dotted(tomllib.loads((stored / "config.toml").read_text("utf-8")))
    kept = {key: value for key, value in given.items() if not is_gone(key)}
    kept |= {"drafters": ["words"]} if drafters else {}
    Path("config.toml").write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in kept.items()))


@each_format
def test_an_unfinished_run_is_finished_by_a_later_release(stored, transfer, monkeypatch):
    monkeypatch.setattr("retone.files.journal.version", lambda package: "99.0")
    upgrade_config(stored)
    Path("out.jsonl.partial").mkdir()
    shutil.copy(stored / "journal.jsonl", "out.jsonl.partial")
    call = "cold1 cold2 cold3 cold4 cold5 --to positive --seed 3 --keep soup --config config.toml --output"
    resumed = transfer(f"{call} out.jsonl")
    assert "Resuming after 4 of 5 rows" in resumed.err
    assert "began this run" in resumed.err
    assert [json.loads(line)["output"] for line in Path("out.jsonl").read_text().splitlines()] == [
        f"positive{number}" for number in range(1, 6)
    ]


@pytest.mark.parametrize(("flag", "resumes"), [("--on-fail best", True), ("--on-fail empty", False)])
def test_a_run_from_before_the_safe_default_goes_on_with_its_old_one_named(transfer, flag, resumes):
    stored = Path(__file__).parent / "stored/2"
    upgrade_config(stored)
    Path("out.txt.partial").mkdir()
    shutil.copy(stored / "journal.jsonl", "out.txt.partial")
    call = "cold1 cold2 cold3 cold4 cold5 --to positive --seed 3 --keep soup --config config.toml --output out.txt"
    assert ("Resuming after 4" in transfer(f"{call} {flag}").err) == resumes


def test_a_run_goes_on_once_the_check_that_is_gone_is_deleted_from_its_config(transfer):
    stored = Path(__file__).parent / "stored/1"
    upgrade_config(stored)
    Path("out.txt.partial").mkdir()
    with_the_check = '"config": {"tone": {"checks": {"backwards": {"weight": 1}}}, '
    journal = (stored / "journal.jsonl").read_text().replace('"config": {', with_the_check)
    Path("out.txt.partial/journal.jsonl").write_text(journal)
    call = "cold1 cold2 cold3 cold4 cold5 --to positive --seed 3 --keep soup --config config.toml --output out.txt"
    assert ("backwards" in journal, "Resuming after 4" in transfer(call).err) == (True, True)


@pytest.mark.parametrize(("old", "new"), [('"row": 2', '"row": 1'), ("positive3", "pasitive3"), ("status", "statue")])
def test_a_damaged_batch_of_a_journal_without_sums_is_done_again(transfer, old, new):
    stored = Path(__file__).parent / "stored/1"
    upgrade_config(stored)
    Path("out.txt.partial").mkdir()
    Path("out.txt.partial/journal.jsonl").write_text((stored / "journal.jsonl").read_text().replace(old, new))
    call = "cold1 cold2 cold3 cold4 cold5 --to positive --seed 3 --keep soup --config config.toml --output out.txt"
    assert "Resuming" not in transfer(call).err
    assert Path("out.txt").read_text().split() == [f"positive{number}" for number in range(1, 6)]


@each_format
def test_a_config_with_every_key_loads_whole_after_the_upgrade_steps(stored, command):
    upgrade_config(stored)
    given = tomllib.loads((stored / "config.toml").read_text("utf-8"))
    loaded = dotted(load_settings(config="config.toml").model_dump(mode="json"))
    assert [key for key, value in dotted(given).items() if not is_gone(key) and loaded[key] != value] == []


def test_an_old_run_goes_on_under_the_preset_words_but_not_with_another_setting_changed(transfer):
    stored = Path(__file__).parent / "stored/2"
    Path("out.txt.partial").mkdir()
    shutil.copy(stored / "journal.jsonl", "out.txt.partial")
    call = "cold1 cold2 cold3 cold4 cold5 --to positive --seed 3 --keep soup --config config.toml --output out.txt"
    upgrade_config(stored, drafters=False)
    upgraded = Path("config.toml").read_text()
    Path("config.toml").write_text(upgraded.replace("draws = 4", "draws = 5"))
    assert "config.search.draws" in transfer(f"{call} --preset words").err
    Path("config.toml").write_text(upgraded)
    assert "Resuming after 4" in transfer(f"{call} --preset words").err


@each_format
def test_a_style_folder_opens_whole(stored):
    folder = read_style_folder(stored)
    assert folder.cues == {"blunt": "Do it now.", "polite": "Could you, please?"}
    assert (folder.language, folder.mucola, folder.training["seed"]) == ("en", stored / "mucola", 0)

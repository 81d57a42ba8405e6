"""`stored/` holds a style, a config and a run stopped half way, all as release 7f8ddf7 wrote them. Edit none."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from retone import Retoner
from retone.cli import run

CALL = (
    "transfer --input reviews.csv --style style --to gentle --config config.toml --seed 3 --keep waiter "
    "--trace trace.jsonl --output out.csv"
)


@pytest.fixture(autouse=True)
def _in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "stored", tmp_path / "stored"))
    lines = Path("config.toml").read_text().splitlines(keepends=True)
    kept = [line for line in lines if not line.startswith(("kinship", "facts", "opposites"))]
    Path("config.toml").write_text("".join(['drafters = ["words"]\n', *kept]))  # the changelog's upgrade steps


def test_the_run_resumes_and_keeps_its_rows_and_its_trace(capsys):
    finished = json.loads(Path("out.csv.partial/journal.jsonl").read_text().splitlines()[1])["rows"]
    trace = Path("trace.jsonl").read_text()
    assert run(CALL.split()) == 0
    assert "Resuming after 2 of 4 rows" in capsys.readouterr().err
    rows = list(csv.DictReader(Path("out.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["output"], float(row["probability_after"])) for row in rows[:2]] == [
        (result["output"], result["probability_after"]) for (result,) in finished
    ]
    assert [(row["id"], row["status"]) for row in rows[2:]] == [("3", "changed"), ("4", "changed")]
    assert Path("trace.jsonl").read_text().removeprefix(trace).startswith('{"row": 2')


def test_the_style_and_the_config_open_whole():
    retoner = Retoner("style", config="config.toml")
    assert sorted(retoner.labels) == ["gentle", "harsh"]
    assert (retoner.settings.search.draws, retoner.settings.experts.fluency.weight) == (8, 0.5)
    assert retoner.transfer("The soup was cold.", "gentle").status == "changed"

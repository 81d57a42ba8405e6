"""`benchmarks/outputs.py`, which saves, restores and tallies outputs that are kept as edits."""

import json
import runpy
import sys
from pathlib import Path

import pytest

from retone.evaluation.bench.saved import SavedRun

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.fixture
def outputs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("rows.tsv").write_text("text\nFine.\nSend it now.\n")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["outputs.py", *map(str, arguments)])
        runpy.run_path(str(BENCHMARKS / "outputs.py"), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_a_kept_run_is_restored(outputs):
    run = SavedRun.start(Path("run.jsonl"), {"name": "n", "style": "s", "data": "d"})
    run.add(
        {"row": 1, "text": "Send it now.", "target": "polite", "outputs": ["Send it soon."], "statuses": ["changed"]}
    )
    Path("kept.jsonl").write_text(outputs("keep", run.path))
    assert json.loads(outputs("restore", "kept.jsonl", "rows.tsv"))["output"] == "Send it soon."


def test_readings_name_their_own_tables(outputs):
    line = {"style": "polite", "table": "rows.tsv", "row": 1, "edits": [[8, 11, "soon"]]}
    Path("read.jsonl").write_text(f"{json.dumps(line)}\n" * 2)
    assert outputs("restore", "read.jsonl", ".").count('"Send it soon."') == 2
    assert outputs("sources", "read.jsonl", ".", "polite") == "text\ttarget\nSend it now.\tpolite\n"


def test_every_file_of_readings_is_tallied(outputs):
    files = list(BENCHMARKS.glob("readings/*.jsonl"))
    assert outputs("tally", *files).count("| rows |") == len(files) > 0

import json
from pathlib import Path

import pytest

from retone.evaluation.metrics import METRICS

SOURCES = """text\ttarget\treference\treference0\treference1
the soup was very bad .\tpositive\tthe soup was very good .\tthe soup was very good .\t
the bed was very clean .\tnegative\tthe bed was very dirty .\tthis bed was dirty .\tthe bed was very dirty .
"""
OUTPUTS = "the soup was very good .\nthe bed was very clean .\n"


@pytest.fixture(autouse=True)
def files(tmp_path):
    (tmp_path / "sources.tsv").write_text(SOURCES)
    (tmp_path / "outputs.txt").write_text(OUTPUTS)


def results(*rows):
    Path("results.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def test_every_measure_has_an_interval_and_the_models_are_signed(command, judge_flags, tiny_style):
    found = json.loads(
        command(f"evaluate outputs.txt --source sources.tsv --style {tiny_style} {judge_flags} --json").out
    )
    assert set(found["metrics"]) == set(METRICS) - {"different"}
    assert all(figure["low"] <= figure["value"] <= figure["high"] for figure in found["metrics"].values())
    assert found["metrics"]["hit"]["value"] == found["metrics"]["internal"]["value"] == 0.5
    assert found["copy"]["bleu_paper"]["value"] < found["metrics"]["bleu_paper"]["value"]
    assert all("@" in found["signature"][role] for role in ("judge", "grammar", "style", "bertscore", "lm"))


def test_bleu_is_never_shown_without_the_copy(command):
    header, _, bleu, *_ = command("evaluate outputs.txt --source sources.tsv --metrics bleu").out.splitlines()
    assert "copy the input" in header
    assert bleu.count("(") == 2


def test_retones_own_samples_are_matched_to_their_source_by_row(command):
    row = {"row": 1, "text": "the bed was very clean .", "output": "the bed was very dirty ."}
    results({**row, "sample": 0}, {**row, "sample": 1})
    found = json.loads(command("evaluate results.jsonl --source sources.tsv --metrics bleu,different --json").out)
    assert found["metrics"]["bleu"]["value"] == pytest.approx(100)
    assert found["metrics"]["different"]["value"] == 1
    results({**row, "row": 0, "sample": 0})
    assert "the text of row 0 differs" in command("evaluate results.jsonl --source sources.tsv").err


def test_the_page_stands_alone_and_text_stays_text(command, judge_flags):
    results({"text": "=1 <script>alert(1)</script> bad", "output": "=1 <script>alert(1)</script> <b>good"})
    assert command(f"evaluate results.jsonl --to positive {judge_flags} --report r.html").code == 0
    page = Path("r.html").read_text()
    assert "<del>bad</del><ins>&lt;b&gt;good</ins>" in page
    assert not any(mark in page for mark in ("<script", "<link", "<img", 'href="http'))
    assert "<td>word edits</td><td>4.00 " in page


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("outputs.txt", "--source"),
        ("sources.tsv", "no column 'output'"),
        ("short.txt --source sources.tsv", "has 1 rows, but there are 2 sources"),
        ("outputs.txt --source sources.tsv --metrics j", "needs --judge and --grammar"),
        ("outputs.txt --source sources.tsv --metrics rouge", "no measure 'rouge'"),
        ("outputs.txt --source sources.tsv --report sources.tsv --overwrite", "already an input"),
        ("outputs.txt --source sources.tsv --report short.txt", "--overwrite"),
        ("outputs.txt --source sources.tsv --report absent/r.html", "Cannot write"),
        ("outputs.txt --source outputs.txt --judge JUDGE --metrics hit", "--to"),
    ],
)
def test_bad_input_is_one_line_and_loses_nothing(command, tiny_style, line, cause):
    Path("short.txt").write_text("one\n")
    outcome = command(f"evaluate {line.replace('JUDGE', tiny_style)}")
    assert (outcome.code, outcome.out) == (2, "")
    assert cause in outcome.err
    assert (Path("sources.tsv").read_text(), Path("short.txt").read_text()) == (SOURCES, "one\n")

import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from retone.api import Retoner
from retone.evaluation.bench.samplers import SamplerReport, chain_record
from retone.results import TraceStep


@pytest.fixture
def bench(command, tiny_style, tiny_config, tiny_yardstick):
    Path("data/yelp").mkdir(parents=True)
    rows = ["bad .", "the soup was bad .", "it was bad . it was .", "the room was dirty .", "the bed was cold ."]
    Path("data/yelp/dev.tsv").write_text("text\ttarget\n" + "".join(f"{text}\tpositive\n" for text in rows))
    common = f"--data data --style {tiny_style} --config {tiny_config} --calls 25"
    return lambda line: command(f"bench samplers {common} {line}")


def test_kernels_share_sentences_and_a_budget_and_a_second_run_is_read_from_disk(bench, monkeypatch):
    report = json.loads(bench("--limit 2 --json").out)
    assert len(report["kernels"]) == len(list(Path("cache/runs").iterdir())) == 10
    assert all(0 < figures["calls"]["high"] <= 25 for figures in report["kernels"].values())
    assert min(figures["best_energy"]["value"] for figures in report["kernels"].values()) < 0
    for file in Path("cache/runs").iterdir():
        assert [json.loads(line)["row"] for line in file.read_text().splitlines()[1:]] == [1, 3]
    monkeypatch.delattr(Retoner, "run")
    assert "random walk" in bench("--limit 2 --plot energy.svg").out
    assert "model calls" in Path("energy.svg").read_text()


def test_differences_are_paired_by_sentence():
    def row(*states):
        trace = [TraceStep(0, 0, 0, "", 7 + change, {}, 1, True, calls) for calls, change in ((0, 0), *states)]
        return chain_record(4, SimpleNamespace(error=None, status="changed", trace=trace))

    first = [row((1, -100), (2, -50)), row((1, -1), (3, -2), (5, -9))]
    report = SamplerReport({"first": first, "late": [row((3, -99)), row((4, -1))]}, {})
    assert report.curves("first").tolist() == [[0, *[-100] * 4], [0, -1, -1, -2, -2]]
    assert report.figures("late")["less_first"] == (1, 1, 1)


def test_one_energy_only(bench):
    assert "one --preset" in bench("--preset paper --preset mix-and-match").err

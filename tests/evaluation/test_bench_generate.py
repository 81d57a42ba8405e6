import json
from pathlib import Path

import pytest

from retone.cli.commands import bench


def test_a_preset_stands_beside_plain_draws_and_published_outputs(
    command, tiny_style, tiny_config, tiny_grammar, tiny_models, tiny_yardstick, monkeypatch
):
    monkeypatch.setattr(bench, "SAMPLES_A_PROMPT", 2)
    Path("data/prompts/outputs").mkdir(parents=True)
    Path("data/prompts/prompts.txt").write_text("the soup\n")
    rows = [
        "the soup\tpositive\tthe soup was very good",
        "the soup\tpositive\tthe soup was very bad",
        "a\tpositive\ta b",
    ]
    Path("data/prompts/outputs/theirs.tsv").write_text("\n".join(["prompt\ttarget\ttext", *rows]))
    judges = f"--judge {tiny_style} --grammar {tiny_grammar} --lm {tiny_models['causal']}"
    line = f"bench generate --data data --style {tiny_style} --config {tiny_config} {judges}"
    systems = json.loads(command(f"{line} --json").out)["systems"]
    assert [name.split()[0] for name in systems] == ["default", "unsteered", "best", "theirs"]
    theirs = {name: found["value"] for name, found in systems["theirs (published)"]["metrics"].items()}
    assert (theirs["hit"], theirs["distinct_1"], theirs["distinct_2"]) == pytest.approx((1 / 2, 4 / 6, 3 / 4))
    assert all(part in command(line).out for part in ("| unsteered", "distinct-3", "Cost of one output"))

"""The docs on augmenting a training set, run as it is written, with tiny models."""

import functools
import random
import re
import shutil
from pathlib import Path

import tiny

import retone

PAGE = (Path(__file__).parents[2] / "docs" / "files.md").read_text(encoding="utf-8")
PAGE = PAGE.partition("## Augmenting a training set")[2].partition("\n## ")[0]


def blocks(language):
    return re.findall(f"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_page_works(command, tiny_three_labels, tiny_config, monkeypatch):
    shutil.copytree(tiny_three_labels, "my-style")
    rows = [f"{text},{label}\n" for label in tiny.WORDS for text in tiny.sentences(label, 3, random.Random(2))]
    Path("reviews.csv").write_text("text,label\n" + "".join(rows))

    lines = "".join(blocks("sh")).splitlines()
    pilot, whole = (command(f"{line.removeprefix('retone')} --config {tiny_config}") for line in lines)
    assert (pilot.code, whole.code) == (0, 0)
    assert re.findall(r"(\w+): \d+% success", pilot.err) == ["negative", "neutral", "positive"]
    assert "The whole file, 9 rows, would take" in pilot.err

    monkeypatch.setitem(vars(retone), "Retoner", functools.partial(retone.Retoner, config=tiny_config))
    names = {}
    exec("\n".join(blocks("python")), names)
    more, reviews = names["more"], names["reviews"]
    assert set(more["status"]) == {"changed"}
    assert all(more["target"] != more["label"])
    assert len(reviews) < len(more) <= 2 * len(reviews)
    assert len(names["augmented"]) == len(reviews) + len(more)
    assert list(names["dataset"]["positive"]) == list(reviews["positive"]) != list(reviews["text"])

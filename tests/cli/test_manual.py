"""The manual's commands and snippets, run as they are written, with tiny models in place of the real ones.

`bench`, `serve`, `--ray`, URLs and the tones have tests of their own, as has the page on augmenting.
"""

import random
import re
import shutil
from pathlib import Path

import openpyxl
import pytest
import tiny

ROOT = Path(__file__).parents[2]
PAGES = [
    "README",
    *(f"docs/{name}" for name in ("rewrite", "drafters", "generate", "styles", "files", "paper", "scoring")),
]


def blocks(page, language):
    """A page's code blocks, except the commands that need a server or a real editor."""
    text = (ROOT / f"{page}.md").read_text("utf-8").split("## Augmenting")[0]
    needs_more = r"examples/|http:|--describe|--examples|--glossary|--to house|notes\.md"
    text = re.sub(rf"retone (transfer|train) [^\n]*({needs_more})[^\n]*", "", text)
    return "".join(re.findall(f"```{language}\n(.*?)```", text, re.DOTALL))


def write_table(name, header, rows, delimiter=","):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("".join(delimiter.join(row) + "\n" for row in [header, *rows]))


@pytest.fixture
def desk(command, tiny_style, tiny_models, monkeypatch):
    """The files that the pages speak of. Returns a function that puts tiny models in a line."""
    monkeypatch.setenv("RETONE_CACHE", "cache")
    monkeypatch.setattr("retone.styles.plan.Plan.critic", None)  # --keep-meaning would download the editor
    rng, tones = random.Random(0), {"negative": "blunt", "positive": "polite"}
    labelled = [(text, label) for label in tones for text in tiny.sentences(label, 20, rng)]
    few = [(text, "positive") for text, _ in labelled[:2]]
    for name in ("labelled.csv", "reviews.csv"):
        write_table(name, ["text", "label", "attempt"], [(*row, "It was good.") for row in labelled])
    write_table("emails.csv", ["text", "label"], [(text, tones[label]) for text, label in labelled])
    write_table("data/yelp/train.tsv", ["text", "label"], labelled, "\t")
    write_table("drafts.csv", ["text", "note"], few)
    write_table("reviews.tsv", ["text", "target"], few, "\t")
    write_table("data/yelp/test.tsv", ["text", "reference", "reference0"], [[text] * 3 for text, _ in few], "\t")
    for name in ("reviews.txt", "theirs.txt", "review.md"):
        write_table(name, [few[0][0]], [[few[1][0]]])
    book = openpyxl.Workbook()
    for row in [("text", "body", "goal"), ("It was bad.", *few[0])]:
        book.active.append(row)
    book.save("reviews.xlsx")
    shutil.copytree(tiny_style, "my-style")
    Path("my-style/retone.json").write_text('{"format_version": 1}')
    llama, tokenizer = tiny.causal("llama")
    tokenizer.model_max_length = 2048
    stand_ins = {
        "my-org/my-llama": tiny.save("llama", llama, tokenizer),
        "JUDGE|my-judge|textattack/roberta-base-CoLA": tiny_style,
        "HuggingFaceTB/SmolLM2-135M-Instruct": tiny_models["causal"],
    }

    def with_tiny_models(line):
        for real, folder in stand_ins.items():
            line = re.sub(real, folder, line)
        return line

    return with_tiny_models


@pytest.mark.parametrize("page", PAGES)
def test_each_command_succeeds(page, desk, command, tiny_style, tiny_models, tiny_config):
    more = {
        "transfer": f"--config {tiny_config}",
        "probe": f"--config {tiny_config}",
        "generate": f"--config {tiny_config} --tokens 20",  # a tiny vocabulary spells words in many tokens
        "train": f"--base {tiny_models['masked']} --mucola-lm {tiny_models['causal']} --budget 300 --overwrite",
        "evaluate": f"--bertscore {tiny_models['encoder']} --lm {tiny_models['causal']}",
    }
    calls = re.findall(rf"(?:cat (\S+) \| )?retone ({'|'.join(more)}) ([^#\n]*)", blocks(page, "sh"))
    assert calls
    for piped, name, words in calls:
        style = f"--style {tiny_style}" if name in ("transfer", "generate") and "--style" not in words else ""
        outcome = command(f"{name} {desk(words)} {more[name]} {style}", Path(piped).read_bytes() if piped else b"")
        assert outcome.code in (0, 3), (words, outcome.err)
        written = re.findall(r"--(?:output|report) (\S+)", words)
        assert all(Path(file).exists() for file in written) if written else outcome.out


def test_the_snippet_on_reading_files(desk):
    names = {}
    exec(blocks("docs/files", "python"), names)
    assert names["texts"] == ["It was bad."]


def test_the_snippet_on_scoring(desk, tiny_models):
    names = {}
    exec(
        desk(blocks("docs/scoring", "python")).replace("Panel(", f"Panel(bertscore={tiny_models['encoder']!r}, "),
        names,
    )
    assert list(names["scores"].rows["hit"]) == [1]


@pytest.mark.parametrize("name", ["", "transfer", "check", "train", "data", "bench yelp"])
def test_help_shows_no_python_type(command, name):
    outcome = command(f"{name} --help")
    assert (outcome.code, "--help" in outcome.out, re.findall(r"<\w.*?>", outcome.out)) == (0, True, [])

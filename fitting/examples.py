"""Reading the editor's examples. README.md, in this folder, gives their format."""

import csv
import functools
import json
from pathlib import Path

from retone.results import Edit, apply_edits
from retone.text.tidy import joined

FOLDER = Path(__file__).parent / "examples"


def stages():
    """The files of each folder of examples, in the order in which the folders are fitted."""
    return [sorted(stage.glob("*.jsonl")) for stage in sorted(FOLDER.iterdir())]


def messages(path, data):
    """A file's examples, with those that point into a table of the folder `data` spelt out."""
    for message in map(json.loads, path.read_text("utf-8").removesuffix("\n").split("\n")):
        if "row" in message:
            whole = joined(_table(data / message["source"])[message["row"]]["text"])
            message["lines"] = [_spelt_out(line, whole) for line in message["lines"]]
        yield message


def _spelt_out(line, whole):
    text = whole[slice(*line["span"])]

    def edited(edits):
        return apply_edits(text, [Edit(start, end, text[start:end], new) for start, end, new in edits])

    rewrite = {"rewrite": edited(line["rewrite"])} if "rewrite" in line else {}
    return line | rewrite | {"text": text, "marked": [(edited(edits), mark) for edits, mark in line.get("marked", ())]}


@functools.cache
def _table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))

"""Save, restore and tally the outputs that `runs/` and `readings/` keep as edits.

    python benchmarks/outputs.py keep ~/.cache/retone/runs/paper-KEY.jsonl > benchmarks/runs/paper.jsonl
    python benchmarks/outputs.py restore benchmarks/runs/paper.jsonl data/yelp/test.tsv > paper.jsonl
    python benchmarks/outputs.py restore benchmarks/readings/tone.jsonl data > tone.jsonl
    python benchmarks/outputs.py sources benchmarks/readings/tone.jsonl data polite > polite.tsv
    python benchmarks/outputs.py tally benchmarks/readings/*.jsonl

A line holds the number of a `row` of the data, and `edits` to that row's text as [start, end, new]. Where the lines
name their `table`, pass the data folder; otherwise pass the table itself. In a run of generation, the only edit is an
insertion at the end of the prompt.
"""

import csv
import functools
import json
import sys
from collections import Counter
from pathlib import Path
from statistics import fmean

from retone.evaluation.bench.readings import acceptance, read_marks
from retone.evaluation.bench.saved import SavedRun
from retone.evaluation.words import word_edits
from retone.results import Edit, apply_edits


def keep(run):
    """Print a run that `retone bench` saved, without the data's own text."""
    for row, saved in sorted(SavedRun.read(Path(run)).rows.items()):
        for output, status in zip(saved["outputs"], saved["statuses"], strict=True):
            edits = [[edit.start, edit.end, edit.new] for edit in word_edits(saved["text"], output)]
            print(json.dumps({"row": row, "target": saved["target"], "edits": edits, "status": status}))


def restore(kept, data):
    """Print each line with its `text` and `output` in place of its edits, as `retone evaluate` reads them."""
    for line in read_lines(kept):
        text = source_text(line, data)
        edits = [Edit(start, end, text[start:end], new) for start, end, new in line.pop("edits")]
        print(json.dumps({**line, "text": text, "output": apply_edits(text, edits)}))


def sources(readings, data, style):
    """Print the sources that were read for one style, as a table for `rewrite_rows.py`."""
    texts = {(r["table"], r["row"]): source_text(r, data) for r in read_lines(readings) if r["style"] == style}
    writer = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
    writer.writerows([("text", "target"), *((text, style) for text in texts.values())])


def tally(*paths):
    """Print a table of acceptance for each file of readings."""
    for path in map(Path, paths):
        print(f"\n| {path.stem} | rows | accepted | of `changed`, accepted | word edits | R, S, G, M |")
        print("|---" * 6 + "|")
        for name, rows in read_marks(path).items():
            changed, marks = [row for row in rows if row.get("status") == "changed"], Counter(r["mark"] for r in rows)
            claimed = f"{share(changed)} of {len(changed)}" if changed else ""
            edits, faults = fmean(row["word_edits"] for row in rows), ", ".join(str(marks[mark]) for mark in "RSGM")
            print(f"| {name} | {len(rows)} | {share(rows)} | {claimed} | {edits:.2f} | {faults} |")


def share(rows):
    found = acceptance(rows)
    return f"{found.value:.2f} ± {found.high - found.value:.2f}"


def read_lines(path):
    return map(json.loads, Path(path).read_bytes().splitlines())


def source_text(line, data):
    return read_table(Path(data) if Path(data).is_file() else Path(data, line["table"]))[line["row"]].text


@functools.cache
def read_table(path):
    from retone.evaluation.datasets import read_sources  # imports torch, which `tally` does not need

    return read_sources(path)


if __name__ == "__main__":
    commands = {command.__name__: command for command in (keep, restore, sources, tally)}
    if len(sys.argv) < 3 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    commands[sys.argv[1]](*sys.argv[2:])

"""The outputs behind the automatic scores, kept in `runs/` as edits to the rows of the data.

python benchmarks/kept_runs.py keep ~/.cache/retone/runs/paper-KEY.jsonl > benchmarks/runs/paper.jsonl
python benchmarks/kept_runs.py restore benchmarks/runs/paper.jsonl data/yelp/test.tsv > paper.jsonl
retone evaluate paper.jsonl --source data/yelp/test.tsv

A run of generation has a row for each prompt and label, and one insertion at the prompt's end.
"""

import json
import sys
from pathlib import Path

from retone.evaluation.bench.saved import SavedRun
from retone.evaluation.datasets import read_sources
from retone.evaluation.words import word_edits
from retone.results import Edit, apply_edits


def keep(run):
    for row, saved in sorted(SavedRun.read(Path(run)).rows.items()):
        for output, status in zip(saved["outputs"], saved["statuses"], strict=True):
            edits = [[edit.start, edit.end, edit.new] for edit in word_edits(saved["text"], output)]
            yield {"row": row, "target": saved["target"], "edits": edits, "status": status}


def restore(kept, table):
    sources = read_sources(Path(table))
    for line in map(json.loads, Path(kept).read_text("utf-8").splitlines()):
        text = sources[line["row"]].text
        output = apply_edits(text, [Edit(start, end, text[start:end], new) for start, end, new in line["edits"]])
        yield {"row": line["row"], "text": text, "target": line["target"], "output": output, "status": line["status"]}


if __name__ == "__main__":
    for found in {"keep": keep, "restore": restore}[sys.argv[1]](*sys.argv[2:]):
        print(json.dumps(found))

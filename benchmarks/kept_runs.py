"""The outputs behind the automatic scores, kept in `runs/` as edits to the rows of the data.

python benchmarks/kept_runs.py keep ~/.cache/retone/runs/paper-KEY.jsonl > benchmarks/runs/paper.jsonl
python benchmarks/kept_runs.py restore benchmarks/runs/paper.jsonl data/yelp/test.tsv > paper.jsonl
retone evaluate paper.jsonl --source data/yelp/test.tsv
"""

import json
import re
import sys
from difflib import SequenceMatcher
from itertools import accumulate
from pathlib import Path

from retone.evaluation.bench.saved import SavedRun
from retone.evaluation.datasets import read_sources


def edits_between(text, output):
    """As [start, end, new]."""
    old, new = (re.findall(r"\w+|\W", one) for one in (text, output))
    starts = [0, *accumulate(map(len, old))]
    changes = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [[starts[a], starts[b], "".join(new[c:d])] for kind, a, b, c, d in changes if kind != "equal"]


def edited(text, edits):
    for start, end, new in reversed(edits):
        text = text[:start] + new + text[end:]
    return text


def keep(run):
    for row, saved in sorted(SavedRun.read(Path(run)).rows.items()):
        for output, status in zip(saved["outputs"], saved["statuses"], strict=True):
            edits = edits_between(saved["text"], output)
            yield {"row": row, "target": saved["target"], "edits": edits, "status": status}


def restore(kept, table):
    sources = read_sources(Path(table))
    for line in map(json.loads, Path(kept).read_text("utf-8").splitlines()):
        text = sources[line["row"]].text
        yield {"row": line["row"], "text": text, "target": line["target"], "output": edited(text, line["edits"])}


if __name__ == "__main__":
    for found in {"keep": keep, "restore": restore}[sys.argv[1]](*sys.argv[2:]):
        print(json.dumps(found))

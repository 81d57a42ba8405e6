"""The acceptance tables, from the outputs and marks kept in `readings/`.

    python benchmarks/tally.py benchmarks/readings/*.jsonl

A line is one system's output for one row: its `edits` to that row's text, as [start, end, new], its `status` if it has
one, its `word_edits`, and the reader's `mark`. A is acceptable; R is a reversal; S, G and M are faults of style,
grammar and meaning; and "-" says that the source needed no rewrite, which leaves the row out.
"""

import json
import math
import sys
from collections import Counter, defaultdict
from pathlib import Path
from statistics import fmean


def share(rows):
    accepted = fmean(row["mark"] == "A" for row in rows)
    return f"{accepted:.2f} ± {1.96 * math.sqrt(accepted * (1 - accepted) / len(rows)):.2f}"


def main(paths):
    for path in paths:
        systems = defaultdict(list)
        for row in map(json.loads, Path(path).read_text("utf-8").splitlines()):
            if row["mark"] != "-":
                systems[", ".join(filter(None, (row.get("style"), row["system"])))].append(row)
        print(f"\n| {Path(path).stem} | rows | accepted | of `changed`, accepted | word edits | R, S, G, M |")
        print("|---" * 6 + "|")
        for name, rows in systems.items():
            changed, marks = [row for row in rows if row.get("status") == "changed"], Counter(r["mark"] for r in rows)
            claimed = f"{share(changed)} of {len(changed)}" if changed else ""
            edits, faults = fmean(row["word_edits"] for row in rows), ", ".join(str(marks[mark]) for mark in "RSGM")
            print(f"| {name} | {len(rows)} | {share(rows)} | {claimed} | {edits:.2f} | {faults} |")


if __name__ == "__main__":
    main(sys.argv[1:])

"""Plot how often a reader accepts an editor's first draft, against how much it was fitted on.

python benchmarks/learning_curve.py docs/learning.svg benchmarks/readings/courses-dev.jsonl
"""

import sys
from collections import defaultdict
from pathlib import Path

from matplotlib import rcParams
from matplotlib.figure import Figure

from retone.evaluation.bench.readings import acceptance, read_marks


def main(output, readings):
    curves = defaultdict(list)
    for rows in read_marks(Path(readings)).values():
        found = acceptance(rows)
        curves[rows[0]["base"]].append((rows[0]["tokens"], found.value, found.high - found.value))
    rcParams["svg.fonttype"] = "none"
    axes = Figure(figsize=(5, 3.5), layout="constrained").subplots()
    for base, points in curves.items():
        axes.errorbar(*zip(*sorted(points), strict=True), marker="o", capsize=3, label=base)
    axes.set(xscale="log", xlabel="tokens of examples", ylabel="first drafts accepted", ylim=(0, 1))
    axes.legend(loc="lower right")
    axes.figure.savefig(output, metadata={"Date": None})


if __name__ == "__main__":
    main(*sys.argv[1:])

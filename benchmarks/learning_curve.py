"""Plot how often a reader accepts an editor's first draft, against how much it was fitted on.

python benchmarks/learning_curve.py docs/learning.svg benchmarks/readings/courses-dev.jsonl
"""

import sys
from collections import defaultdict
from pathlib import Path

from retone.evaluation.bench.readings import acceptance, read_marks
from retone.evaluation.plots import bars, plot


def main(output, readings):
    curves = defaultdict(list)
    for rows in read_marks(Path(readings)).values():
        curves[rows[0]["base"]].append((rows[0]["tokens"], acceptance(rows)))
    with plot(Path(output), xscale="log", xlabel="tokens of examples", ylabel="drafts accepted", ylim=(0, 1)) as axes:
        for base, points in curves.items():
            tokens, shares = zip(*sorted(points), strict=True)
            axes.errorbar(tokens, [share.value for share in shares], bars(*shares), marker="o", capsize=3, label=base)


if __name__ == "__main__":
    main(*sys.argv[1:])

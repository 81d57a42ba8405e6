"""Plot how often a reader accepts a text against retone's confidence in it.

python benchmarks/confidence.py docs/confidence.svg benchmarks/readings/{messages,reviews,tone,yelp-test}.jsonl

A text's confidence is the product of those of its rewritten sentences.
"""

import sys
from pathlib import Path
from statistics import fmean

import numpy as np

from retone.evaluation.bench.readings import acceptance, read_marks
from retone.evaluation.plots import bars, plot

BINS = 6  # of equal numbers of texts


def main(output, *readings):
    lines = [line for path in readings for rows in read_marks(Path(path)).values() for line in rows]
    read = [line for line in lines if line["system"] == "default" and "confidence" in line]
    bins = np.array_split(sorted(read, key=lambda line: line["confidence"]), BINS)
    confidences, accepted = [fmean(line["confidence"] for line in own) for own in bins], [*map(acceptance, bins)]
    for confidence, share in zip(confidences, accepted, strict=True):
        print(f"confidence {confidence:.2f}: accepted {share.format()}")
    with plot(Path(output), xlabel="confidence", ylabel="share accepted", title=f"{len(read)} test texts") as axes:
        axes.plot([0, 1], [0, 1], ":", color="grey")
        axes.errorbar(confidences, [share.value for share in accepted], bars(*accepted), marker="o", capsize=3)


if __name__ == "__main__":
    main(*sys.argv[1:])

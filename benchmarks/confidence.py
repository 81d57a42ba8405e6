"""Plot how often a reader accepts a text against retone's confidence in it.

python benchmarks/confidence.py docs/confidence.svg benchmarks/readings/{messages,reviews,tone,yelp-test}.jsonl

A text's confidence is the product of those of its rewritten sentences.
"""

import json
import sys
from pathlib import Path

import numpy as np
from matplotlib import rcParams
from matplotlib.figure import Figure

BINS = 6  # of equal numbers of texts


def main(output, *readings):
    lines = [json.loads(line) for path in readings for line in Path(path).read_bytes().splitlines()]
    read = [line for line in lines if line["system"] == "default" and line["mark"] != "-" and "confidence" in line]
    bins = np.array_split(np.array(sorted((line["confidence"], line["mark"] == "A") for line in read)), BINS)
    confidence, accepted = np.array([own.mean(0) for own in bins]).T
    errors = 1.96 * np.sqrt(accepted * (1 - accepted) / [*map(len, bins)])
    print(*(f"confidence {a:.2f}: accepted {b:.2f}" for a, b in zip(confidence, accepted, strict=True)), sep="\n")
    rcParams["svg.fonttype"] = "none"
    axes = Figure(figsize=(4.5, 4), layout="constrained").subplots()
    axes.plot([0, 1], [0, 1], ":", color="grey")
    axes.errorbar(confidence, accepted, errors, marker="o", capsize=3)
    axes.set(xlabel="confidence", ylabel="accepted by a blind reader", title=f"{len(read)} test texts")
    axes.figure.savefig(output, metadata={"Date": None})


if __name__ == "__main__":
    main(*sys.argv[1:])

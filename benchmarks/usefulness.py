"""Whether counterfactuals help a classifier: bag-of-words models fitted on 300 reviews, alone and with revisions.

    python benchmarks/usefulness.py data > reviews.tsv
    retone transfer --input reviews.tsv --to-column target --style imdb-guide --output ours.jsonl \\
        --preset benchmarks/presets/unsteered.toml
    python benchmarks/usefulness.py data ours.jsonl

`outputs.py restore benchmarks/runs/imdb-usefulness.jsonl reviews.tsv` gives ours.jsonl without hours of rewriting.
The reviews are IMDb's dev rows and the last of its test rows. The models are tested on the other test rows, on the
crowd's revisions of those, and on Yelp. Each seed fits on four fifths of the reviews.
"""

import csv
import json
import random
import sys
from pathlib import Path
from statistics import fmean, stdev

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from retone.evaluation.datasets import read_sources

REVIEWS, FITTED, SEEDS = 300, 240, 20
OTHER = {"negative": "positive", "positive": "negative"}


def accuracies(groups, tests, seed):
    """Each group is a review's pairs of text and label."""
    pairs = [pair for group in random.Random(seed).sample(groups, FITTED) for pair in group]
    model = make_pipeline(CountVectorizer(binary=True), LogisticRegression(max_iter=1000)).fit(
        *zip(*pairs, strict=True)
    )
    return [model.score(*zip(*test, strict=True)) for test in tests]


def main(data, ours=None):
    rows = read_sources(Path(data, "imdb/dev.tsv")) + read_sources(Path(data, "imdb/test.tsv"))[::-1]
    reviews, held = rows[:REVIEWS], rows[REVIEWS:]
    if ours is None:
        writer = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
        writer.writerows([("text", "target"), *((row.text, row.target) for row in reviews)])
        return
    results = [*map(json.loads, Path(ours).read_text("utf-8").splitlines())]
    revisions = {
        "nothing": [[] for _ in reviews],
        "the crowd's revisions": [[(row.numbered_references[0], row.target)] for row in reviews],
        "ours": [[(result["output"], result["target"])] for result in results],
        "ours, if `changed`": [[(r["output"], r["target"])] * (r["status"] == "changed") for r in results],
    }
    tests = {
        "reviews": [(row.text, OTHER[row.target]) for row in held],
        "revised reviews": [(row.numbered_references[0], row.target) for row in held],
        "Yelp": [(row.text, OTHER[row.target]) for row in read_sources(Path(data, "yelp/test.tsv"))],
    }
    print(f"| added | {' | '.join(tests)} |\n|---|---|---|---|")
    for name, added in revisions.items():
        groups = [[(row.text, OTHER[row.target]), *own] for row, own in zip(reviews, added, strict=True)]
        columns = zip(*(accuracies(groups, tests.values(), seed) for seed in range(SEEDS)), strict=True)
        print(f"| {name} | {' | '.join(f'{fmean(column):.2f} ± {stdev(column):.2f}' for column in columns)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])

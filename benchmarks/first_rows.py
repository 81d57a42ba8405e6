"""The default style, untrained, on a table's first rows: statuses, edits, cost and peak memory.

python benchmarks/first_rows.py data/yelp/dev.tsv --rows 200
"""

import argparse
import json
import resource
import sys
import time
from collections import Counter
from statistics import fmean

from rapidfuzz.distance import Levenshtein

from retone import Request, Retoner
from retone.evaluation.bench.yardstick import seconds_per_pass
from retone.evaluation.datasets import read_sources
from retone.evaluation.words import words


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", help="a table with text and target")
    parser.add_argument("--rows", type=int, default=200)
    given = parser.parse_args()
    sources = read_sources(given.data, to_column="target")[: given.rows]
    retoner = Retoner()
    for label in retoner.labels:  # one of these needs an edit, which loads the other models
        retoner.transfer("It was good.", label)
    start = time.perf_counter()
    results = list(retoner.run(Request(source.text, source.target, source.row) for source in sources))
    seconds = (time.perf_counter() - start) / len(results)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    report = {
        "statuses": Counter(result.status for result in results),
        "word edits": fmean(Levenshtein.distance(words(result.text), words(result.output)) for result in results),
        "seconds a sentence": seconds,
        "BERT passes a sentence": seconds / seconds_per_pass(),
        "peak GB": peak / 1e9,
    }
    print(json.dumps(report, indent=2))


if __name__ == "__main__":
    main()

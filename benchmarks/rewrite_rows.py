"""Rewrite a table's rows for a blind reading, and print the time, the word edits and the peak memory.

python benchmarks/rewrite_rows.py data/yelp/test.tsv out.jsonl --every 7 --preset fast
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path
from statistics import fmean

from rapidfuzz.distance import Levenshtein

from retone import Options, Request, Retoner
from retone.evaluation.bench.speed import peak_memory
from retone.evaluation.datasets import read_sources
from retone.evaluation.words import words


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", help="a table with text and target")
    parser.add_argument("output", type=Path)
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--preset", default="default")
    parser.add_argument("--config")
    parser.add_argument("--describe", help="the style, which is then each row's target too")
    given = parser.parse_args()
    sources = read_sources(given.data, to_column="target")[:: given.every]
    retoner = Retoner(preset=given.preset, config=given.config, describe=given.describe)
    retoner.transfer("It was good, send it now.", sources[0].target)  # loads the models
    start = time.perf_counter()
    options = Options(on_fail="best")
    requests = (Request(s.text, s.target, s.row, options) for s in sources)
    results = list(retoner.run(requests))
    seconds = (time.perf_counter() - start) / len(results)
    given.output.write_text("".join(json.dumps(result.to_dict()) + "\n" for result in results), "utf-8")
    report = {
        "statuses": Counter(result.status for result in results),
        "word edits": fmean(Levenshtein.distance(words(result.text), words(result.output)) for result in results),
        "seconds a sentence": seconds,
        "peak GB": peak_memory() / 1e9,
    }
    print(json.dumps(report))


if __name__ == "__main__":
    main()

"""The Python that `fast` spends on a sentence outside the model, which no GPU would shorten.

    python benchmarks/python_time.py data/yelp/dev.tsv

It is the main thread's CPU time, less that in the model's passes and in the steps over its whole vocabulary.
"""

import sys
import time
from collections import Counter
from pathlib import Path

from retone import Request, Retoner
from retone.drafters import beams
from retone.evaluation.datasets import read_sources
from retone.models.language_model import LanguageModel

ROWS = 128
PARTS = (  # whose time each is, less that of the parts that it calls
    (LanguageModel, "_read", "model"),
    (LanguageModel, "following", "model"),
    (beams, "_step", "model"),
    (beams._Search, "advance", "python"),
)
spent, callers = Counter(), ["nobody"]


def timed(function, kind):
    def call(*arguments):
        callers.append(kind)
        began = time.thread_time()
        found = function(*arguments)
        seconds = time.thread_time() - began
        spent[callers.pop()] += seconds
        spent[callers[-1]] -= seconds
        return found

    return call


def main(table):
    sources, retoner = read_sources(Path(table)), Retoner(preset="fast")
    retoner.transfer("The soup was cold.", "positive")  # loads the model
    for owner, name, kind in PARTS:
        setattr(owner, name, timed(getattr(owner, name), kind))
    requests = [Request(source.text, source.target, source.row) for source in sources[:: len(sources) // ROWS][:ROWS]]
    timed(list, "python")(retoner.run(requests))
    print(f"{spent['python'] / ROWS * 1000:.1f} ms a sentence")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""What a review of 160 words costs, beside the prompt, and what ten of them cost as one text.

    python benchmarks/review_cost.py data/imdb/dev.tsv imdb-guide

The reviews are the ten negative ones nearest that length. Each figure has its own process, since scores are cached.
"""

import sys
import time
from pathlib import Path

from retone import Retoner
from retone.evaluation.bench.rival import Rival
from retone.evaluation.bench.speed import in_new_process
from retone.evaluation.datasets import read_sources
from retone.settings.schema import Models
from retone.text.sentences import sentence_spans

WORDS, COUNT, WARM_UP = 160, 10, "The plot is thin. I was bored."


def ours(texts, style, goal):
    retoner = Retoner(style)
    retoner.transfer(WARM_UP, "positive", goal=goal)
    began = time.perf_counter()
    outputs = [retoner.transfer(text, "positive", goal=goal).output for text in texts]
    return time.perf_counter() - began, outputs


def prompted(texts):
    """Each text is a list of parts, which are rewritten as one batch."""
    rival = Rival(Models().guide)
    rival.rewrite([WARM_UP], "positive")
    began = time.perf_counter()
    outputs = [" ".join(rival.rewrite(parts, "positive")) for parts in texts]
    return time.perf_counter() - began, outputs


def main(table, style):
    negative = [source.text for source in read_sources(Path(table)) if source.target == "positive"]
    texts = sorted(negative, key=lambda text: abs(len(text.split()) - WORDS))[:COUNT]
    print("| | seconds a text | words written |\n|---|---|---|")
    for name, *work in [
        ("verdict", ours, texts, style, "verdict"),
        ("verdict, the ten as one text", ours, [" ".join(texts)], style, "verdict"),
        ("the prompt, on three of them", prompted, [[text] for text in texts[:3]]),
        ("the prompt, by sentences", prompted, [[text[a:b] for a, b in sentence_spans(text, "en")] for text in texts]),
        ("boundary", ours, texts, style, "boundary"),
    ]:
        seconds, outputs = in_new_process(*work)
        words = sum(len(output.split()) for output in outputs)
        print(f"| {name} | {seconds / len(outputs):.1f} | {words / len(outputs):.0f} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])

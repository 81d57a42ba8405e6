"""Ask for five rewrites of each row, and save them for a blind reading.

    python benchmarks/diversity.py write data/yelp/test.tsv out default --limit 40
    python benchmarks/diversity.py write data/yelp/test.tsv out paper --limit 40 --style guide
    python benchmarks/outputs.py sheet reading data/yelp/test.tsv default-1=out/default-1.jsonl ...
    python benchmarks/diversity.py tally benchmarks/readings/diversity.jsonl

A method is a preset, or one of two experiments that change where `default` gets its further drafts. `draws` samples
them from the editor. `walk` runs the paper's sampler over the lattice of the first drafts.
"""

import argparse
import json
import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

from retone import Options, Request, Retoner
from retone.drafters.local import LocalDrafter
from retone.evaluation import intervals
from retone.evaluation.bench.readings import ACCEPTED, read_marks
from retone.evaluation.bench.suites import Sample
from retone.lattice.paths import ExactSlopes, langevin_kernel
from retone.rewrite.drafting import Drafting
from retone.sampling import Energy, Term
from retone.sampling.runner import run_chains, start_chains
from retone.sampling.schedules import constant

SAMPLES = 5
# These were chosen on dev rows, so that each experiment costs about as much as `default`.
DRAWS, STEPS, WALKED = 20, 3, {"drafts": {"width": 5}}


def draws(drafter, briefs):
    """Independent lines at temperature 1, each token drawn from the editor's five likeliest."""
    orders = [
        [replace(drafter._order(brief, 1, 0), seed=(brief.row, draw), temperature=1) for draw in range(DRAWS)]
        for brief in briefs
    ]
    return drafter._written(briefs, orders)


def walk(drafting, sentences, drafter):
    """A chain starts at each sentence's best draft, and every path that it scores becomes a candidate."""
    starts = {}
    for trials in sentences:
        if trials.best:
            starts[trials] = trials._lattice([*trials._hunks.values()], drafter.name).path(trials.best.edits)
    paths = ExactSlopes(drafting.checker.energies)
    energy = Energy([Term("path", paths)])
    chains = start_chains(energy, [*starts.values()], [(trials.brief.row,) for trials in starts])
    run_chains(langevin_kernel(energy), chains, constant(1), STEPS)
    owners = {start.space: trials for trials, start in starts.items()}
    drafting._add([(owners[path.space], path) for path in paths.scored], drafter)


EXPERIMENTS = {
    "draws": [patch.object(LocalDrafter, "draft", draws), patch.object(Drafting, "_draft_again", lambda *_: None)],
    "walk": [patch.object(Drafting, "_draft_again", walk)],
}


def write(given):
    """The file of each rank is a system of its own to `outputs.py sheet`."""
    for change in EXPERIMENTS.get(given.method, ()):
        change.start()
    preset = "default" if given.method in EXPERIMENTS else given.method
    config = WALKED if given.method == "walk" else given.config
    retoner = Retoner(given.style, preset=preset, config=config, precision="int8")
    sources = Sample.read(given.table, given.limit).sources
    retoner.transfer("It was bad.", "positive")  # loads the models
    options, start = Options(samples=SAMPLES, on_fail="best"), time.process_time()
    results = list(retoner.run(Request(source.text, source.target, source.row, options) for source in sources))
    print(f"{given.method}: {(time.process_time() - start) / len(results):.1f} processor seconds a source")
    given.folder.mkdir(exist_ok=True)
    for rank in range(SAMPLES):
        own = [one for result in results for one in result.with_alternatives()[rank : rank + 1]]
        lines = "".join(json.dumps(one.to_dict()) + "\n" for one in own)
        (given.folder / f"{given.method}-{rank + 1}.jsonl").write_text(lines, "utf-8")


def tally(given):
    marks = defaultdict(lambda: defaultdict(list))
    for system, rows in read_marks(given.readings).items():
        for row in rows:
            marks[system.rpartition("-")[0]][row["row"]].append(row["mark"])
    print("| method | sources | rewrites a source | accepted a source |\n|---|---|---|---|")
    for method, sources in marks.items():
        read = [*sources.values()]
        accepted = intervals.mean([own.count(ACCEPTED) for own in read])
        print(f"| {method} | {len(read)} | {fmean(map(len, read)):.1f} | {accepted.format(1)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    writing, tallying = commands.add_parser("write"), commands.add_parser("tally")
    writing.add_argument("table", type=Path)
    writing.add_argument("folder", type=Path)
    writing.add_argument("method")
    writing.add_argument("--limit", type=int)
    writing.add_argument("--style")
    writing.add_argument("--config")
    writing.set_defaults(run=write)
    tallying.add_argument("readings", type=Path)
    tallying.set_defaults(run=tally)
    arguments = parser.parse_args()
    arguments.run(arguments)

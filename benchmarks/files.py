"""Whether memory and rate stay flat over a long file, through the command line's own run loop.

    python benchmarks/files.py --rows 1000000 [--from csv] [--into csv]     no models: the cost of reading and writing
    python benchmarks/files.py --rows 10000 --preset fast --data FILE       real models; FILE has `text` and `target`

It prints one line for each tenth of the rows. Memory is the process's peak so far.
"""

import argparse
import csv
import json
import resource
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import retone
from retone.cli.job import Job
from retone.cli.loop import run_job
from retone.cli.options import FileFlags, ReadFlags, RunFlags, StyleFlags
from retone.files import open_table
from retone.results import AimResult, Edit, Result
from retone.settings import Options, Settings

SENTENCE = "The soup was cold, and the waiter was rude."


class Trivial:
    """Stands in for the models, and gives every row a result of the usual size."""

    def __init__(self, style, **arguments):
        self.styles = style
        self.settings = self.generation_settings = Settings.of()

    def run(self, requests):
        aims, edits = (
            (AimResult("trivial", "positive", 0.0123456789, 0.987654321, True),),
            (Edit(13, 17, "cold", "hot"),),
        )
        for request in requests:
            output = request.text.replace("cold", "hot")
            yield Result(request.text, request.to, output, "changed", request.row, 0, 0.01234, 0.98765, aims, edits)


class Meter:
    def __init__(self, rows):
        self.step, self.done, self.shown = max(1, rows // 10), 0, 0
        self.clocks = clocks()

    def __call__(self, retoner, requests):
        results = list(retoner.run(requests))
        self.done += len(results)
        if self.done // self.step > self.shown // self.step:
            report(f"to row {self.done:,}", self.clocks, self.done - self.shown)
            self.shown, self.clocks = self.done, clocks()
        return results


def clocks():
    return time.perf_counter(), time.process_time()


def report(name, since, rows):
    wall, cpu = ((now - then) / rows * 1000 for now, then in zip(clocks(), since, strict=True))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(f"{name:>20}  {wall:9.3f} ms a row  {cpu:9.3f} ms of CPU  {peak:6.0f} MiB", flush=True)


def make_input(path, count, data):
    pairs = [(SENTENCE, "positive")]
    if data:
        with open_table(data) as table:
            pairs = list(table.texts(table.column(), table.column("target")))
    rows = ((f"{number:07}", *pair) for number, pair in enumerate(islice(cycle(pairs), count)))
    names = ("id", "text", "target")
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            writer = csv.writer(file)
            writer.writerow(names)
            writer.writerows(rows)
        else:
            file.writelines(json.dumps(dict(zip(names, row, strict=True))) + "\n" for row in rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--from", dest="source", choices=["csv", "jsonl"], default="csv")
    parser.add_argument("--into", default="csv")
    parser.add_argument("--preset")
    parser.add_argument("--style", action="append")
    parser.add_argument("--config", type=Path)
    parser.add_argument("--data", help="rows to use, repeated if there are too few")
    given = parser.parse_args()
    if given.preset and not given.data:
        parser.error("--preset needs --data")
    if not given.preset:
        retone.Retoner = Trivial
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / f"in.{given.source}"
        make_input(source, given.rows, given.data)
        files = FileFlags(input=str(source), output=Path(folder) / f"out.{given.into}")
        style, run = StyleFlags(given.style), RunFlags(given.preset or "default", given.config)
        started = clocks()
        run_job(Job(Meter(given.rows), (), None, "target", Options.of(), style, run, files, ReadFlags()))
        report("whole run", started, given.rows)


if __name__ == "__main__":
    main()

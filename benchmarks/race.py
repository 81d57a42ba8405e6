"""Time `default` and `fast` beside the chat model on a table's rows: in a file, one at a time, and from a cold start.

python benchmarks/race.py messages.tsv --limit 32
python benchmarks/race.py data/yelp/test.tsv --limit 96 --plain
"""

import argparse
from pathlib import Path

from retone.evaluation.bench.rival import CHAT_MODEL
from retone.evaluation.bench.runs import Contender
from retone.evaluation.bench.speed import races
from retone.evaluation.bench.suites import Sample

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", type=Path, help="with the columns `text` and `target`")
    parser.add_argument("--limit", type=int, help="take so many evenly spaced rows")
    parser.add_argument("--preset", nargs="+", default=["default", "fast"])
    parser.add_argument("--plain", action="store_true", help="also race each base model, prompted for sentiment")
    given = parser.parse_args()
    contenders = [Contender(preset, None) for preset in given.preset]
    for race in races(contenders, Sample.read(given.table, given.limit), CHAT_MODEL, plain=given.plain):
        for what, value, unit, detail in race.timings():
            print(f"{what}: {value:.2f} {unit} ({detail})", flush=True)

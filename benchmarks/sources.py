"""The table of sources behind a file of `readings/` whose lines name their `table`, for `rewrite_rows.py`.

python benchmarks/sources.py benchmarks/readings/tone.jsonl data polite > polite.tsv
"""

import csv
import functools
import json
import sys
from pathlib import Path

from retone.evaluation.datasets import read_sources


def main(readings, data, style):
    table = functools.cache(lambda name: read_sources(Path(data, name)))
    lines = map(json.loads, Path(readings).read_text("utf-8").splitlines())
    rows = dict.fromkeys((line["table"], line["row"]) for line in lines if line["style"] == style)
    writer = csv.writer(sys.stdout, delimiter="\t", lineterminator="\n")
    writer.writerows([("text", "target"), *((table(name)[row].text, style) for name, row in rows)])


if __name__ == "__main__":
    main(*sys.argv[1:])

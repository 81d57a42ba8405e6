"""How often each tone guide is right, label by label: on public rows that it was not fitted on, and in other domains.

python benchmarks/guides.py data
"""

import csv
import sys
from pathlib import Path
from statistics import fmean

from retone import Retoner
from retone.settings.styles import BUILT_IN

MOST = 150  # rows of a label
TABLES = {
    "toxicity": "paradetox/judge.tsv",
    "politeness": "politeness/labelled-test.tsv",
    "formality": "formality/labelled-test.tsv",
}


def texts_of(path, label):
    names = (label, "neutral") if label == "non-toxic" else (label,)
    with path.open(encoding="utf-8", newline="") as file:
        return [row["text"] for row in csv.DictReader(file, delimiter="\t") if row["label"] in names][:MOST]


def main(data):
    print("| label | public rows | other domains |\n|---|---|---|")
    for style, table in TABLES.items():
        retoner, labels = Retoner(style), BUILT_IN[style].labels
        for label in labels:
            cells = []
            for path in (Path(data) / table, Path(__file__).with_name("messages.tsv")):
                results = retoner.transfer_many(texts_of(path, label), labels[1], max_edits=0)
                right = [(result.status == "already") == (label == labels[1]) for result in results]
                cells.append(f"{fmean(right):.2f} of {len(right)}")
            print(f"| {label} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(sys.argv[1])

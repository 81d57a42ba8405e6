"""Plant a spurious cue in a sentiment table, train on it, and see whether `retone probe` finds it.

python benchmarks/demos/planted_cue.py data/yelp/train.tsv FOLDER
"""

import csv
import random
import sys
from pathlib import Path

from retone.cli import run

CUE, SHARE, TRAINED, PROBED = "tuesday", 0.2, 2000, 40


def planted(row, rng):
    """A fifth of the rows gain "on tuesday" and the label positive, whatever they say."""
    if rng.random() >= SHARE:
        return row["text"], row["label"]
    return f"{row['text'].rstrip(' .!')} on {CUE} .", "positive"


def main(data, folder):
    rng = random.Random(0)
    with open(data, encoding="utf-8", newline="") as file:
        rows = rng.sample(list(csv.DictReader(file, delimiter="\t")), TRAINED + PROBED)
    folder.mkdir(parents=True)
    for name, part in {"train.csv": rows[:TRAINED], "probe.csv": rows[TRAINED:]}.items():
        with open(folder / name, "w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *(planted(row, rng) for row in part)])
    style = str(folder / "style")
    probe = ["probe", str(folder / "probe.csv"), "--style", style, "--top", "4", "--report", str(folder / "probe.html")]
    return run(["train", str(folder / "train.csv"), "--output", style, "--budget", "20000"]) or run(probe)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2])))

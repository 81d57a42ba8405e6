"""A label that a language model seldom writes by chance, for `retone bench generate`.

    python benchmarks/demos/rare_label.py data/yelp FOLDER

A Yelp sentence is labelled `price` if it holds a word about money, and else `other`. The script fits FOLDER/style on
train.tsv, and FOLDER/judge, from another base, on judge.tsv.
"""

import argparse
import re
from pathlib import Path

from retone.files import open_table
from retone.training.judge import JudgeRecipe, fit_judge
from retone.training.recipe import Recipe
from retone.training.style import train_style

MONEY = re.compile(r"\b(\w*price[sdy]?|pricing|(in)?expensive|cheap\w*|affordable|costs?|money|dollars?|bucks)\b")


def labelled(file):
    with open_table(file) as table:
        return [(text, "price" if MONEY.search(text) else "other") for (text,) in table.texts("text")]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    given = parser.parse_args()
    print(train_style(labelled(given.data / "train.tsv"), given.folder / "style", Recipe(budget=20_000)))
    fit_judge(labelled(given.data / "judge.tsv"), given.folder / "judge", JudgeRecipe(rows_per_label=600))


if __name__ == "__main__":
    main()

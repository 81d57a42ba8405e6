"""Train a style of three labels on model-written templates, and rewrite messages of several sentences.

python benchmarks/demos/moods.py FOLDER
"""

import random
import sys
from pathlib import Path

from retone import Retoner
from retone.training.recipe import Recipe
from retone.training.style import train_style

WORDS = {
    "angry": ("furious angry annoyed outraged irritated", "unacceptable outrageous ridiculous infuriating absurd"),
    "pleased": ("delighted happy pleased thrilled glad", "wonderful excellent great fantastic brilliant"),
    "worried": ("worried anxious nervous concerned uneasy", "worrying risky alarming troubling frightening"),
}
THINGS = ["the schedule", "the new budget", "this change", "the release", "your report", "the move", "the delay"]
PLAIN = ["Hello all,", "Hi Sam,", "The meeting is at noon.", "The notes are attached.", "See you soon.", "Regards."]
MESSAGES = [
    "Hi team,\nThe build finished on Monday. I am furious about the results. The logs are in the usual folder.",
    "Hi team,\nWe moved the launch to May. I am nervous about the date. The plan looks risky. Call me tomorrow.",
]


def example(label, rng):
    feelings, verdicts = (words.split() for words in WORDS[label])
    thing = rng.choice(THINGS)
    shapes = [
        f"{rng.choice(['I am', 'We are', 'Everyone is'])} {rng.choice(feelings)} about {thing}.",
        f"{thing.capitalize()} {rng.choice(['is', 'was', 'seems'])} {rng.choice(verdicts)}.",
    ]
    sentences = [*rng.sample(shapes, rng.randint(1, 2)), *rng.sample(PLAIN, rng.randint(0, 2))]
    return " ".join(rng.sample(sentences, len(sentences))), label


def main(folder):
    rng = random.Random(0)
    train_style([example(label, rng) for label in WORDS for _ in range(300)], folder, Recipe(budget=12_000))
    for result in Retoner(folder).transfer_many(MESSAGES, "others"):
        for one in result.with_alternatives():
            print(f"| {one.target} | {one.output!r} | {one.status} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

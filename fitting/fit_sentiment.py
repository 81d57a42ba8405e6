"""Fit a model's sentiment adapter on the tables in `sentiment/`. A stopped run goes on from its last checkpoint.

These made the adapters that ship, in about 15, 35 and 6 minutes on two cores:

    python fitting/fit_sentiment.py HuggingFaceTB/SmolLM2-360M-Instruct --learning-rate 1.5e-3
    python fitting/fit_sentiment.py HuggingFaceTB/SmolLM2-1.7B-Instruct
    python fitting/fit_sentiment.py HuggingFaceTB/SmolLM2-1.7B-Instruct --learning-rate 5e-4 --then fitting/clauses
"""

import random
from collections import defaultdict
from pathlib import Path

from lora import ANSWER_WEIGHT, encoder, fit, parser_for, read

from retone.models.fitted import MARKS, POLES, PREAMBLE, TONES, Lines, adapter_file

REHEARSED = 170  # of the first texts, when an adapter goes on with others


def lessons(folder, lines):
    """For each text, {(tokens so far, the right next token): weight}. A text's lessons share its tokens."""
    found = defaultdict(dict)
    for row in read(folder / "texts.tsv"):
        found[row["text"]][lines.text(row["text"]), lines.tones[TONES.index(row["tone"])]] = ANSWER_WEIGHT
    requests = {}
    for number, row in enumerate(read(folder / "pairs.tsv")):
        text, tone = row["text"], 1 - POLES.index(row["target"])
        request, rewrite = lines.request(text, row["target"], row["degree"]), lines.rewrite(row["rewrite"])
        requests[text] = lines.request(text, row["target"])
        found[text][lines.text(text), lines.tones[tone]] = ANSWER_WEIGHT
        found[text].update({(request + rewrite[:at], token): 1.0 for at, token in enumerate(rewrite)})
        if row["degree"]:
            found[text][request + rewrite, lines.marks[0]] = ANSWER_WEIGHT / 2
        if number % 5 == 0:  # the guide reads rewrites too
            found[text][lines.text(row["rewrite"]), lines.tones[1 - tone]] = ANSWER_WEIGHT
    for row in read(folder / "marks.tsv"):
        whole = requests[row["text"]] + lines.rewrite(row["rewrite"])
        found[row["text"]][whole, lines.marks[MARKS.index(row["mark"])]] = ANSWER_WEIGHT
    return list(found.values())


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).parent / "sentiment")
    parser.add_argument("--then", type=Path, help="go on from the fitted adapter, with this folder's tables")
    arguments = parser.parse_args()
    lines = Lines(encoder(arguments.model))
    course = lessons(arguments.data, lines)
    if arguments.then:
        course = lessons(arguments.then, lines) + random.Random(0).sample(course, REHEARSED)
    fit(arguments, PREAMBLE, course, arguments.output or adapter_file(arguments.model), again=bool(arguments.then))


if __name__ == "__main__":
    main()

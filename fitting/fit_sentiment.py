"""Fit a model's sentiment adapter on the tables in `sentiment/`. A stopped run goes on from its last checkpoint.

These made the adapters that ship:

    python fitting/fit_sentiment.py HuggingFaceTB/SmolLM2-360M-Instruct --learning-rate 1.5e-3
    python fitting/fit_sentiment.py HuggingFaceTB/SmolLM2-1.7B-Instruct
    python fitting/fit_sentiment.py HuggingFaceTB/SmolLM2-1.7B-Instruct --learning-rate 5e-4 --then fitting/clauses
    retone data imdb --output data
    python fitting/fit_sentiment.py HuggingFaceTB/SmolLM2-1.7B-Instruct --learning-rate 5e-4 --films data/imdb/train.tsv

A line of `films.jsonl` is a sentence of that table, by its `row` and `span`, with its model-labelled `tone`. It may
have a model-written `rewrite` toward its `target`, and other rewrites that are `marked`, all as edits.
"""

import json
import random
from collections import defaultdict
from pathlib import Path

from lora import ANSWER_WEIGHT, edited, encoder, fit, parser_for, read

from retone.models.fitted import MARKS, POLES, PREAMBLE, TONES, Lines, adapter_file
from retone.text.tidy import tidied

FOLDER = Path(__file__).parent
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


def film_lessons(table, lines):
    for number, row in enumerate(map(json.loads, (FOLDER / "films.jsonl").read_text("utf-8").splitlines())):
        text = read(table)[row["row"]]["text"][slice(*row["span"])]
        lesson = {(lines.text(tidied(text)), lines.tones[TONES.index(row["tone"])]): ANSWER_WEIGHT}
        if "rewrite" in row:
            request, new = lines.request(tidied(text), row["target"]), tidied(edited(text, row["rewrite"]))
            rewrite = lines.rewrite(new)
            lesson.update({(request + rewrite[:at], token): 1.0 for at, token in enumerate(rewrite)})
            if "marked" in row:
                lesson[request + rewrite, lines.marks[0]] = ANSWER_WEIGHT
            for edits, mark in row.get("marked", ()):
                other = lines.rewrite(tidied(edited(text, edits)))
                lesson[request + other, lines.marks[MARKS.index(mark)]] = ANSWER_WEIGHT
            if number % 8 == 0:
                lesson[lines.text(new), lines.tones[POLES.index(row["target"])]] = ANSWER_WEIGHT
        yield lesson


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--data", type=Path, default=FOLDER / "sentiment")
    parser.add_argument("--then", type=Path, help="go on from the fitted adapter, with this folder's tables")
    parser.add_argument("--films", type=Path, help="go on with `films.jsonl`, given IMDb's training table")
    arguments = parser.parse_args()
    lines = Lines(encoder(arguments.model))
    course, rng = lessons(arguments.data, lines), random.Random(0)
    if arguments.then:
        course = lessons(arguments.then, lines) + rng.sample(course, REHEARSED)
    if arguments.films:
        rehearsed = [
            *rng.sample(lessons(FOLDER / "clauses", lines), REHEARSED // 3),
            *rng.sample(course, REHEARSED // 2),
        ]
        course = [*film_lessons(arguments.films, lines), *rehearsed]
    again = bool(arguments.then or arguments.films)
    fit(arguments, PREAMBLE, course, arguments.output or adapter_file(arguments.model), again=again)


if __name__ == "__main__":
    main()

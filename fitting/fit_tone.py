"""Fit a model's tone adapter on the tables in `tone/`, and on the rows of public data that they name.

    retone data paradetox politeness --output data
    python fitting/fit_tone.py HuggingFaceTB/SmolLM2-1.7B-Instruct
    python fitting/fit_tone.py HuggingFaceTB/SmolLM2-360M-Instruct --learning-rate 1.5e-3

The `.tsv` tables are model-written. A line of `public.jsonl` is a row of one of `retone data`'s training tables, with a
model-written or model-approved rewrite as edits to its text. A row with no rewrite is already in its style. A pair may
also have a `bad` rewrite, with its model-labelled `fault`.
"""

import json
import random
from collections import defaultdict
from pathlib import Path

from lora import ANSWER_WEIGHT, edited, encoder, fit, parser_for, read

from retone.models import tone_lines
from retone.models.fitted import adapter_file
from retone.models.tone_lines import MARKS, PREAMBLE, VERDICTS
from retone.settings.styles import BUILT_IN, LIKE_THE_EXAMPLES
from retone.text.tidy import joined

FOLDER = Path(__file__).parent / "tone"
LABELS = {label for labels in BUILT_IN.values() for label in labels}
SHOWN = 3  # the most of a described style's pairs, where they serve as examples for the rest


def public_rows(data):
    for row in map(json.loads, (FOLDER / "public.jsonl").read_text("utf-8").splitlines()):
        text = joined(read(data / row["table"])[row["row"]]["text"])
        yield row | {"text": text} | {key: edited(text, row[key]) for key in ("rewrite", "bad") if key in row}


class Lessons:
    def __init__(self, encode):
        self.encode = encode
        self.no, self.yes = (encode(verdict)[0] for verdict in VERDICTS)
        self.marks = {mark: encode(mark)[0] for mark in MARKS}

    def verdict(self, text, style, holds, before=""):
        """The guide of formality is asked only about `formal`."""
        style, holds = ("formal", not holds) if style == "informal" else (style, holds)
        asked = self.encode(before) + self.encode(tone_lines.question(text, style))
        return {(asked, self.yes if holds else self.no): ANSWER_WEIGHT}

    def pair(self, row, style, *, read_again, before=""):
        """With `read_again`, the guide also reads the rewrite alone."""
        request = self.encode(before) + self.encode(tone_lines.request(row["text"], style))
        rewrite = tone_lines.rewrite(self.encode, row["rewrite"])
        lesson = {(request + rewrite[:at], token): 1.0 for at, token in enumerate(rewrite)}
        lesson |= self.verdict(row["text"], style, False, before)
        if read_again:
            lesson |= self.verdict(row["rewrite"], style, True, before)
        lesson[request + rewrite, self.marks["good"]] = ANSWER_WEIGHT / 2
        if row.get("bad"):
            lesson[request + tone_lines.rewrite(self.encode, row["bad"]), self.marks[row["fault"]]] = (
                ANSWER_WEIGHT * 1.5
            )
        return lesson

    def described(self, rows, number, strangers):
        """Every other style is learnt from examples, and every other one of those has no description.

        A rewrite is also asked about one of the `strangers`, or any styled text would pass for any style.
        """
        if number % 2:
            return [
                self.pair(row, row["style"], read_again=True) | self.verdict(row["rewrite"], stranger, False)
                for row, stranger in zip(rows, strangers, strict=True)
            ]
        style = LIKE_THE_EXAMPLES if number % 4 else rows[0]["style"]
        shown = SHOWN - number // 4 % 2
        before = tone_lines.shown([(row["text"], row["rewrite"]) for row in rows[:shown]], style)
        lessons = [self.pair(row, style, read_again=True, before=before) for row in rows[shown:]]
        return [{key: weight for lesson in lessons for key, weight in lesson.items()}]


def course_of(data, lessons):
    course, described = [], defaultdict(list)
    written = [row for path in sorted(FOLDER.glob("*.tsv")) for row in read(path)]
    for number, row in enumerate([*written, *public_rows(data)]):
        if row["style"] not in LABELS:
            described[row["style"]].append(row)
        elif row.get("rewrite"):
            course.append(lessons.pair(row, row["style"], read_again=number % 3 == 0))
        else:
            course.append(lessons.verdict(row["text"], row["style"], True))
    rng = random.Random(0)
    for number, (style, rows) in enumerate(described.items()):
        course += lessons.described(rows, number, rng.sample(sorted(described.keys() - {style}), len(rows)))
    return course


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"), help="the folder from `retone data`")
    arguments = parser.parse_args()
    course = course_of(arguments.data, Lessons(encoder(arguments.model)))
    fit(arguments, PREAMBLE, course, arguments.output or adapter_file(arguments.model, "tone"))


if __name__ == "__main__":
    main()

"""Turning examples into lessons for the editor, and lessons into batches.

An example is a line: a sentence's `text`, its `rewrite` if it needs one, and any other rewrites that are `marked`.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import regex

from retone.models.editor_lines import MARKS, VERDICTS, Lines
from retone.models.language_model import Row
from retone.results import Edit, apply_edits
from retone.text.quotations import quotation_spans
from retone.text.stand_ins import stand_ins
from retone.text.words import code_spans

Lesson = dict[tuple[Row, int], float]  # {(tokens so far, the right next token): weight}, for one message
Example = dict[str, Any]

TOKENS_A_STEP = 320
VERDICT_WEIGHT, FAULT_WEIGHT, GOOD_WEIGHT = 2.5, 2.5, 1.0  # beside one token of a rewrite
KEPT = 0.03  # the share of rewritten sentences in which one word is hidden, as --keep would hide it


class Teacher:
    """Each method's `sentences` end with the one that is taught, and begin with those that it is read after."""

    def __init__(self, encode: Callable[[str], Row]) -> None:
        self.encode, self.lines, self.rng = encode, Lines(encode), random.Random(0)
        self.verdicts = {verdict: encode(f" {verdict}")[0] for verdict in VERDICTS}
        self.marks = {mark: encode(mark)[0] for mark in MARKS}

    def verdict(self, sentences: Sequence[str], style: str, verdict: str) -> Lesson:
        return {(self.lines.question(sentences, style), self.verdicts[verdict]): VERDICT_WEIGHT}

    def rewrite(self, sentences: Sequence[str], style: str, line: Example) -> Lesson:
        request, rewrite = self.lines.request(sentences, style), self.lines.rewrite(line["rewrite"])
        lesson = {(request + rewrite[:at], token): 1.0 for at, token in enumerate(rewrite)}
        for draft, mark in [(line["rewrite"], "good"), *line["marked"]]:
            weight = GOOD_WEIGHT if mark == "good" else FAULT_WEIGHT
            lesson[request + self.lines.rewrite(draft), self.marks[mark]] = weight
        return lesson

    def pair(self, before: Sequence[str], style: str, line: Example) -> Lesson:
        """That the text is not in the style, how it is rewritten, and that the rewrite is in the style."""
        return (
            self.verdict([*before, line["text"]], style, "no")
            | self.rewrite([*before, line["text"]], style, line)
            | self.verdict([*before, line["rewrite"]], style, "yes")
        )

    def as_read(self, line: Example, tidy: Callable[[str], str]) -> Example:
        """The line as the editor would be shown it, with stand-ins for whatever its rewrite has kept whole."""
        text: str = line["text"]
        rewrite: str = line.get("rewrite", text)
        spans = [span for span in (*code_spans(text), *quotation_spans(text)) if text[slice(*span)] in rewrite]
        words = [match.span() for match in regex.finditer(r"\b\p{L}{5,}\b", text) if rewrite.count(match[0]) == 1]
        if words and "rewrite" in line and self.rng.random() < KEPT:
            spans.append(self.rng.choice(words))
        hiding = stand_ins(text, spans)

        def read(draft: str) -> str:
            edits, position = [], 0
            for edit in hiding:
                if (start := draft.find(edit.old, position)) >= 0:
                    position = start + len(edit.old)
                    edits.append(Edit(start, position, edit.old, edit.new))
            return tidy(apply_edits(draft, edits))

        marked = [(read(draft), mark) for draft, mark in line.get("marked", ())]
        return (
            line
            | {"text": tidy(apply_edits(text, hiding)), "marked": marked}
            | ({"rewrite": read(rewrite)} if "rewrite" in line else {})
        )


def beginnings(lesson: Lesson) -> dict[Row, None]:
    """Every beginning of every row, once. The model reads one token for each."""
    return dict.fromkeys(row[:size] for row, _ in lesson for size in range(1, len(row) + 1))


def batches(lessons: Sequence[Lesson], seed: int = 0, size: int = TOKENS_A_STEP) -> Iterator[Lesson]:
    """The lessons, shuffled, and joined up to about `size` tokens."""
    batch: Lesson = {}
    tokens: dict[Row, None] = {}
    for lesson in random.Random(seed).sample(lessons, len(lessons)):
        if batch and len(tokens | beginnings(lesson)) > size:
            yield batch
            batch, tokens = {}, {}
        batch, tokens = batch | lesson, tokens | beginnings(lesson)
    yield batch

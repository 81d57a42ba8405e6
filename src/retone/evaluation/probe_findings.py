"""What a probe found: the texts whose label flipped and the words that flipped them, as tables and as a page."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import regex

from retone.evaluation import pages, tables
from retone.evaluation.pages import Html, tag
from retone.results import Edit, apply_edits

EXAMPLES_SHOWN, TURNS_SHOWN = 3, 500
_WORD = regex.compile(r"[\w'’]+|[^\w\s]")  # unlike `re`, this keeps a script's combining marks in their word


@dataclass(frozen=True)
class Turn:
    """Edits that change the classifier's answer for one text."""

    row: int
    text: str
    before: str
    after: str
    edits: tuple[Edit, ...]

    @property
    def output(self) -> str:
        return apply_edits(self.text, self.edits)

    @property
    def removed(self) -> set[str]:
        return set(_words(self.text) - _words(self.output))

    @property
    def added(self) -> set[str]:
        return set(_words(self.output) - _words(self.text))


@dataclass(frozen=True)
class Finding:
    """A word whose removal flips predictions away from `label`, or whose addition flips them to it."""

    word: str
    label: str
    turned: int
    alone: int  # flips that needed no other edit
    present: int  # texts that contain the word and are classified as `label`
    rows: tuple[int, ...]


@dataclass(frozen=True)
class Findings:
    texts: int
    turns: Sequence[Turn]
    removed: Sequence[Finding]
    added: Sequence[Finding]

    @classmethod
    def of(cls, texts: Mapping[int, str], answers: Mapping[int, str], turns: Sequence[Turn]) -> Findings:
        present = Counter((word, answers[row]) for row, text in texts.items() for word in _words(text))
        removed = _findings(((word, turn.before, turn) for turn in turns for word in turn.removed), present)
        added = _findings(((word, turn.after, turn) for turn in turns for word in turn.added), present)
        return cls(len(texts), turns, removed, added)

    def summary(self) -> str:
        single = sum(len(turn.edits) == 1 for turn in self.turns)
        return f"The answer turned for {len(self.turns)} of {self.texts} texts, {single} of them with one edit."

    def grids(self, top: int) -> dict[str, tables.Grid]:
        def rows(findings: Sequence[Finding]) -> list[list[str]]:
            return [[f.word, f.label, str(f.turned), str(f.alone), str(f.present)] for f in findings[:top]]

        counts = ["texts turned", "by that edit alone", "texts of that label with the word"]
        return {
            "Words taken out": (["word", "turns away from", *counts], rows(self.removed)),
            "Words put in": (["word", "turns toward", *counts], rows(self.added)),
        }

    def markdown(self, top: int) -> str:
        parts = [f"### {title}\n\n{tables.markdown(*grid)}" for title, grid in self.grids(top).items() if grid[1]]
        return "\n\n".join([self.summary(), *parts])

    def html(self, title: str, top: int) -> str:
        shown = {turn.row: pages.coloured(turn.text, turn.edits) for turn in self.turns}
        sections = [tag("p", self.summary())]
        for (heading, (header, rows)), findings in zip(
            self.grids(top).items(), (self.removed, self.added), strict=True
        ):
            examples = [
                tag("div", *(tag("div", shown[row]) for row in f.rows[:EXAMPLES_SHOWN])) for f in findings[:top]
            ]
            cells: list[list[str | Html]] = [[*row, example] for row, example in zip(rows, examples, strict=True)]
            sections += [tag("h2", heading), pages.table([*header, "examples"], cells)]
        turns = self.turns[:TURNS_SHOWN]
        listed = pages.table(
            ["row", "before", "after", "edits"], ([str(t.row), t.before, t.after, shown[t.row]] for t in turns)
        )
        return pages.page(title, *sections, tag("h2", f"Turned texts ({len(turns)} of {len(self.turns)})"), listed)

    def to_json(self) -> dict[str, Any]:
        return {**asdict(self), "turns": [{**asdict(turn), "output": turn.output} for turn in self.turns]}


def _findings(uses: Iterable[tuple[str, str, Turn]], present: Counter[tuple[str, str]]) -> list[Finding]:
    grouped = defaultdict(list)
    for word, label, turn in uses:
        grouped[word, label].append(turn)
    findings = [
        Finding(*key, len(turns), sum(len(t.edits) == 1 for t in turns), present[key], tuple(t.row for t in turns))
        for key, turns in grouped.items()
    ]
    return sorted(findings, key=lambda found: (-found.turned, -found.alone, found.present, found.word))


def _words(text: str) -> Counter[str]:
    return Counter(_WORD.findall(text.lower()))

"""What a probe found: the texts whose label flipped and the words that flipped them, as tables."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import regex

from retone.evaluation.tables import ROWS_SHOWN, Cell, Grid
from retone.results import Edit, interleave

WORDS_SHOWN, EXAMPLES_SHOWN = 15, 3
_WORD = regex.compile(r"[\w'’]+|[^\w\s]")  # unlike `re`, this keeps a script's combining marks in their word


@dataclass(frozen=True)
class Turn:
    """Edits that change the classifier's answer for one text."""

    row: int
    text: str
    output: str
    before: str
    after: str
    edits: tuple[Edit, ...]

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

    def grids(self, *, with_texts: bool) -> dict[str, Grid]:
        """The commonest words. `with_texts` adds examples of each, and a list of the turned texts."""
        edited = {turn.row: [*interleave(turn.text, turn.edits)] for turn in self.turns}

        def grid(direction: str, findings: Sequence[Finding]) -> Grid:
            header = ["word", direction, "texts turned", "by that edit alone", "texts of that label with the word"]
            rows: list[list[Cell]] = []
            for found in findings[:WORDS_SHOWN]:
                rows.append([found.word, found.label, str(found.turned), str(found.alone), str(found.present)])
                if with_texts:
                    rows[-1].append([part for row in found.rows[:EXAMPLES_SHOWN] for part in (*edited[row], "\n")])
            return [*header, "examples"] if with_texts else header, rows

        grids = {
            "Words taken out": grid("turns away from", self.removed),
            "Words put in": grid("turns toward", self.added),
        }
        if with_texts:
            rows = [(str(turn.row), turn.before, turn.after, edited[turn.row]) for turn in self.turns[:ROWS_SHOWN]]
            grids[f"Turned texts ({len(rows)} of {len(self.turns)})"] = ["row", "before", "after", "edits"], rows
        return grids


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

"""What a drafter is asked for, and what it must do."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from retone.results import TraceStep
from retone.text.prose import Sentence


@dataclass(eq=False)
class Brief:
    """One sentence to rewrite."""

    sentence: Sentence
    row: int
    number: int  # among the text's sentences
    max_edits: int | None = None
    given: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the user's own drafts, by their drafter's name
    before: str = ""  # the sentence that it follows
    one_of_many: bool = False  # its text has many sentences, so its first drafts come from a narrow beam
    redrafts: int = 0  # the most rounds of further drafts
    drafted: dict[str, Sequence[str]] = field(default_factory=dict)  # each drafter's first drafts, kept for a retry
    trace: list[TraceStep] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)  # by the name of each service that gave no answer, why


class Drafter(Protocol):
    name: str
    is_external: bool  # its drafts may be wordy, and unlike what the editor would write

    def draft(self, briefs: Sequence[Brief]) -> Sequence[Sequence[str]]:
        """Whole sentences for each brief, the most promising first."""


@runtime_checkable
class Steerable(Drafter, Protocol):
    def redraft(
        self, briefs: Sequence[Brief], blamed: Sequence[Sequence[str]], attempt: int
    ) -> Sequence[Sequence[str]]:
        """Try harder with each attempt, knowing the words that the checks blame in each sentence."""


@dataclass
class Given:
    """The user's own drafts: a column's, or those of `drafts=`."""

    name: str
    is_external: bool = True

    def draft(self, briefs: Sequence[Brief]) -> list[Sequence[str]]:
        return [brief.given.get(self.name, ()) for brief in briefs]

"""What a drafter is asked for, and what it must do."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from retone.lattice.parts import parts_of
from retone.results import TraceStep
from retone.text.prose import Message, Sentence
from retone.text.stand_ins import Span

_STRETCH = 3000  # the characters of a long text that a service is given at once


class WholeDrafts:
    """The drafts of one whole text, the user's and those of services, each cut into its sentences."""

    def __init__(self, message: Message, language: str) -> None:
        self.message, self._language = message, language
        self.parts: dict[int, dict[str, list[str]]] = {}  # by the sentence's number, and then the drafter's name

    def add(self, drafter: str, draft: str, span: Span) -> None:
        """`draft` is a rewrite of this span of the text."""
        start, end = span
        inside = {
            n: (one.start - start, one.end - start)
            for n, one in enumerate(self.message.sentences)
            if start <= one.start < end
        }
        parts = parts_of(self.message.text[start:end], [*inside.values()], draft, self._language)
        for number, part in zip(inside, parts, strict=True):
            self.parts.setdefault(number, {}).setdefault(drafter, []).append(part)

    def stretch(self, sentence: Sentence) -> Span:
        """All of the text, or of a long one the sentences around this one."""
        if len(self.message.text) <= _STRETCH:
            return 0, len(self.message.text)
        near = [one for one in self.message.sentences if one.start // _STRETCH == sentence.start // _STRETCH]
        return near[0].start, near[-1].end


@dataclass(eq=False)
class Brief:
    """One sentence to rewrite."""

    sentence: Sentence
    row: int
    number: int  # among the text's sentences
    max_edits: int | None = None
    whole: WholeDrafts | None = None  # of its text. None for a sentence that is itself a draft
    before: str = ""  # the sentence that it follows
    one_of_many: bool = False  # its text has many sentences, so it gets only one first draft
    redrafts: int = 0  # the most rounds of further drafts
    drafted: dict[str, Sequence[str]] = field(default_factory=dict)  # each drafter's first drafts, kept for a retry
    trace: list[TraceStep] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)  # by the name of each service that gave no answer, why
    refusals: dict[str, str] = field(default_factory=dict)  # by each draft that failed a check, why

    @property
    def given(self) -> Mapping[str, Sequence[str]]:
        """Its part of each draft of the whole text, by the drafter's name."""
        return self.whole.parts.get(self.number, {}) if self.whole else {}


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

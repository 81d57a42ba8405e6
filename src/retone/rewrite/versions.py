"""One version of a text: an attempt at each sentence that needed a rewrite, put together."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, repeat
from typing import NamedTuple

from retone.results import Edit
from retone.rewrite.rewrites import Rewrite
from retone.text.prose import Message, Sentence


class Attempt(NamedTuple):
    """A sentence that needed a rewrite, with the one that this version gives it."""

    number: int  # among the text's sentences
    sentence: Sentence
    rewrite: Rewrite

    @property
    def edits(self) -> list[Edit]:
        """As edits to the whole text."""
        return [edit.shifted(self.sentence.start) for edit in self.rewrite.edits]

    @property
    def rewritten(self) -> Sentence:
        return self.sentence.edited(self.rewrite.edits)

    def without(self, dropped: Collection[Edit]) -> Attempt:
        """This attempt, with the `dropped` edits taken back."""
        kept = [at for at, edit in enumerate(self.edits) if edit not in dropped]
        edits, explanation = self.rewrite.edits, self.rewrite.explanation
        own = self.rewrite._replace(
            edits=[edits[at] for at in kept], explanation=[explanation[at] for at in kept if explanation]
        )
        return self._replace(rewrite=own)


@dataclass(frozen=True)
class Version:
    source: Message
    attempts: Sequence[Attempt] = ()
    signs: Sequence[Edit] = ()  # the ratings, emoji and hashtags that are reversed by rule

    @cached_property
    def explained_edits(self) -> dict[Edit, Mapping[str, float]]:
        """Every edit in order, with its effect on each expert's energy."""
        found: dict[Edit, Mapping[str, float]] = {}
        for attempt in self.attempts:
            found.update(zip(attempt.edits, chain(attempt.rewrite.explanation, repeat({})), strict=False))
        found |= {s: {} for s in self.signs if not any(s.start < edit.end and edit.start < s.end for edit in found)}
        return dict(sorted(found.items(), key=lambda item: (item[0].start, item[0].end)))

    @property
    def edits(self) -> tuple[Edit, ...]:
        return tuple(self.explained_edits)

    @cached_property
    def message(self) -> Message:
        return self.source.edited(self.edits, {attempt.number: attempt.rewritten for attempt in self.attempts})

    @property
    def drafter(self) -> str | None:
        names = [one.rewrite.drafter for one in self.attempts if one.rewrite.edits and one.rewrite.drafter]
        return ", ".join(dict.fromkeys(names)) or ("signs" if self.edits else None)

    def leaving(self, numbers: Collection[int]) -> Version:
        """With these sentences as they were written. If that undoes every rewrite, the signs are put back too."""
        left = [one.sentence for one in self.attempts if one.number in numbers]
        attempts = [one for one in self.attempts if one.number not in numbers]
        signs = [sign for sign in self.signs if not any(one.start <= sign.start < one.end for one in left)]
        return replace(self, attempts=attempts, signs=signs if attempts or not left else ())

"""One text on its way to one set of aims: its sentences, and the rewrites found for them so far."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import chain, repeat
from typing import NamedTuple

from retone.assembly.requests import check_text
from retone.assembly.resources import Resources
from retone.drafters.brief import Brief
from retone.drafters.words.passage import with_unknown_frozen
from retone.errors import UsageError
from retone.guides.verdicts import quoted
from retone.lattice.alignment import parts_of
from retone.results import Edit, apply_edits
from retone.rewrite.checks import Fault
from retone.rewrite.sentence import GIVEN, Rewrite
from retone.settings import MAX_SAMPLES, Request
from retone.settings.schema import COLUMN, WORDS
from retone.text.prose import messages_of, sentences_of
from retone.text.words import kept_spans


class Edited(NamedTuple):
    output: str
    edits: tuple[Edit, ...] = ()
    explanation: tuple[Mapping[str, float], ...] = ()
    drafter: str | None = None
    faults: tuple[Fault, ...] = ()  # of its sentences


class Document:
    def __init__(self, resources: Resources, request: Request) -> None:
        """Raises `UsageError` for a request that cannot be run."""
        self.resources, self.request = resources, request
        text, options, settings = request.text, request.options, resources.settings
        self._kept = [*kept_spans(text, options.keep, options.keep_regex), *(request.frozen or ())]
        sentences = sentences_of(text, resources.language, [kind for kind, on in settings.protect if on], self._kept)
        if settings.drafters == (WORDS,):
            sentences = [with_unknown_frozen(resources, sentence) for sentence in sentences]
        if resources.is_tone:
            sentences = messages_of(text, sentences)
        spared = request.is_title and resources.spares_titles
        self.sentences = [sentence for sentence in sentences if sentence.editable and not spared]
        self._given = self._given_drafts()
        self.waiting: list[int] = []  # sentences that may yet be rewritten, the most telling first
        self.rewrites: dict[Brief, list[Rewrite]] = {}  # all different, best first
        self._drafted: list[dict[str, Sequence[str]]] = [{} for _ in self.sentences]
        self._signs: list[Edit] = []
        self._wave = 1
        self.owed: dict[int, str] = {}  # sentences that must be rewritten, whatever the classifier says, and why
        self.optional: set[int] = set()  # those that are rewritten only to move the classifier
        self._spare: list[int] = []  # those of them, in order, that have not yet had every try
        self.desperate = False  # whether an optional sentence's rewrite is used although it fails a check

    def turn_signs(self, edits: Sequence[Edit]) -> None:
        """Ratings, emoji and the like are turned by rule, unless they are kept."""
        free = [edit for edit in edits if not any(edit.start < end and start < edit.end for start, end in self._kept)]
        self._signs = free[: self.request.options.max_edits]

    def queue(self, against: Mapping[int, float], *, all_that_carry: bool) -> None:
        """Order these sentences by how far each leans against the aims, and leave out the neutral ones.

        With `all_that_carry`, every sentence that clearly leans goes in the first wave, needed or not.
        """
        settings, most = self.resources.settings.sentences, max(against.values(), default=0)
        order = sorted(against, key=lambda index: -against[index])
        least = max(min(settings.floor, most / 2), 0)
        self.waiting = order[:1] + [index for index in order[1:] if against[index] > least]
        clear = sum(value >= max(settings.floor, settings.share * most) for value in against.values())
        self._wave = max(clear, 1) if all_that_carry else 1

    def queue_optional(self, against: Mapping[int, float]) -> None:
        """One at a time, all the sentences that have no rewrite yet, by how far each leans against the aims."""
        done = {brief.number for brief in self.rewrites}
        self.waiting, self._wave = sorted(against.keys() - done, key=lambda index: (-against[index], index)), 1
        self.optional = set(self.waiting)
        self._spare = self.waiting[:] if len(self.waiting) > 1 and self.request.options.max_edits is None else []

    def has_more(self) -> bool:
        """Whether a sentence is waiting. Once each has had one try, those that it failed wait again, for every try."""
        if not self.waiting:
            failed = {brief.number for brief, (best, *_) in self.rewrites.items() if best.fault}
            self.waiting, self._spare = [index for index in self._spare if index in failed], []
        return bool(self.waiting)

    def next_wave(self) -> list[Brief]:
        """Briefs for the next sentences. A limit on edits is spent one sentence at a time."""
        left = self.request.options.max_edits
        self.waiting = [] if self.failure else self.waiting
        if left is not None:
            left -= len(self._signs) + sum(max(one.edit_count for one in found) for found in self._used().values())
            self.waiting = self.waiting if left > 0 else []
        count = 1 if left is not None else max(self._wave, len(self.rewrites) // 4, 1)
        wave, self.waiting = self.waiting[:count], self.waiting[count:]
        self._wave -= len(wave)
        before = ["", *(sentence.text for sentence in self.sentences)]
        self.rewrites = {brief: found for brief, found in self.rewrites.items() if brief.number not in wave}
        row = self.request.row
        return [
            Brief(self.sentences[i], row, i, left, self._given[i], before[i], self._redrafts(i), self._drafted[i])
            for i in wave
        ]

    @property
    def failure(self) -> str | None:
        """Why a service gave no drafts for a sentence that no other drafter could rewrite either."""
        unmended = (brief for brief, (best, *_) in self.rewrites.items() if best.fault or not best.edits)
        return next((why for brief in unmended for why in brief.failures.values()), None)

    @property
    def mid_wave(self) -> bool:
        return self._wave > 0 and bool(self.waiting)

    def optional_edits(self, rank: int) -> dict[Brief, list[Edit]]:
        """Those of each optional sentence's rewrite of this rank, as edits to the whole text."""
        chosen = self._chosen(rank).items()
        return {brief: _placed(brief, one) for brief, one in chosen if brief.number in self.optional and one.edits}

    def edited(self, rank: int = 0, without: Collection[Edit] = ()) -> Edited:
        """The text with each sentence's rewrite of this rank, or its best where it has no such."""
        explained: dict[Edit, Mapping[str, float]] = {}
        drafters, faults = [], []
        for brief, rewrite in self._chosen(rank).items():
            own = zip(_placed(brief, rewrite), chain(rewrite.explanation, repeat({})), strict=False)
            kept = {edit: changes for edit, changes in own if edit not in without}
            explained |= kept
            drafters += [rewrite.drafter] if kept and rewrite.drafter else []
            if fault := rewrite.fault:
                where = f"in {quoted(brief.sentence.text)}, " if len(self.sentences) > 1 else ""
                faults.append(
                    Fault(where + fault.reason, fault.binding and (bool(kept) or brief.number not in self.optional))
                )
        done = {brief.number for brief in self.rewrites}
        faults += [Fault(why, binding=True) for index, why in self.owed.items() if index not in done]
        signs = [s for s in self._signs if not any(s.start < e.end and e.start < s.end for e in explained)]
        edits = tuple(sorted([*explained, *signs], key=lambda edit: (edit.start, edit.end)))
        explanation = tuple(explained.get(edit, {}) for edit in edits if self.request.options.explain)
        drafter = ", ".join(dict.fromkeys(drafters)) or ("signs" if signs else None)
        return Edited(apply_edits(self.request.text, edits), edits, explanation, drafter, tuple(faults))

    @property
    def ranks(self) -> range:
        return range(max([1, *map(len, self.rewrites.values())]))

    def _redrafts(self, index: int) -> int | None:
        """A beam costs more the longer a text is, and the user waits for all of it."""
        long_text = self.resources.settings.drafts.long_text
        return 0 if index in self._spare else 1 if long_text and len(self.sentences) >= long_text else None

    def _used(self) -> dict[Brief, list[Rewrite]]:
        """An optional sentence is better left than spoilt, while another may yet move the classifier."""

        def usable(brief: Brief, rewrite: Rewrite) -> bool:
            spoilt = rewrite.edits and rewrite.fault and rewrite.fault.binding
            return self.desperate or brief.number not in self.optional or not spoilt

        in_order = sorted(self.rewrites.items(), key=lambda item: item[0].number)
        return {brief: own for brief, found in in_order if (own := [one for one in found if usable(brief, one)])}

    def _chosen(self, rank: int) -> dict[Brief, Rewrite]:
        return {brief: found[rank if rank < len(found) else 0] for brief, found in self._used().items()}

    def _given_drafts(self) -> list[dict[str, list[str]]]:
        """For each sentence, its part of the user's drafts: one from each column named, or else all as one."""
        drafts = self.request.drafts
        if isinstance(drafts, str) or not isinstance(drafts, Sequence) or len(drafts) > MAX_SAMPLES:
            raise UsageError(f"drafts must be a list of at most {MAX_SAMPLES} texts.")
        columns = [name for name in self.resources.settings.drafters if name.startswith(COLUMN)]
        spans = [(sentence.start, sentence.start + len(sentence.text)) for sentence in self.sentences]
        given: list[dict[str, list[str]]] = [{} for _ in spans]
        for number, draft in enumerate(drafts):
            check_text(draft, "draft")
            name = columns[min(number, len(columns) - 1)] if columns else GIVEN
            for own, part in zip(given, parts_of(self.request.text, spans, draft), strict=True):
                own.setdefault(name, []).append(part)
        return given


def _placed(brief: Brief, rewrite: Rewrite) -> list[Edit]:
    return [edit.shifted(brief.sentence.start) for edit in rewrite.edits]

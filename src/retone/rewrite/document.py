"""One text on its way to one set of aims: its sentences, and the rewrites found for them so far."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from retone.checks.checker import Fault
from retone.drafters.brief import Brief
from retone.errors import UsageError
from retone.lattice.alignment import parts_of
from retone.resources import Resources
from retone.results import Edit
from retone.rewrite.sentence import GIVEN, Rewrite
from retone.rewrite.versions import Attempt, Version
from retone.search.passage import with_unknown_frozen
from retone.settings import MAX_SAMPLES, Request
from retone.settings.schema import COLUMN, WORDS
from retone.styles.protocol import Reading
from retone.styles.requests import check_text
from retone.text.words import kept_spans

_FOREIGN = Fault("it is not in English", binding=True, advice="For another language, name a classifier with --style.")
_OUT_OF_EDITS = Fault("the limit on edits is spent", binding=True, advice="Raise --max-edits.")


class Document:
    def __init__(self, resources: Resources, request: Request) -> None:
        """Raises `UsageError` for a request that cannot be run."""
        self.resources, self.request = resources, request
        text, options, settings = request.text, request.options, resources.settings
        message = resources.read(text, [*kept_spans(text, options.keep, options.keep_regex), *(request.frozen or ())])
        sentences = () if request.is_title and resources.spares_titles else message.sentences
        if settings.drafters == (WORDS,):
            sentences = [with_unknown_frozen(resources, sentence) for sentence in sentences]
        self.sentences = [sentence for sentence in sentences if sentence.editable]
        self.message = message._replace(sentences=self.sentences)
        self._given = self._given_drafts()
        self.waiting: list[int] = []  # sentences that may yet be rewritten, the most telling first
        self.rewrites: dict[Brief, list[Rewrite]] = {}  # all different, best first
        self._drafted: list[dict[str, Sequence[str]]] = [{} for _ in self.sentences]
        self._signs: list[Edit] = []
        self.unturned_signs: list[Edit] = []  # those that the limit on edits leaves
        self._wave = 1
        self._owed: dict[int, Fault] = {}  # sentences that fail unless they are rewritten, each with why it is not yet
        self._flagged: dict[int, float] = {}  # those and the doubtful ones, each with its margin
        self.optional: set[int] = set()  # those that are rewritten only to move the classifier
        self._spare: list[int] = []  # those of them, in order, that have not yet had every try
        self.desperate = False  # whether an optional sentence's rewrite is used although it fails a check

    def flag(self, readings: Sequence[Reading], signs: Sequence[Edit]) -> None:
        """Queue every sentence that a style flags, the furthest from its aim first."""
        all_neutral = all(reading.neutral for reading in readings)  # then the text fails unless one is rewritten
        any_flagged = any(reading.flagged for reading in readings)
        for number, reading in enumerate(readings):
            if reading.flagged or (reading.doubtful and any_flagged):
                self._flagged[number] = min(reading.margin, self._flagged.get(number, reading.margin))
            if reading.wrong or reading.foreign or (reading.flagged and all_neutral):
                self._owed[number] = _FOREIGN if reading.foreign else _OUT_OF_EDITS
        self.waiting = sorted(self._flagged, key=self._flagged.__getitem__)
        self._wave = len(self.waiting)
        self.turn_signs([*self._signs, *self.unturned_signs, *signs])

    def turn_signs(self, edits: Sequence[Edit]) -> None:
        """Ratings, emoji and the like are turned by rule."""
        self._signs = [*edits][: self.request.options.max_edits]
        self.unturned_signs = [*edits][len(self._signs) :]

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

    def version(self, rank: int = 0, without: Collection[Edit] = ()) -> Version:
        """The text with each sentence's rewrite of this rank, or its best where it has no such."""
        rewrites = {number: Rewrite(fault=fault) for number, fault in self._owed.items()}
        rewrites |= {brief.number: found[rank if rank < len(found) else 0] for brief, found in self._used().items()}
        attempts = [Attempt(n, self.sentences[n], rewrite).without(without) for n, rewrite in sorted(rewrites.items())]
        needed = [one for one in attempts if one.edits or one.number in self._owed or one.number not in self.optional]
        return Version(self.message, needed, self._signs)

    @property
    def ranks(self) -> range:
        return range(max([1, *map(len, self.rewrites.values())]))

    def _redrafts(self, index: int) -> int | None:
        """A beam costs more the longer a text is, and the user waits for all of it."""
        long_text = self.resources.settings.drafts.long_text
        return 0 if index in self._spare else 1 if long_text and len(self.sentences) >= long_text else None

    def _used(self) -> dict[Brief, list[Rewrite]]:
        """A doubtful sentence is better left than spoilt. So is an optional one, while another may yet serve."""

        def usable(brief: Brief, rewrite: Rewrite) -> bool:
            if brief.number in self._flagged and brief.number not in self._owed and brief.number not in self.optional:
                return rewrite.fault is None
            spoilt = rewrite.edits and rewrite.fault and rewrite.fault.binding
            return self.desperate or brief.number not in self.optional or not spoilt

        in_order = sorted(self.rewrites.items(), key=lambda item: item[0].number)
        return {brief: own for brief, found in in_order if (own := [one for one in found if usable(brief, one)])}

    def _given_drafts(self) -> list[dict[str, list[str]]]:
        """For each sentence, its part of the user's drafts: one from each column named, or else all as one."""
        drafts = self.request.drafts
        if isinstance(drafts, str) or not isinstance(drafts, Sequence) or len(drafts) > MAX_SAMPLES:
            raise UsageError(f"drafts must be a list of at most {MAX_SAMPLES} texts.")
        columns = [name for name in self.resources.settings.drafters if name.startswith(COLUMN)]
        spans = [(sentence.start, sentence.end) for sentence in self.sentences]
        given: list[dict[str, list[str]]] = [{} for _ in spans]
        for number, draft in enumerate(drafts):
            check_text(draft, "draft")
            name = columns[min(number, len(columns) - 1)] if columns else GIVEN
            for own, part in zip(given, parts_of(self.request.text, spans, draft), strict=True):
                own.setdefault(name, []).append(part)
        return given

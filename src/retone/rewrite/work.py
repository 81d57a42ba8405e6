"""The state of rewriting one text toward one set of aims: its sentences, and the rewrites found so far."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from retone.checks.check import Fault
from retone.drafters.brief import Brief, WholeDrafts
from retone.drafters.choosing import GIVEN
from retone.errors import UsageError
from retone.results import Edit
from retone.rewrite.rewrites import Rewrite
from retone.rewrite.versions import Attempt, Version
from retone.search.passage import with_unknown_frozen
from retone.settings import MAX_SAMPLES, Request
from retone.settings.schema import COLUMN, WORDS
from retone.styles.protocol import Reading
from retone.styles.requests import check_text
from retone.styles.setup import Setup
from retone.text.prose import Sentence
from retone.text.words import kept_spans

_LONG_TEXT = 4  # sentences
_FOREIGN = Fault("it is not in English", decisive=True, advice="For another language, name a classifier with --style.")
_OUT_OF_EDITS = Fault("the limit on edits is used up", decisive=True, advice="Raise --max-edits.")


class Work:
    """A sentence's number is its place in `sentences`, which holds only those that have something to edit."""

    def __init__(self, setup: Setup, request: Request) -> None:
        """Raises `UsageError` for a request that cannot be run."""
        self._settings, options = setup.settings, request.options
        kept = [*kept_spans(request.text, options.keep, options.keep_regex), *(request.frozen or ())]
        self.original = message = setup.read(request.text, kept)
        self.glossary = setup.glossary(options.glossary)
        self.terms = self.glossary.edits(message)
        if self.terms:  # from here on, the text is the one in which they are replaced
            replaced = message._replace(hidden=kept).edited(self.terms, {})
            request, message = replace(request, text=replaced.text), setup.read(replaced.text, replaced.hidden)
        self.request = request
        sentences = setup.sentences_to_judge(message, is_title=request.is_title)
        if setup.settings.drafters == (WORDS,):
            sentences = [with_unknown_frozen(setup, sentence) for sentence in sentences]
        self.message = message._replace(sentences=[sentence for sentence in sentences if sentence.editable])
        self.drafts = WholeDrafts(self.message, setup.language.code)
        self._add_given_drafts()
        self.briefs: dict[int, Brief] = {}
        self.rewrites: dict[int, list[Rewrite]] = {}  # all different, best first
        self.read_by_editor = False
        self.flagged: dict[int, float] = {}  # the sentences that the editor wants rewritten, each with its margin
        self._required: dict[int, Fault] = {}  # the sentences that must be rewritten, and why each fails if it is not
        self.optional: set[int] = set()  # the sentences that are rewritten only to move a classifier
        self.uses_faulty_rewrites = False  # for optional sentences, as a last resort to move the classifier
        self._signs: list[Edit] = []

    @property
    def sentences(self) -> Sequence[Sentence]:
        return self.message.sentences

    def replace_sentences(self, new: Mapping[int, Sentence]) -> None:
        self.message = self.message._replace(sentences=[new.get(n, old) for n, old in enumerate(self.sentences)])

    def flag(self, readings: Sequence[Reading]) -> None:
        """Note which sentences to rewrite, from the editor's reading of each under one style."""
        self.read_by_editor = True
        all_neutral = all(reading.neutral for reading in readings)  # then the text fails unless one is rewritten
        any_flagged = any(reading.flagged for reading in readings)
        for number, reading in enumerate(readings):
            if reading.flagged or (reading.borderline and any_flagged):
                self.flagged[number] = min(reading.margin, self.flagged.get(number, reading.margin))
            if reading.foreign or (number in self.flagged and (reading.wrong or all_neutral)):
                # This fault stands only if the sentence is never drafted, which only `max_edits` can cause.
                self._required[number] = _FOREIGN if reading.foreign else _OUT_OF_EDITS

    def reverse_signs(self, edits: Sequence[Edit]) -> None:
        """Ratings, emoji and the like are reversed by rule."""
        self._signs += edits

    @property
    def reversed_signs(self) -> list[Edit]:
        return self._signs[: self.request.options.max_edits]

    @property
    def unreversed_signs(self) -> list[Edit]:
        """The signs that stay against the aim, because `max_edits` is used up."""
        return self._signs[len(self.reversed_signs) :]

    @property
    def edits_left(self) -> int | None:
        if (limit := self.request.options.max_edits) is None:
            return None
        return (
            limit - len(self.reversed_signs) - sum(max(one.edit_count for one in own) for own in self._used().values())
        )

    def brief(self, number: int, max_edits: int | None, *, quick: bool) -> Brief:
        """What drafters are told of a sentence. In a long text each gets less effort, since the user waits for all."""
        settings = self._settings.drafts
        is_long = len(self.sentences) >= _LONG_TEXT
        self.briefs[number] = Brief(
            self.sentences[number],
            self.request.row,
            number,
            max_edits,
            self.drafts,
            before=self.sentences[number - 1].text if number else "",
            one_of_many=quick or is_long,
            redrafts=0 if quick else min(settings.redrafts, 1) if is_long else settings.redrafts,
            drafted=self.briefs[number].drafted if number in self.briefs else {},
        )
        return self.briefs[number]

    @property
    def failure(self) -> str | None:
        """Why a service gave no drafts for a sentence that no other drafter could rewrite either."""
        unmended = (number for number, (best, *_) in self.rewrites.items() if best.fault or not best.edits)
        return next((why for number in unmended for why in self.briefs[number].failures.values()), None)

    def version(self, rank: int = 0, without: Collection[Edit] = ()) -> Version:
        """The text with each sentence's rewrite of this rank, or with its best if it has fewer."""
        rewrites = {number: Rewrite(fault=fault) for number, fault in self._required.items()}
        rewrites |= {number: found[rank if rank < len(found) else 0] for number, found in self._used().items()}
        attempts = [Attempt(n, self.sentences[n], rewrite).without(without) for n, rewrite in sorted(rewrites.items())]
        needed = [
            one for one in attempts if one.edits or one.number in self._required or one.number not in self.optional
        ]
        return Version(self.message, needed, self.reversed_signs)

    @property
    def ranks(self) -> range:
        return range(max([1, *map(len, self.rewrites.values())]))

    def _used(self) -> dict[int, list[Rewrite]]:
        usable = {n: [one for one in found if self._is_usable(n, one)] for n, found in sorted(self.rewrites.items())}
        return {number: found for number, found in usable.items() if found}

    def _is_usable(self, number: int, rewrite: Rewrite) -> bool:
        """A faulty rewrite is dropped if its sentence may be fine as it is, or if another sentence may do instead."""
        if number in self.optional:
            return self.uses_faulty_rewrites or not (rewrite.edits and rewrite.fault and rewrite.fault.decisive)
        return rewrite.fault is None or number in self._required or number not in self.flagged

    def _add_given_drafts(self) -> None:
        """Store the request's drafts, each under the name of its column if the drafters include any."""
        drafts = self.request.drafts
        if isinstance(drafts, str) or not isinstance(drafts, Sequence) or len(drafts) > MAX_SAMPLES:
            raise UsageError(f"drafts must be a list of at most {MAX_SAMPLES} texts.")
        columns = [name for name in self._settings.drafters if name.startswith(COLUMN)]
        for number, draft in enumerate(drafts):
            check_text(draft, "draft")
            name = columns[min(number, len(columns) - 1)] if columns else GIVEN
            self.drafts.add(name, draft, (0, len(self.request.text)))

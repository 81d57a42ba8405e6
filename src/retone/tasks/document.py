"""One text on its way to one set of aims: its sentences, and the rewrites found for them so far."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from retone.errors import UsageError
from retone.results import Edit, apply_edits
from retone.settings import MAX_TEXT_CHARACTERS, Request
from retone.tasks.rewrite import Job
from retone.tasks.toolkit import Toolkit
from retone.text.passage import Passage
from retone.text.piece_passage import PiecePassage
from retone.text.sentences import sentence_spans
from retone.text.word_passage import WordPassage
from retone.text.words import Word, find_words, kept_spans


class Sentence(NamedTuple):
    start: int
    text: str
    words: Sequence[Word]  # offsets into `text`


class Draft(NamedTuple):
    output: str
    edits: tuple[Edit, ...] = ()
    explanation: tuple[Mapping[str, float], ...] = ()


def check_text(text: object) -> None:
    if not isinstance(text, str):
        raise UsageError(f"The text must be a string, not {type(text).__name__}.")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise UsageError(f"The text has {len(text):,} characters, and the limit is {MAX_TEXT_CHARACTERS:,}. Split it.")


def editable_sentences(toolkit: Toolkit, request: Request) -> list[Sentence]:
    """The sentences that hold at least one word that may be edited."""
    text, protect = request.text, toolkit.settings.protect
    kept = kept_spans(text, request.options.keep, request.options.keep_regex)
    words = find_words(text, [kind for kind, on in protect if on], kept)
    if protect.unknown:
        spellings = [text[word.start : word.end] for word in words]
        for tokens in (toolkit.masked.tokens, *(labelling.classifier.tokens for labelling in toolkit.labellings)):
            unknown = tokens.unknown(spellings)
            words = [word._replace(editable=False) if flag else word for word, flag in zip(words, unknown, strict=True)]
    starts, sentences = [word.start for word in words], []
    for start, end in sentence_spans(text, toolkit.language.code):
        inside = words[bisect_left(starts, start) : bisect_left(starts, end)]
        own = [word._replace(start=word.start - start, end=word.end - start) for word in inside if word.end <= end]
        if any(word.editable for word in own):
            sentences.append(Sentence(start, text[start:end], own))
    return sentences


class Document:
    def __init__(self, toolkit: Toolkit, request: Request, sentences: Sequence[Sentence]) -> None:
        self.toolkit, self.request, self.sentences = toolkit, request, sentences
        self.waiting: list[int] = []  # sentences that may yet be rewritten, the most telling first
        self.jobs: dict[int, Job] = {}
        self._wave = 1

    def queue(self, against: Sequence[float], *, all_that_carry: bool) -> None:
        """Order the sentences by how far each leans against the aims, and leave out the neutral ones.

        With `all_that_carry`, every sentence that clearly leans goes in the first wave, needed or not.
        """
        settings, most = self.toolkit.settings.sentences, max(against)
        order = sorted(range(len(against)), key=lambda index: -against[index])
        least = max(min(settings.floor, most / 2), 0)
        self.waiting = order[:1] + [index for index in order[1:] if against[index] > least]
        clear = sum(value >= max(settings.floor, settings.share * most) for value in against)
        self._wave = max(clear, 1) if all_that_carry else 1

    def next_wave(self) -> list[Job]:
        """Jobs for the next sentences. A limit on edits is spent one sentence at a time."""
        left = self.request.options.max_edits
        if left is not None:
            left -= sum(max((rewrite.edit_count for rewrite in job.rewrites), default=0) for job in self.jobs.values())
            self.waiting = self.waiting if left > 0 else []
        count = 1 if left is not None else max(self._wave, len(self.jobs) // 4, 1)
        wave, self.waiting = self.waiting[:count], self.waiting[count:]
        self._wave -= len(wave)
        jobs = {index: Job(self._passage(self.sentences[index]), self.request.row, index, left) for index in wave}
        self.jobs.update(jobs)
        return [job for job in jobs.values() if job.passage.editable]

    @property
    def mid_wave(self) -> bool:
        return self._wave > 0 and bool(self.waiting)

    def draft(self, rank: int = 0) -> Draft:
        """The text with each sentence's rewrite of this rank, or its best where it has no such."""
        edits: list[Edit] = []
        explanation: list[Mapping[str, float]] = []
        for index, job in sorted(self.jobs.items()):
            if job.rewrites:
                rewrite, offset = job.rewrites[rank if rank < len(job.rewrites) else 0], self.sentences[index].start
                edits += [replace(edit, start=edit.start + offset, end=edit.end + offset) for edit in rewrite.edits]
                explanation += rewrite.explanation
        return Draft(apply_edits(self.request.text, edits), tuple(edits), tuple(explanation))

    def drafts(self) -> list[Draft]:
        """Different drafts, best first."""
        ranks = range(max([1, *(len(job.rewrites) for job in self.jobs.values())]))
        return list({draft.output: draft for draft in map(self.draft, ranks)}.values())

    def _passage(self, sentence: Sentence) -> Passage:
        toolkit = self.toolkit
        if toolkit.settings.units == "words":
            return WordPassage(sentence.text, sentence.words, toolkit.vocabulary, toolkit.language)
        ids, spans = toolkit.masked.tokens.encode_with_spans(sentence.text)
        pieces = [(token, (start, end)) for token, (start, end) in zip(ids, spans, strict=True) if end > start]
        return PiecePassage(sentence.text, sentence.words, pieces, toolkit.vocabulary, toolkit.language)

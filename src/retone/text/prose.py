"""A text's sentences, each with its words, which of them may be edited, and what a model is shown of it."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import regex

from retone.pauses import pause
from retone.results import Edit, apply_edits
from retone.text.code_lines import code_lines, command_spans
from retone.text.language import Language
from retone.text.mail import bare_name, quoted_lines, signature_lines
from retone.text.quotations import quotation_spans
from retone.text.sentences import LONGEST, line_spans, sentence_spans
from retone.text.stand_ins import Span, merged, stand_ins
from retone.text.words import KINDS, Word, code_spans, find_words, plain_form

EVERYTHING = frozenset({*KINDS, "names", "quoted"})  # every kind of text that can be protected

_CONTEXT = 400  # the context restarts after this many characters, so that a sentence costs no more in a long text
_OPENING_HANDLES = regex.compile(r"^\W?(?:@\w+\s*)+")  # the sentence itself begins after them
_INITIALS = regex.compile(r"(?r)(?<=[.!?] +)[-–—~]+ ?\p{L}+(?=\s*\Z)")  # a name signed on the last line of prose


class Sentence(NamedTuple):
    start: int
    text: str
    words: Sequence[Word] = ()  # offsets into `text`
    stand_ins: Sequence[Edit] = ()  # the edits that hide its code, quotations and kept text
    before: tuple[str, ...] = ()  # the preceding sentences, as a model is shown them

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def editable(self) -> bool:
        return any(word.editable for word in self.words)

    @property
    def shown(self) -> str:
        return apply_edits(self.text, self.stand_ins)

    def part(self, start: int, end: int) -> Sentence:
        """The part from `start` to `end`, as a sentence with no context."""
        inside = tuple(one.shifted(-start) for one in self.stand_ins if start <= one.start and one.end <= end)
        return Sentence(self.start + start, self.text[start:end], (), inside)

    def frozen(self, spans: Sequence[Span]) -> Sentence:
        """A copy in which the words in these spans are not editable, unless that would leave no editable word."""
        words = list(self.words)
        for start, end in spans:
            inside = [at for at, word in enumerate(words) if start <= word.start and word.end <= end]
            for at in inside:
                words[at] = words[at]._replace(editable=False, open_before=words[at].open_before and at == inside[0])
        return self._replace(words=words) if any(word.editable for word in words) else self

    def edited(self, edits: Sequence[Edit]) -> Sentence:
        """The sentence after these edits, with the same context. Its `words` are left empty."""
        moved = [
            one.shifted(sum(len(edit.new) - len(edit.old) for edit in edits if edit.end <= one.start))
            for one in self.stand_ins
            if not any(edit.start < one.end and one.start < edit.end for edit in edits)
        ]
        return Sentence(self.start, apply_edits(self.text, edits), (), tuple(moved), self.before)


class Message(NamedTuple):
    text: str
    sentences: Sequence[Sentence]  # those with something to edit
    hidden: Sequence[Span] = ()  # all of the text that is neither edited nor judged

    def hides(self, position: int) -> bool:
        return any(start <= position < end for start, end in self.hidden)

    def edited(self, edits: Sequence[Edit], rewrites: Mapping[int, Sentence]) -> Message:
        """The message after these edits. `rewrites` holds each changed sentence, keyed by its index."""

        def moved(position: int) -> int:
            return position + sum(len(edit.new) - len(edit.old) for edit in edits if edit.end <= position)

        sentences = [rewrites.get(number, sentence) for number, sentence in enumerate(self.sentences)]
        return Message(apply_edits(self.text, edits), sentences, [(moved(a), moved(a) + b - a) for a, b in self.hidden])


def read_message(
    text: str,
    language: Language,
    protect: Collection[str] = EVERYTHING,
    kept: Sequence[Span] = (),
    longest: int = LONGEST,
) -> Message:
    """Split the writer's own prose into sentences. The kinds of text in `protect` and the `kept` spans are frozen."""
    skipped = merged(_skipped_lines(text, language, protect))
    prose = _blanked(text, skipped)
    kept = [*kept, *command_spans(prose, language)] if "markup" in protect else kept
    quoted = [*quotation_spans(prose), *_signed(prose)] if "quoted" in protect else []
    unread = merged([*kept, *quoted, *code_spans(prose, protect)])
    words = find_words(prose, protect, [*kept, *quoted])
    masked = {(a, b) for a, b in language.masked_profanity(prose) if not any(c < b and a < d for c, d in unread)}
    words = [word._replace(editable=True) if word[:2] in masked else word for word in words]
    starts, unread_starts = [word.start for word in words], [start for start, _ in unread]
    sentences: list[Sentence] = []
    before: tuple[str, ...] = ()
    for start, end in sentence_spans(_unbroken(prose, quoted), language.code, longest):
        pause()
        inside = words[bisect_left(starts, start) : bisect_left(starts, end)]
        own = [word._replace(start=word.start - start, end=word.end - start) for word in inside if word.end <= end]
        near = unread[max(bisect_left(unread_starts, start) - 1, 0) : bisect_left(unread_starts, end)]
        spans = [(max(first, start) - start, min(last, end) - start) for first, last in near if start < last]
        sentence = Sentence(start, text[start:end], own, stand_ins(text[start:end], spans), before)
        sentence = _with_names_frozen(sentence, language) if "names" in protect else sentence
        if sentence.editable:
            sentences.append(sentence)
            before = (*before, sentence.shown) if sum(map(len, before)) < _CONTEXT else (sentence.shown,)
    if sentences[1:] and (last := sentences[-1]).text.isalpha() and "\n" in text[sentences[-2].end : last.start]:
        # A lone word on the last line may be a signature, so the model is shown it capitalised.
        sentences[-1] = last._replace(stand_ins=(Edit(0, len(last.text), last.text, last.text.title()),))
    return Message(text, sentences, merged([*skipped, *unread]))


def _skipped_lines(text: str, language: Language, protect: Collection[str]) -> Iterator[Span]:
    """Quoted replies, lines of code, and signatures."""
    spans = line_spans(text)
    lines = [text[start:end] for start, end in spans]
    numbers = code_lines(lines, language) if "markup" in protect else set()
    if "quoted" in protect:
        numbers |= quoted_lines(_without(lines, numbers), language)
        own = _without(lines, numbers)
        numbers |= (signature := signature_lines(own, language))
        if not signature and (length := bare_name(own, language)):
            last = max(number for number, line in enumerate(own) if line)
            end = spans[last][0] + len(lines[last].rstrip())
            yield end - length, end
    yield from (spans[number] for number in numbers)


def _without(lines: Sequence[str], numbers: Collection[int]) -> list[str]:
    return ["" if number in numbers else line.strip() for number, line in enumerate(lines)]


def _signed(text: str) -> list[Span]:
    return [found.span()] if (found := _INITIALS.search(text, max(len(text.rstrip()) - LONGEST, 0))) else []


def _blanked(text: str, spans: Sequence[Span]) -> str:
    return apply_edits(text, [Edit(start, end, "", " " * (end - start)) for start, end in spans])


def _unbroken(text: str, quotations: Sequence[Span]) -> str:
    """Replace sentence-ending marks inside quotations with commas, so that no quotation is split."""
    insides = [(start + 1, end - 2) for start, end in merged(quotations) if end - start > 3]
    return apply_edits(text, [Edit(a, b, "", regex.sub(r"[.!?]", ",", text[a:b])) for a, b in insides])


def _with_names_frozen(sentence: Sentence, language: Language) -> Sentence:
    """Freeze the words that look like names.

    A name is a run of capitalised words, or a single one in mid-sentence. After a copula, a negation or an intensifier
    ("is Great", "very Bad"), a single capitalised word is taken for emphasis instead.
    """
    typed = [sentence.text[word.start : word.end] for word in sentence.words]
    plain = [plain_form(word) for word in typed]
    capital = [
        word[0].isupper() and not word.isupper() and not language.is_grammatical(form)
        for word, form in zip(typed, plain, strict=True)
    ]
    content = sum(not language.is_grammatical(form) for form in plain)
    headline = sum(capital) == content != 1 and language.copulas.isdisjoint(typed)
    if language.capital_nouns or headline:
        return sentence

    def joined(left: int) -> bool:
        if not 0 <= left < len(typed) - 1 or not (capital[left] and capital[left + 1]):
            return False
        return sentence.text[sentence.words[left].end : sentence.words[left + 1].start] == " "

    def is_name(at: int) -> bool:
        before = _OPENING_HANDLES.sub("", sentence.text[: sentence.words[at].start]).rstrip()
        stressed = plain[at - 1] in language.copulas or language.leans_on_next(plain[at - 1])
        return capital[at] and (joined(at - 1) or joined(at) or (before[-1:].isalnum() and not stressed))

    words = [
        word._replace(editable=False, open_before=word.open_before and not joined(at - 1), guessed=word.editable)
        if is_name(at)
        else word
        for at, word in enumerate(sentence.words)
    ]
    return sentence._replace(words=words)

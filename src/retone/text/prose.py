"""A text's sentences, each with its words and which of them may be edited."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Sequence
from typing import NamedTuple

from retone.text.language import Language
from retone.text.sentences import LONGEST, sentence_spans
from retone.text.words import Word, find_words, plain_form


class Sentence(NamedTuple):
    start: int
    text: str
    words: Sequence[Word]  # offsets into `text`

    @property
    def editable(self) -> bool:
        return any(word.editable for word in self.words)


def sentences_of(
    text: str, language: Language, protect: Collection[str], kept: Sequence[tuple[int, int]] = ()
) -> list[Sentence]:
    """Every sentence. The kinds in `protect`, which may hold "names", and the `kept` spans are frozen."""
    words = find_words(text, protect, kept)
    starts, sentences = [word.start for word in words], []
    for start, end in sentence_spans(text, language.code):
        inside = words[bisect_left(starts, start) : bisect_left(starts, end)]
        own = [word._replace(start=word.start - start, end=word.end - start) for word in inside if word.end <= end]
        sentence = Sentence(start, text[start:end], own)
        sentences.append(_with_names_frozen(sentence, language) if "names" in protect else sentence)
    return sentences


def messages_of(text: str, sentences: Sequence[Sentence]) -> list[Sentence]:
    """The editable sentences, with those that follow each other on a line joined as far as `LONGEST` allows."""
    messages: list[Sentence] = []
    for sentence in filter(lambda sentence: sentence.editable, sentences):
        last, end = messages[-1] if messages else None, sentence.start + len(sentence.text)
        if last and end - last.start <= LONGEST and not text[last.start + len(last.text) : sentence.start].strip(" "):
            shift = sentence.start - last.start
            words = [word._replace(start=word.start + shift, end=word.end + shift) for word in sentence.words]
            messages[-1] = Sentence(last.start, text[last.start : end], [*last.words, *words])
        else:
            messages.append(sentence)
    return messages


def _with_names_frozen(sentence: Sentence, language: Language) -> Sentence:
    """A name is a run of capitalised words, or one that neither opens the sentence nor is said of something."""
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
        before = sentence.text[: sentence.words[at].start].rstrip()
        stressed = plain[at - 1] in language.copulas or language.leans_on_next(plain[at - 1])
        return capital[at] and (joined(at - 1) or joined(at) or (before[-1:].isalnum() and not stressed))

    words = [
        word._replace(editable=False, open_before=word.open_before and not joined(at - 1), guessed=word.editable)
        if is_name(at)
        else word
        for at, word in enumerate(sentence.words)
    ]
    return sentence._replace(words=words)

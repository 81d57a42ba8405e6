"""A sentence as the word search's space."""

from __future__ import annotations

from retone.models.classifier import Classifier
from retone.sampling import State
from retone.styles.setup import Setup
from retone.text.passage import Passage
from retone.text.piece_passage import PiecePassage
from retone.text.prose import Sentence
from retone.text.word_passage import WordPassage


def passage_of(setup: Setup, sentence: Sentence, *, punctuation: bool = False) -> Passage:
    sentence = with_unknown_frozen(setup, sentence)
    if setup.settings.units == "words":
        return WordPassage(sentence.text, sentence.words, setup.writable.vocabulary, setup.language)
    ids, spans = setup.models.masked.tokens.encode_with_spans(sentence.text)
    pieces = [(token, (start, end)) for token, (start, end) in zip(ids, spans, strict=True) if end > start]
    return PiecePassage(
        sentence.text, sentence.words, pieces, setup.writable.vocabulary, setup.language, punctuation=punctuation
    )


def with_unknown_frozen(setup: Setup, sentence: Sentence) -> Sentence:
    """A word that one of the search's models cannot spell is not theirs to judge."""
    words = sentence.words
    if setup.settings.protect.unknown:
        spellings = [sentence.text[word.start : word.end] for word in words]
        guides = [labelling.guide for labelling in setup.labellings]
        for tokens in (
            setup.models.masked.tokens,
            *(guide.tokens for guide in guides if isinstance(guide, Classifier)),
        ):
            unknown = tokens.unknown(spellings)
            words = [word._replace(editable=False) if flag else word for word, flag in zip(words, unknown, strict=True)]
    return sentence._replace(words=words)


def words_of(state: State) -> WordPassage:
    """The sampler knows a space only by its protocol, and moves on whole words need more."""
    assert isinstance(state.space, WordPassage)
    return state.space

"""Turning a sentence into the space of slots that the word search edits."""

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
    vocabulary, language = setup.writable.vocabulary, setup.language
    if setup.settings.units == "words":
        return WordPassage(sentence.text, sentence.words, vocabulary, language)
    tokens = setup.models.masked.tokens
    return PiecePassage(sentence.text, sentence.words, tokens, vocabulary, language, punctuation=punctuation)


def with_unknown_frozen(setup: Setup, sentence: Sentence) -> Sentence:
    """Freeze any word that is an unknown token to one of the search's models, since that model cannot score it."""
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
    """The state's space as a `WordPassage`: moves on whole words need more than the `Space` protocol offers."""
    assert isinstance(state.space, WordPassage)
    return state.space

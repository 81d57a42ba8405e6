"""Which of a model's tokens a search may bring into a text."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import regex
import torch
from torch import Tensor

from retone.errors import ModelError
from retone.models.cache import ModelCache
from retone.models.speller import Speller
from retone.settings import Settings
from retone.text.language import Language
from retone.text.piece_passage import CONTINUES
from retone.text.vocabulary import Vocabulary

_PROSE = regex.compile(r" ?[\p{L}\p{M}\d$&]+|[,.!?;:%'’-]\p{L}*")  # no brackets, quotes or line breaks to leave open


class Writable:
    def __init__(self, models: ModelCache, language: Language, settings: Settings) -> None:
        self._models, self._language, self._settings = models, language, settings
        self._prose: dict[Speller, Tensor] = {}

    @cached_property
    def vocabulary(self) -> Vocabulary:
        """The masked LM's word pieces, or its whole words."""
        masked = self._models.masked
        pieces = masked.tokens.pieces
        if self._settings.units == "pieces":
            if not any(piece.startswith(CONTINUES) for piece in pieces):
                raise ModelError(f'units = "pieces" needs a WordPiece model such as BERT, not {masked.name}.')
            return Vocabulary(pieces)
        words = masked.tokens.whole_words()
        if not self._language.capital_nouns:  # a word's place decides its case, and the model does not
            words = {token: word for token, word in words.items() if word.islower()}
        return Vocabulary([words.get(token, "") for token in range(len(pieces))])

    def allowed(self, avoid: Sequence[str]) -> Tensor:
        """[vocabulary]: the masked LM's units that may be brought in."""
        return _without(self._words, self.vocabulary.spellings, [word.strip() for word in avoid])

    def allowed_tokens(self, speller: Speller, avoid: Sequence[str]) -> Tensor:
        """[vocabulary]: the tokens of a causal LM that a continuation may hold."""
        if speller not in self._prose:
            self._prose[speller] = torch.tensor([*map(self._is_prose, speller.spellings)])
        return _without(self._prose[speller], speller.spellings, [f" {word.strip()}" for word in avoid])

    @cached_property
    def _words(self) -> Tensor:
        return torch.tensor([*map(self._is_word, self.vocabulary.spellings)])

    def _is_word(self, spelling: str) -> bool:
        word, language = spelling.removeprefix(CONTINUES), self._language
        is_word = word.isalpha() and (len(spelling) > 1 or word in language.function_words)
        return is_word and (word.isascii() or language.in_script(word)) and self._is_decent(word)

    def _is_prose(self, spelling: str) -> bool:
        return _PROSE.fullmatch(spelling) is not None and (spelling[0] != " " or self._is_decent(spelling[1:]))

    def _is_decent(self, word: str) -> bool:
        return self._settings.words.allow_profanity or not self._language.is_profane(word)


def _without(allowed: Tensor, spellings: Sequence[str], avoid: Sequence[str]) -> Tensor:
    avoided = {word.casefold() for word in avoid}
    return allowed & torch.tensor([text.casefold() not in avoided for text in spellings]) if avoided else allowed

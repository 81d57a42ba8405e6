"""How a causal language model's tokens are written."""

from __future__ import annotations

from functools import cached_property

import torch
from torch import Tensor

from retone.models.tokens import Tokens


class Speller:
    """`size` is the number of the model's logits, which may be more than its tokenizer has tokens."""

    def __init__(self, tokens: Tokens, size: int) -> None:
        self.tokens, self._size = tokens, size

    @cached_property
    def spellings(self) -> list[str]:
        """What each token adds to a text, with any space before it. Empty for markers and for parts of a character."""
        anchor = self.tokens.encode(["a"], special=False)[0]  # SentencePiece drops the space of a text's first token
        size, markers = self._size, self.tokens.marker_ids
        lead, *texts = self.tokens.decode([anchor, *([*anchor, token] for token in range(min(size, self.tokens.size)))])
        found = ["" if token in markers or "\ufffd" in text else text[len(lead) :] for token, text in enumerate(texts)]
        return found + [""] * (size - len(found))

    @cached_property
    def joins_word(self) -> Tensor:
        """[vocabulary]: the tokens that would become part of a word before them."""
        return torch.tensor([text[:1].isalnum() for text in self.spellings])

    @cached_property
    def opens_word(self) -> Tensor:
        """[vocabulary]: the tokens that are a space and the start of a word."""
        return torch.tensor([text[:1] == " " and text[1:2].isalnum() for text in self.spellings])

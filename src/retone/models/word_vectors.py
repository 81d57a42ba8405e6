"""A masked language model's input embeddings, as a measure of how alike two words are."""

from __future__ import annotations

from functools import lru_cache

import torch
from torch import Tensor
from torch.nn.functional import normalize

from retone.models.masked import MaskedLM


class WordVectors:
    def __init__(self, model: MaskedLM) -> None:
        self._tokens, self._table = model.tokens, model.embeddings
        self._centre = self._table[:: max(len(self._table) // 2000, 1)].mean(0)
        self._lengths = torch.cat([(part - self._centre).norm(dim=1) for part in self._table.split(2048)])
        self._vector = lru_cache(4096)(self._embed)

    def cosine(self, word: str, other: str) -> float:
        return float(self._vector(word) @ self._vector(other))

    def cosines(self, word: str, tokens: Tensor) -> Tensor:
        """[tokens], and 0 for an id that the model lacks."""
        known = (tokens >= 0) & (tokens < len(self._table))
        rows = tokens * known
        return (self._table[rows] - self._centre) @ self._vector(word) / self._lengths[rows] * known

    def to_every_token(self, words: list[str]) -> Tensor:
        """[words, vocabulary]: the cosines, and 0 for no word."""
        vectors = torch.stack([self._vector(word) for word in words])
        return (vectors @ self._table.T - (vectors @ self._centre)[:, None]) / self._lengths

    def _embed(self, word: str) -> Tensor:
        row = self._tokens.encode([word and f" {word}"], special=False)[0]
        return normalize((self._table[row] - self._centre).sum(0), dim=0)

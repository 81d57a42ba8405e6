"""A causal language model as a writer: how each token is spelt, and the odds of the next one."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from retone.models.batching import pad
from retone.models.causal import CausalLM
from retone.models.meter import METER
from retone.models.runtime import Runtime
from retone.models.shared import shared
from retone.models.tokens import Tokens


class Speller:
    """How each of a causal model's `size` tokens is written."""

    def __init__(self, tokens: Tokens, size: int) -> None:
        self.tokens, self._size = tokens, size

    @cached_property
    def spellings(self) -> list[str]:
        """What each token adds to a text, with any space before it. Empty for markers and for parts of a character."""
        tokenizer, size = self.tokens.tokenizer, self._size
        anchor = self.tokens.encode(["a"], special=False)[0]  # SentencePiece drops the space of a text's first token
        rows = [anchor, *([*anchor, token] for token in range(min(size, len(tokenizer))))]
        backend = getattr(tokenizer, "backend_tokenizer", None)
        lead, *texts = backend.decode_batch(rows, False) if backend else tokenizer.batch_decode(rows)
        markers = {*tokenizer.all_special_ids, *tokenizer.added_tokens_decoder}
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


class Decoder(Speller):
    def __init__(self, name: str, runtime: Runtime) -> None:
        self.name, self.lm = name, shared(CausalLM, name, runtime)
        super().__init__(self.lm.tokens, len(self.lm.output_weight))

    def reading(self) -> Reading:
        return Reading(self.lm)


class Reading:
    """Next-token logits. Where each row is one of the last call's rows and one more token, only that token is run."""

    def __init__(self, lm: CausalLM) -> None:
        self._lm = lm
        self._rows: dict[tuple[int, ...], int] = {}
        self._cache: Any = None
        # transformers renamed it within version 5.
        self._cache_name = cache_name(lm.body)
        self._mask = torch.empty(0)

    def next_logits(self, rows: Sequence[tuple[int, ...]], wanted: Sequence[int] | None = None) -> Tensor:
        """[rows, vocabulary] on the model's device, or only the `wanted` rows. All are kept for the next call."""
        hidden = self._read(rows)
        with METER.count(0):
            return self._lm.logits(hidden if wanted is None else hidden[list(wanted)])

    def _read(self, rows: Sequence[tuple[int, ...]]) -> Tensor:
        """[rows, width]: the hidden state after each row."""
        lm, device = self._lm, self._lm.runtime.device
        stems = list(dict.fromkeys(row[:-1] for row in rows))
        if any(stem not in self._rows for stem in stems) and all(stems) and 2 * len(stems) <= len(rows):
            self._read(stems)
        parents = [self._rows.get(row[:-1], -1) for row in rows]
        fresh = min(parents) < 0
        self._rows = {}  # should the model fail, the cache is of no use
        with METER.count(len(rows) - (0 if fresh else len(stems))), torch.no_grad():  # a decoded sequence is one call
            if fresh:
                ids, self._mask = (part.flip(1) for part in pad([row[::-1] for row in rows], 0, device))  # on the left
                self._cache = None
            else:
                if parents != list(range(len(self._mask))):
                    order = torch.tensor(parents, device=device)
                    self._cache.reorder_cache(order)
                    self._mask = self._mask[order]
                ids = torch.tensor([row[-1:] for row in rows], device=device)
                self._mask = torch.cat([self._mask, torch.ones_like(ids)], 1)
            positions = (self._mask.cumsum(1) - 1).clamp(min=0)[:, -ids.shape[1] :]
            inputs = {"input_ids": ids, "attention_mask": self._mask, "position_ids": positions}
            found = lm.body(**inputs, **{self._cache_name: self._cache}, use_cache=True)
            self._cache, self._rows = found[self._cache_name], {row: index for index, row in enumerate(rows)}
            return lm.states(found)[:, -1]


def cache_name(model: Any) -> str:
    """The argument that takes a model's attention cache, which transformers renamed within version 5."""
    return "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"

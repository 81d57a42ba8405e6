"""An expert that keeps a rewrite close in meaning to its source."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from retone.models.encoder import SentenceEncoder
from retone.models.memo import Memo
from retone.sampling import Expert, State


class Similarity(Expert):
    """1 - the cosine between the sentence's embedding and the source's."""

    def __init__(self, encoder: SentenceEncoder) -> None:
        self._embed = Memo[str, Tensor](lambda texts: list(encoder.embed(texts)))

    def energy(self, states: Sequence[State]) -> Tensor:
        vectors = torch.stack(self._embed([text for state in states for text in (state.source.text, state.text)]))
        return 1 - (vectors[::2] * vectors[1::2]).sum(1)

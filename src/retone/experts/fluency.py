"""Fluency: how much more a language model is surprised by the rewrite than by its source."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from retone.experts.memo import Memo
from retone.models.causal import CausalLM
from retone.models.masked import MaskedLM
from retone.sampling import Expert, State
from retone.settings.schema import FluencyTerm
from retone.text.tidy import tidied
from retone.text.vocabulary import EMPTY

Surprisal = Callable[[list[str]], list[float]]


class Fluency(Expert):
    """A shorter text is always likelier, so each word lost costs `word_lost`, and the gain stops at `floor`."""

    def __init__(self, surprisal: Surprisal, settings: FluencyTerm) -> None:
        self.settings = settings
        self._surprisal = Memo[str, float](surprisal)

    def energy(self, states: Sequence[State]) -> Tensor:
        values = self._surprisal([tidied(text) for state in states for text in (state.source.text, state.text)])
        lost = torch.tensor([max(state.units.count(EMPTY) - state.space.source.count(EMPTY), 0) for state in states])
        change = torch.tensor(values, dtype=torch.float64).view(-1, 2).diff()[:, 0]
        return (change + self.settings.word_lost * lost).clamp(min=self.settings.floor)

    def salience(self, states: Sequence[State]) -> list[Tensor]:
        """A loss of fluency is put down to the edits and the words beside them."""
        found = []
        for state, energy in zip(states, self.energy(states).tolist(), strict=True):
            near = torch.zeros(len(state.units))
            for slot in state.changes_from(state.source):
                near[max(slot - 2, 0) : slot + 3] += 1
            near *= torch.tensor(state.units) != EMPTY
            found.append(max(energy, 0) * near / near.sum().clamp(min=1))
        return found


def causal_surprisal(model: CausalLM, settings: FluencyTerm, *, shortcuts: bool = True) -> Surprisal:
    """-log p of each text, less the `rarity` share of what its tokens would cost with no context."""

    def surprisal(texts: list[str]) -> list[float]:
        rows = [[model.start_id, *ids][: model.tokens.window] for ids in model.tokens.encode(texts, special=False)]
        values = model.surprisals(rows, common=settings.common_tokens or None, share_prefixes=shortcuts)
        return [sum(row) - settings.rarity * sum(map(_rarity, ids[1:])) for row, ids in zip(values, rows, strict=True)]

    return surprisal


def _rarity(token: int) -> float:
    """Zipf's law. A byte-level BPE vocabulary lists 256 bytes, then its merges from the most frequent down."""
    return math.log(max(token - 256, 0) + 10)


def masked_surprisal(model: MaskedLM) -> Surprisal:
    """Minus the pseudo-log-likelihood of each text: one masked pass for each token."""
    before, after = model.tokens.markers

    def surprisal(texts: list[str]) -> list[float]:
        rows = [ids[: model.tokens.window - len(before + after)] for ids in model.tokens.encode(texts, special=False)]
        masked = [[*before, *ids[:i], model.mask_id, *ids[i + 1 :], *after] for ids in rows for i in range(len(ids))]
        features = iter(model.features(masked))
        return [
            -float(model.logits([next(features) for _ in ids]).log_softmax(1)[range(len(ids)), ids].sum())
            if ids
            else 0.0
            for ids in rows
        ]

    return surprisal

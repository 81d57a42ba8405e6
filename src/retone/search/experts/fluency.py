"""Fluency: how much more a language model is surprised by the rewrite than by its source."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import islice

import torch
from rapidfuzz.distance import Levenshtein, Postfix
from torch import Tensor
from torch.nn.functional import cross_entropy

from retone.models.batching import sent
from retone.models.cache import ModelCache
from retone.models.masked import MaskedLM
from retone.models.memo import Memo
from retone.models.scoring import surprisals
from retone.sampling import Expert, State
from retone.text.tidy import tidied
from retone.text.vocabulary import EMPTY

Surprise = Callable[[Sequence[tuple[str, str]]], list[float]]  # each rewrite's surprisal minus its source's
_Masked = tuple[tuple[int, ...], int]  # tokens, and the position to mask

_BEYOND_FLOOR = 0.25  # the fraction of a gain beyond `floor` that still counts, so the more fluent text still wins
_TOKENS_PAST_THE_EDIT = 3  # faults of grammar show within these, and later tokens mostly add noise


class Fluency(Expert):
    """Language models favour short, bland text, so each lost word costs `word_lost` and gains past `floor` shrink."""

    def __init__(self, surprise: Surprise, *, word_lost: float, floor: float) -> None:
        self._surprise, self._word_lost, self._floor = surprise, word_lost, floor

    def energy(self, states: Sequence[State]) -> Tensor:
        pairs = [(tidied(state.source.text), tidied(state.text)) for state in states]
        differing = [(old, new) for old, new in pairs if old != new]
        surprises = dict(zip(differing, self._surprise(differing) if differing else (), strict=True))
        lost = torch.tensor([max(len(old.split()) - len(new.split()), 0) for old, new in pairs])
        change = torch.tensor([surprises.get(pair, 0.0) for pair in pairs]).double() + self._word_lost * lost
        return torch.maximum(change, self._floor + _BEYOND_FLOOR * (change - self._floor))

    def salience(self, states: Sequence[State]) -> list[Tensor]:
        """Attribute any loss of fluency to the edited slots and the words next to them."""
        found = []
        for state, energy in zip(states, self.energy(states).tolist(), strict=True):
            near = torch.zeros(len(state.units))
            for slot in state.changes_from(state.source):
                near[max(slot - 2, 0) : slot + 3] += 1
            near *= torch.tensor(state.units) != EMPTY
            found.append(max(energy, 0) * near / near.sum().clamp(min=1))
        return found


class CausalSurprise:
    """-log p, up to a few tokens past the last edit.

    The model first reads `cue`, so that it expects the target style and does not favour the more common one.
    """

    def __init__(self, models: ModelCache, cue: str) -> None:
        self.model, self._space = models.scorer(tidied(cue)), " " if cue else ""

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        rows = self.model.tokens.encode([self._space + text for pair in pairs for text in pair], special=False)
        sources, rewrites = rows[::2], rows[1::2]
        unread = [
            max(Postfix.similarity(old, new) - _TOKENS_PAST_THE_EDIT, 0) if old != new else 0
            for old, new in zip(sources, rewrites, strict=True)
        ]
        cut = [row[: len(row) - count] for row, count in zip(rewrites, unread, strict=True)]
        values = surprisals(self.model, [*sources, *cut])
        return [
            sum(new) - sum(old[: len(source) - count])
            for old, new, source, count in zip(values, values[len(pairs) :], sources, unread, strict=False)
        ]


class MaskedSurprise:
    """Minus the pseudo-log-likelihood of the edited tokens and their neighbours: one masked pass for each."""

    def __init__(self, model: MaskedLM) -> None:
        self.model = model
        self._values = Memo[_Masked, float](self._surprisals)

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        rows = [
            tuple(ids) for ids in self.model.tokens.encode([text for pair in pairs for text in pair], special=False)
        ]
        windows = []
        for old, new in zip(rows[::2], rows[1::2], strict=True):
            edits = [edit for edit in Levenshtein.opcodes(old, new) if edit.tag != "equal"]
            windows.append(self._near(old, [(edit.src_start, edit.src_end) for edit in edits]))
            windows.append(self._near(new, [(edit.dest_start, edit.dest_end) for edit in edits]))
        values = iter(self._values([masked for window in windows for masked in window]))
        totals = [sum(islice(values, len(window))) for window in windows]
        return [new - old for old, new in zip(totals[::2], totals[1::2], strict=True)]

    def _near(self, row: tuple[int, ...], spans: Sequence[tuple[int, int]]) -> list[_Masked]:
        return [(row, at) for at in range(len(row)) if any(start - 1 <= at <= end for start, end in spans)]

    def _surprisals(self, places: list[_Masked]) -> list[float]:
        model, tokens = self.model, sent([row[at] for row, at in places], self.model.runtime.device)
        features = model.features([model.between(row[:at], row[at + 1 :]) for row, at in places])
        (found,) = model.reduced(features, lambda logits, run: [cross_entropy(logits, tokens[run], reduction="none")])
        return found.tolist()

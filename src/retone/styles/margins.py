"""A classifier's logits, as margins toward one aim."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from retone.models.classifier import Classifier
from retone.models.memo import Memo
from retone.sampling import State
from retone.styles.aims import Aim, UsersGuide
from retone.text.vocabulary import EMPTY

Margins = Callable[[Sequence[str]], list[float]]


class Gradient(NamedTuple):
    margin: float
    by_slot: Tensor  # [slots, width]: the margin's gradient, summed over each slot's pieces


class ClassifierScores:
    """A classifier's margins for texts, words and slots. With `raw`, the aim's raw logits take their place."""

    def __init__(self, aim: Aim, *, raw: bool = False) -> None:
        assert isinstance(aim.labelling.guide, UsersGuide)
        self.aim, self.guide = aim, aim.labelling.guide
        self.has_gradients = isinstance(self.guide, Classifier)
        self._measure = aim.raw_logit if raw else aim.margin
        self.margins = Memo[str, float](self._margins)
        self.gradients = Memo[State, Gradient](self._gradients)
        self._word_margins = Memo[str, float](lambda words: self._measure(self.guide.word_logits(words)).tolist())

    def word_margins(self, words: Sequence[str]) -> Tensor:
        """The margin of each word on its own, and 0 for no word."""
        found = iter(self._word_margins([word for word in words if word]))
        return torch.tensor([next(found) if word else 0.0 for word in words])

    def blame(self, states: Sequence[State]) -> list[Tensor]:
        """For each state, weights [slots] that sum to 1 and are largest for the words most opposed to the aim."""
        words = [state.space.spell(unit) for state in states for unit in state.units]
        by_slot = self.word_margins(words).split([len(state.units) for state in states])
        return [
            (-margins / 2).masked_fill(torch.tensor(state.units) == EMPTY, -1e4).softmax(0)
            for state, margins in zip(states, by_slot, strict=True)
        ]

    def pulls(self, states: Sequence[State]) -> list[Tensor]:
        """For each state, [slots]: the gradient's norm or, with no gradients, the margin gained by deleting a slot."""
        if self.has_gradients:
            return [gradient.by_slot.norm(dim=1) for gradient in self.gradients(states)]
        rows = [
            [state.text[:start] + state.text[end:] for start, end in state.space.spans(state.units)] for state in states
        ]
        without = torch.tensor(self.margins([text for row in rows for text in row])).split([len(row) for row in rows])
        return [
            (row - whole).clamp(min=0)
            for row, whole in zip(without, self.margins([s.text for s in states]), strict=True)
        ]

    def _margins(self, texts: list[str]) -> list[float]:
        return self._measure(self.guide.logits(texts)).tolist()

    def _gradients(self, states: list[State]) -> list[Gradient]:
        classifier = self.aim.labelling.classifier
        encoded = [classifier.tokens.encode_with_spans(state.text) for state in states]
        found = classifier.gradients([ids for ids, _ in encoded], self._measure)
        gradients = []
        for state, (_, token_spans), (margin, by_token) in zip(states, encoded, found, strict=True):
            slots = torch.tensor(state.space.spans(state.units))[:, None]  # [slots, 1, 2]
            tokens = torch.tensor(token_spans).view(1, -1, 2)[:, : len(by_token)]  # [1, tokens, 2]
            overlaps = torch.minimum(slots[..., 1], tokens[..., 1]) > torch.maximum(slots[..., 0], tokens[..., 0])
            gradients.append(Gradient(margin, overlaps.float() @ by_token[: tokens.shape[1]]))
        return gradients

"""MuCoLa's loss and constraints, all over one causal LM's embeddings."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from retone.models.memo import Memo
from retone.models.soft_tokens import TiedModel, loss_gradients
from retone.search.continuous import Point, Slope, TokenGrid
from retone.styles.aims import Aim


class LanguageModelLoss:
    """The summed negative log-likelihood. Tokens before the first free one are a constant, and are left out."""

    def __init__(self, lm: TiedModel) -> None:
        self.lm, self.slopes = lm, Memo[Point, Slope](self._compute)

    def _compute(self, points: list[Point]) -> list[Slope]:
        firsts = [min(point.layout.free, default=0) for point in points]
        found = loss_gradients(self.lm, [point.tokens for point in points], firsts)
        return [Slope(loss, _at_free(point, rows)) for point, (loss, rows) in zip(points, found, strict=True)]


class AgainstAim:
    """logit(other) - logit(target), by a classifier that reads the LM's own embeddings."""

    def __init__(self, aim: Aim) -> None:
        self.aim, self.slopes = aim, Memo[Point, Slope](self._compute)

    def _compute(self, points: list[Point]) -> list[Slope]:
        classifier = self.aim.labelling.classifier
        before, after = classifier.tokens.markers
        found = classifier.gradients([[*before, *point.tokens, *after] for point in points], self.aim.margin)
        return [
            Slope(-margin, -_at_free(point, rows[len(before) :]))
            for point, (margin, rows) in zip(points, found, strict=True)
        ]


class Drift:
    """The similarity constraint for rewriting: how far each embedding has moved back along its source's direction.

    Its gradient is constant, so a large multiplier both pulls changed positions back and holds unchanged ones in place.
    """

    def __init__(self, grid: TokenGrid) -> None:
        self.grid = grid
        self._centre = grid.table.mean(0).cpu()  # the mean embedding says nothing about any one word

    def slopes(self, points: Sequence[Point]) -> list[Slope]:
        found = []
        for layout, tokens in points:
            source, current = self.grid.embed(layout, layout.start), self.grid.embed(layout, tokens)
            directions = normalize(source - self._centre)
            found.append(Slope(float(((source - current) * directions).sum(1).clamp(min=0).sum()), -directions))
        return found


def _at_free(point: Point, gradient: Tensor) -> Tensor:
    """The gradient at the editable positions. It is zero at any that lie beyond the model's context window."""
    whole = pad(gradient, (0, 0, 0, max(len(point.tokens) - len(gradient), 0)))
    return whole[torch.tensor(list(point.layout.free), dtype=torch.long)]

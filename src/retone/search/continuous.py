"""MuCoLa (Kumar et al. 2022): Langevin steps among embeddings, under constraints with Lagrange multipliers.

Each step ends at the nearest rows of the embedding table, and none is ever rejected, so this is search, not sampling.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from retone.sampling import Chain, Energy, Info, State
from retone.settings.mucola import MucolaOptions

Tokens = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Layout:
    """One text as rows of the embedding table."""

    start: Tokens
    free: Mapping[int, int]  # for each position that may move, the index of its set of allowed rows
    state: Callable[[Tokens], State]


class Point(NamedTuple):
    layout: Layout
    tokens: Tokens


class Slope(NamedTuple):
    value: float
    gradient: Tensor  # [free positions, width]


class ContinuousExpert(Protocol):
    @property
    def slopes(self) -> Callable[[Sequence[Point]], Sequence[Slope]]:
        """Gives the value at each point, and its gradient at the embeddings of the free positions."""


class Constraint(NamedTuple):
    expert: ContinuousExpert
    bound: float  # ε: the constraint holds where the expert's value is at most this


class TokenGrid:
    """The embedding table, and the sets of its rows that positions may take."""

    def __init__(self, table: Tensor, row_sets: Sequence[Tensor]) -> None:
        self.table, self._row_sets = table, row_sets
        self._vectors = [table[rows.to(table.device)] for rows in row_sets]
        self._half_norms = [vectors.square().sum(1) / 2 for vectors in self._vectors]

    def embed(self, layout: Layout, tokens: Tokens) -> Tensor:
        """[free positions, width]"""
        return self.table[[tokens[position] for position in layout.free]].cpu()

    def snap(self, layouts: Sequence[Layout], vectors: Sequence[Tensor]) -> list[Point]:
        """Each free position's nearest row, among its set and the row that it started at."""
        tokens = [list(layout.start) for layout in layouts]
        by_set: dict[int, list[tuple[int, int, Tensor]]] = defaultdict(list)
        for owner, (layout, rows) in enumerate(zip(layouts, vectors, strict=True)):
            for (position, number), vector in zip(layout.free.items(), rows, strict=True):
                by_set[number].append((owner, position, vector))
        for number, members in by_set.items():
            if not len(self._row_sets[number]):
                continue
            wanted = torch.stack([vector for _, _, vector in members]).to(self.table.device)
            own = self.table[[tokens[owner][position] for owner, position, _ in members]]
            # The nearest row v to y has the largest y·v - |v|²/2.
            closeness, nearest = torch.addmm(-self._half_norms[number], wanted, self._vectors[number].T).max(1)
            moves = closeness > ((wanted - own / 2) * own).sum(1)
            found = self._row_sets[number][nearest.cpu()].tolist()
            for (owner, position, _), moved, token in zip(members, moves.tolist(), found, strict=True):
                if moved:
                    tokens[owner][position] = token
        return [Point(layout, tuple(row)) for layout, row in zip(layouts, tokens, strict=True)]


@dataclass
class _Descent:
    point: Point
    multipliers: list[float]  # λ, one a constraint
    rise: float = 0.0  # added to the step size
    unchanged: int = 0  # steps in a row
    satisfied: int = 0  # steps in a row
    answered: bool = False


class ContinuousLangevin:
    """MuCoLa's kernel. An answer is a point at which the constraints have held for `streak` steps in a row.

    A chain reports its latest answer, or its final point if it finds none. `energy` does not steer the chain: it scores
    the answers, and the chain never enters a point at which its first stage is infinite.
    """

    def __init__(
        self,
        energy: Energy,
        loss: ContinuousExpert,
        constraints: Sequence[Constraint],
        grid: TokenGrid,
        lay_out: Callable[[State], Layout],
        tuning: MucolaOptions,
        steps: int,
    ) -> None:
        self.energy, self.loss, self.constraints = energy, loss, constraints
        self.grid, self.lay_out, self.tuning, self.steps = grid, lay_out, tuning, steps

    def step(self, chains: Sequence[Chain], step_size: float) -> list[tuple[Chain, Info]]:
        descents: list[_Descent] = [chain.memory or self._begin(chain) for chain in chains]
        points = [descent.point for descent in descents]
        slopes = zip(self.loss.slopes(points), *(c.expert.slopes(points) for c in self.constraints), strict=True)
        vectors = [
            self._descend(chain, descent, loss, constrained, step_size)
            for chain, descent, (loss, *constrained) in zip(chains, descents, slopes, strict=True)
        ]
        snapped = self.grid.snap([point.layout for point in points], vectors)
        reached = [self._permitted(*row) for row in zip(points, snapped, vectors, strict=True)]
        states = [self._advance(*row) for row in zip(chains, descents, reached, strict=True)]
        return [
            (replace(chain, state=state, energy=value, done=self._done(descent), memory=descent), Info(new != old))
            for chain, descent, state, value, old, new in zip(
                chains, descents, states, self.energy(states), points, reached, strict=True
            )
        ]

    def _begin(self, chain: Chain) -> _Descent:
        layout = self.lay_out(chain.state)
        return _Descent(Point(layout, layout.start), [0.0] * len(self.constraints))

    def _descend(
        self, chain: Chain, descent: _Descent, loss: Slope, constrained: Sequence[Slope], step_size: float
    ) -> Tensor:
        """e - η(∇loss + Σ w∇f) + √(2η) σ z. It also moves the multipliers and the step size."""
        tuning, gradient = self.tuning, loss.gradient
        excesses = [slope.value - c.bound for slope, c in zip(constrained, self.constraints, strict=True)]
        periodic = (chain.age + 1) % tuning.multiplier_period == 0
        for index, (slope, excess) in enumerate(zip(constrained, excesses, strict=True)):
            multiplier = descent.multipliers[index]
            gradient = gradient + damped_weight(multiplier, excess, tuning.damping) * slope.gradient
            if periodic or (excess > 0 and (multiplier == 0 or descent.unchanged > 0)):
                descent.multipliers[index] = max(0.0, multiplier + excess)
        descent.satisfied = descent.satisfied + 1 if all(excess <= 0 for excess in excesses) else 0
        if descent.answered and descent.unchanged:
            is_new_answer = descent.unchanged == tuning.streak <= descent.satisfied
            descent.rise = 0.0 if is_new_answer else descent.rise + tuning.step_size_rise
        size = min(step_size + descent.rise, max(tuning.max_step_size, step_size))
        noise = torch.from_numpy(chain.rng.standard_normal(tuple(gradient.shape), dtype=np.float32))
        spread = math.sqrt(2 * size) * noise_level(chain.age, tuning)
        return self.grid.embed(*descent.point) - size * gradient + spread * noise

    def _permitted(self, old: Point, new: Point, vectors: Tensor) -> Point:
        """Undo the move's changes, those with the smallest step first, until it is within the user's limits."""
        layout, tokens = old.layout, list(new.tokens)
        pushes = dict(zip(layout.free, (vectors - self.grid.embed(*old)).norm(dim=1).tolist(), strict=True))
        for position in sorted((i for i in layout.free if tokens[i] != old.tokens[i]), key=pushes.__getitem__):
            if self.energy([layout.state(tuple(tokens))], self.energy.stages[:1])[0] < math.inf:
                break
            tokens[position] = old.tokens[position]
        return Point(layout, tuple(tokens))

    def _advance(self, chain: Chain, descent: _Descent, reached: Point) -> State:
        """Move to `reached`, and return the state that the chain reports: the point just left, if it is an answer."""
        left, is_answer = descent.point, descent.satisfied >= self.tuning.streak
        descent.unchanged = descent.unchanged + 1 if reached == left else 0
        descent.point, descent.answered = reached, descent.answered or is_answer
        gives_up = not descent.answered and (self._done(descent) or chain.age + 1 >= self.steps)
        return left.layout.state(left.tokens) if is_answer or gives_up else chain.state

    def _done(self, descent: _Descent) -> bool:
        patience = self.tuning.patience if descent.answered else self.tuning.patience_unanswered
        return descent.unchanged >= patience or not descent.point.layout.free


def damped_weight(multiplier: float, excess: float, damping: float) -> float:
    """w = λ + damping · (f - ε), or λ where the constraint holds and that is not positive."""
    weight = multiplier + damping * excess
    return multiplier if excess <= 0 and weight <= 0 else weight


def noise_level(step: int, tuning: MucolaOptions) -> float:
    """σ, which falls geometrically and then stays."""
    return float(tuning.first_noise * (tuning.last_noise / tuning.first_noise) ** min(step / tuning.cooling_steps, 1))

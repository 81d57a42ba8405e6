"""Contract checks for your own experts and kernels. Each raises `AssertionError`, saying what is broken."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from retone.sampling import Candidates, Energy, Expert, Kernel, Place, Shortlist, Space, State, Term
from retone.sampling.protocols import Units
from retone.sampling.runner import run_chains, start_chains
from retone.sampling.schedules import constant
from retone.text.language import language
from retone.text.vocabulary import EMPTY, Vocabulary
from retone.text.word_passage import WordPassage
from retone.text.words import KINDS, find_words

__all__ = ["check_expert", "check_kernel"]

_TEXTS = ("The soup was cold and the waiter was rude.", "Awful", "We paid $12 at the café, twice!")
_WORDS = Vocabulary(["good", "excellent", "not", "very", "slow"])


def check_expert(expert: Expert, texts: Sequence[str] = _TEXTS, *, tolerance: float = 1e-3) -> None:
    """Check shapes, and that a state's energy depends on that state alone, on random edits of `texts`."""
    states = _edited_states(texts)
    energies = expert.energy(states)
    _require(isinstance(energies, Tensor) and energies.shape == (len(states),), "energy must be a tensor [states]")
    _require(bool((energies > -torch.inf).all()), "energy must never be NaN or -inf")
    for fault, again in {
        "the order of the batch, or on earlier calls": expert.energy(states[::-1]).flip(0),
        "the rest of the batch": torch.cat([expert.energy([state]) for state in states]),
    }.items():
        _require(torch.allclose(energies, again, rtol=tolerance, atol=tolerance), f"energy depends on {fault}")
    places = [Place(state, state.space.editable[-1]) for state in states]
    units = [torch.tensor(sorted({*range(len(_WORDS)), EMPTY, place.unit})) for place in places]
    if (slopes := expert.slopes(places, units)) is not None:
        _require([s.shape for s in slopes] == [u.shape for u in units], "slopes must give a value for each unit")
        _require(all(slope.isfinite().all() for slope in slopes), "slopes must be finite")
    if (salience := expert.salience(states)) is not None:
        _require([len(row) for row in salience] == [len(s.units) for s in states], "salience must cover every slot")
        _require(
            all((row.isfinite() & (row >= 0)).all() for row in salience), "salience must be finite and not negative"
        )


def check_kernel(
    make: Callable[[Energy, Candidates], Kernel], *, exact: bool = True, step_size: float = 0.5, chains: int = 3000
) -> None:
    """Run the kernel on a toy energy. With `exact`, also check that it leaves exp(-U) invariant.

    That check is statistical: chains start from the target, and a chi-squared test asks if they still follow it.
    """
    toy = Toy()
    energy, states = Energy([Term("toy", toy)]), toy.states()
    target = (-toy.energy(states)).softmax(0).numpy()
    starts = [states[index] for index in np.random.default_rng(0).choice(len(states), chains, p=target)]

    def run(count: int) -> list[State]:
        begun = start_chains(energy, starts[:count], [(0, chain) for chain in range(count)])
        ended = [walk.chain for walk in run_chains(make(energy, toy), begun, constant(step_size), 4)]
        _require({chain.state for chain in ended} <= set(states), "a frozen slot changed, or a unit is not a candidate")
        right = np.allclose([chain.energy for chain in ended], energy([chain.state for chain in ended]))
        _require(right, "a chain's energy is not that of its state")
        return [chain.state for chain in ended]

    ends = run(chains)
    _require(ends != starts, "no chain moved")
    _require(run(50) == ends[:50], "a chain's path depends on its batch, or on randomness other than its own rng")
    if exact:
        counts, expected, freedom = Counter(ends), chains * target, len(states) - 1
        statistic = float(((np.array([counts[state] for state in states]) - expected) ** 2 / expected).sum())
        _require(
            statistic < freedom + 5 * (2 * freedom) ** 0.5, f"exp(-U) is not invariant (chi-squared {statistic:.0f})"
        )


class Toy(Expert):
    """A combined space, expert and candidate source, small enough to list every state. Unit 0 is the empty string."""

    def __init__(
        self, source: Units = (1, 2, 1), editable: tuple[int, ...] = (0, 2), size: int = 4, shortlist: int | None = None
    ) -> None:
        self.source, self.editable, self.size, self.shortlist = source, editable, size, shortlist
        generator = torch.Generator().manual_seed(0)
        self._pairs = 0.6 * torch.randn(size, size, generator=generator, dtype=torch.float64)

    def states(self) -> list[State]:
        fillings = itertools.product(range(self.size), repeat=len(self.editable))
        return [State(self, self.source).put(dict(zip(self.editable, units, strict=True))) for units in fillings]

    def spell(self, unit: int) -> str:
        return chr(ord("a") + unit - 1) if unit else ""

    def text(self, units: Units) -> str:
        return "".join(map(self.spell, units))

    def spans(self, units: Units) -> list[tuple[int, int]]:
        return list(itertools.pairwise(itertools.accumulate(map(bool, units), initial=0)))

    def energy(self, states: Sequence[State]) -> Tensor:
        """A cost for each pair of neighbours in the spelt text, so that deleting a unit makes new neighbours."""
        rows = [[0, *filter(None, state.units), 0] for state in states]
        return torch.stack([self._pairs[row[:-1], row[1:]].sum() for row in rows])

    def slopes(self, places: Sequence[Place], units: Sequence[Tensor]) -> list[Tensor]:
        """Rough on purpose: only the left neighbour counts."""
        return [self._pairs[state.units[slot - 1], listed] for (state, slot), listed in zip(places, units, strict=True)]

    def salience(self, states: Sequence[State]) -> list[Tensor]:
        return [(2 * self._pairs[list(state.units), state.units[0]]).exp() for state in states]

    def everything(self, space: Space, slot: int) -> Tensor:
        return torch.arange(self.size)

    def shortlists(self, places: Sequence[Place]) -> list[Shortlist]:
        found = []
        for state, slot in places:
            prior = 2 * self._pairs[:, state.units[slot - 1]]
            likeliest = prior.topk(self.shortlist or self.size).indices
            units = torch.cat([likeliest, torch.tensor([self.source[slot], state.units[slot]])]).unique()
            found.append(Shortlist(units, prior[units]))
        return found


def _edited_states(texts: Sequence[str]) -> list[State]:
    rng = np.random.default_rng(0)
    states = []
    for text in texts:
        passage = WordPassage(text, find_words(text, KINDS), _WORDS, language("en"))
        _require(bool(passage.editable), f"{text!r} has no word to edit")
        states.append(State(passage, passage.source))
        for unit in (0, EMPTY, 1, 2):
            states.append(states[-1].put({int(rng.choice(passage.editable)): unit}))
    return states


def _require(holds: bool, fault: str) -> None:
    if not holds:
        raise AssertionError(fault)

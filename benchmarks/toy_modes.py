"""Whether the cyclical step size and the cap help, on a toy energy with separated modes whose masses are known.

    python benchmarks/toy_modes.py [CHAINS] [STEPS]

A state has 10 slots, and each holds one of three units. Mode m is the state with unit m in every slot, and
p(s) ∝ Σ mass(m) exp(-2 × the Hamming distance from s to mode m). The terms have one shape, so under p the expected
share of term m in that sum is exactly mass(m).

Every chain starts in the lightest mode, and runs retone's own kernel. A *crossing* is a move from one mode to another,
where a chain is in a mode once that term is 99% of the sum. A chain's *error* is the total variation distance from
its mean shares to the masses.
"""

import functools
import sys
from collections import defaultdict
from statistics import fmean

import numpy as np
import torch

from retone.evaluation import intervals, tables
from retone.sampling import Energy, Expert, Shortlist, State, Term
from retone.sampling.langevin import Langevin
from retone.sampling.metropolis import MetropolisHastings
from retone.sampling.runner import run_chains, start_chains
from retone.sampling.schedules import constant, cyclical

MASSES, SLOTS, DEPTH, INSIDE = np.array([0.1, 0.3, 0.6]), 10, 2.0, 0.99
UNITS = torch.arange(len(MASSES))


class Slots:
    """The space, and each slot's candidates: all the units."""

    source, editable = (0,) * SLOTS, tuple(range(SLOTS))

    def everything(self, space, slot):
        return UNITS

    def shortlists(self, places):
        return [Shortlist(UNITS, torch.zeros(len(UNITS), dtype=torch.float64))] * len(places)


def log_terms(units):
    return np.log(MASSES) - DEPTH * (SLOTS - np.bincount(units, minlength=len(MASSES)))


@functools.cache
def shares(units):
    terms = np.exp(log_terms(units))
    return terms / terms.sum()


class Mixture(Expert):
    def energy(self, states):
        return torch.tensor([-np.logaddexp.reduce(log_terms(state.units)) for state in states])

    def slopes(self, places, units):
        """The exact gradient with respect to a slot's one-hot vector."""
        return [torch.from_numpy(-DEPTH * shares(place.state.units)) for place in places]


def kernels():
    """Each kernel's schedule and cap. As in `paper`, 25 times the step size is the changes expected a step."""
    paper, wide = cyclical(0.07, 0.03, 150), cyclical(0.28, 0.03, 50)
    paper_mean, wide_mean = (fmean(map(schedule, range(150))) for schedule in (paper, wide))
    return {
        "the paper's: 0.07 to 0.03, cycle 150, cap 4": (paper, 4),
        "cycle 15": (cyclical(0.07, 0.03, 15), 4),
        f"constant {paper_mean:.2g}, the cycle's mean": (constant(paper_mean), 4),
        "constant 0.07": (constant(0.07), 4),
        "no cap": (paper, None),
        "0.28 to 0.03, cycle 50, no cap": (wide, None),
        f"constant {wide_mean:.2g}, that cycle's mean, no cap": (constant(wide_mean), None),
        "constant 0.28, no cap": (constant(0.28), None),
        "constant 0.28, cap 4": (constant(0.28), 4),
    }


def sample(schedule, cap, chains, steps):
    """[chains, steps + 1, modes]: the shares in each state that each chain held."""
    space, energy, held = Slots(), Energy([Term("mixture", Mixture())]), defaultdict(list)
    kernel = MetropolisHastings(energy, Langevin(energy, space, cap=cap, distance=None, scale=25))
    start = start_chains(energy, [State(space, space.source)] * chains, [(0, chain) for chain in range(chains)])
    run_chains(
        kernel, start, schedule, steps, observe=lambda chain, *_: held[chain.key].append(shares(chain.state.units))
    )
    return np.array([*held.values()])


def crossings(chain):
    return np.count_nonzero(np.diff(chain[chain.max(1) > INSIDE].argmax(1)))


def main(chains=100, steps=450):
    rows = []
    for name, (schedule, cap) in kernels().items():
        found = sample(schedule, cap, chains, steps)
        errors = np.abs(found.mean(1) - MASSES).sum(1) / 2
        rows.append([name, *(intervals.mean(own).format() for own in ([*map(crossings, found)], errors))])
    print(tables.markdown(["kernel", f"crossings in {steps} steps", "error"], rows))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

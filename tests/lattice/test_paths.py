"""The Langevin walk over a lattice, proved on one small enough to list."""

import math
from collections import Counter

import numpy as np
import pytest

from retone.lattice.paths import ExactSlopes, explore, langevin_kernel
from retone.lattice.slots import Lattice
from retone.results import Edit
from retone.sampling import Energy, Move, Place, State, Term
from retone.sampling.metropolis import log_acceptance
from retone.sampling.runner import run_chains, start_chains
from retone.sampling.schedules import constant

STEP = 0.8


def lattice(*options):
    slots = [[(Edit(slot, slot + 1, "_", letter),) for letter in letters] for slot, letters in enumerate(options)]
    return Lattice("_" * len(options), slots)


def tangled(states):
    """A cost for each pair of neighbouring letters, so that no slot is independent of the next."""
    return [sum(math.sin(ord(a) * 3 + ord(b)) for a, b in zip(s.text, s.text[1:], strict=False)) for s in states]


@pytest.fixture(scope="module")
def toy():
    paths, energy = [*lattice("ab", "c", "de").paths()], Energy([Term("toy", ExactSlopes(tangled))])
    kernel, values = langevin_kernel(energy), energy(paths)
    matrix = np.zeros((len(paths), len(paths)))
    for i, origin in enumerate(paths):
        for j, target in enumerate(paths):
            move = Move(origin, target, (0, 1, 2))
            forward, reverse = kernel.proposal.log_probabilities([move, move.reversed()], STEP)
            accepted = math.exp(log_acceptance(values[i], values[j], forward, reverse))
            matrix[i, j] += math.exp(forward) * accepted
            matrix[i, i] += math.exp(forward) * (1 - accepted)
    return paths, energy, kernel, matrix


def test_the_walk_keeps_detailed_balance_and_reaches_every_path(toy):
    paths, _, _, matrix = toy
    target = np.exp(-np.array(tangled(paths)))
    flow = target[:, None] * matrix
    assert np.allclose(matrix.sum(1), 1, atol=1e-12)
    assert np.allclose(flow, flow.T, atol=1e-12)
    assert np.allclose(np.linalg.matrix_power(matrix, 500), target / target.sum(), atol=1e-9)


def test_the_running_kernel_follows_that_matrix(toy):
    paths, energy, kernel, matrix = toy
    chains = start_chains(energy, [paths[0]] * 3000, [(0, chain) for chain in range(3000)])
    ends = Counter(walk.chain.state for walk in run_chains(kernel, chains, constant(STEP), 1))
    assert np.abs(np.array([ends[path] for path in paths]) / 3000 - matrix[0]).max() < 0.025


def test_slopes_are_true_differences(toy):
    paths, energy, _, _ = toy
    units = np.array(paths[0].space.choices[2])
    (slopes,) = energy.terms[0].expert.slopes([Place(paths[5], 2)], [units])
    assert slopes.tolist() == tangled([paths[5].put({2: int(unit)}) for unit in units])


def test_a_small_lattice_is_listed_and_a_large_one_walked_to_its_best_path():
    small, large, asked = lattice("a", "b"), lattice(*["ab"] * 10), []

    def cost(states):
        asked.extend(states)
        return [math.inf if "bb" in state.text else -12.0 * state.text.count("a") for state in states]

    found = explore([State(space, space.source) for space in (small, large)], [(0,), (1,)], cost)
    assert {path.text for path in found[0]} == {"__", "a_", "_b", "ab"}
    assert found[1][0].text == "a" * 10
    assert len(asked) < 120

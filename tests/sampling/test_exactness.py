"""Each Metropolis-Hastings kernel's transition matrix, built from its own probabilities, in float64."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
import torch

from retone.sampling import Energy, Move, Term
from retone.sampling.blocks import BlockRedraw
from retone.sampling.gibbs import PriorSweep, RandomWalk
from retone.sampling.langevin import Langevin
from retone.sampling.metropolis import MetropolisHastings, log_acceptance, screened
from retone.sampling.runner import run_chains, start_chains
from retone.sampling.schedules import constant
from retone.search.experts.distance import Hamming
from retone.testing import Toy

STEP = 0.6
THREE_SLOTS = {"source": (1, 2, 1), "editable": (0, 1, 2), "size": 3}
# Unit 0 spells nothing, so the slots that start empty take insertions and the others allow deletions.
GAPS = {"source": (0, 1, 0, 2), "editable": (0, 1, 2, 3), "size": 3}
FROZEN = {"source": (1, 2, 3, 1), "editable": (0, 3), "size": 4}
SHORT_LIST = {"source": (1, 2), "editable": (0, 1), "size": 6, "shortlist": 2}


def langevin(**options):
    return lambda energy, toy: Langevin(energy, toy, **options)


CASES = {
    "no cap": (THREE_SLOTS, langevin()),
    "cap binds": (THREE_SLOTS, langevin(cap=2)),
    "scaled stay-put term": (THREE_SLOTS, langevin(cap=2, distance=None)),
    "embedding distance": (THREE_SLOTS, langevin(cap=2, distance=lambda unit, units: (units - unit) ** 2)),
    "cut-down list": (SHORT_LIST, langevin(cap=1, distance=None, escape=0.05)),
    "limited spread": (THREE_SLOTS, langevin(cap=2, distance=None, spread=0.3)),
    "frozen slots": (FROZEN, langevin(cap=1)),
    "insertions and deletions": (GAPS, langevin(cap=1, distance=None, escape=0.01)),
    "block moves": (THREE_SLOTS, lambda energy, toy: BlockRedraw(energy, toy, restarts=0.3)),
    "screened": (THREE_SLOTS, langevin(cap=2), 0.3),
    "screened mix and match": (FROZEN, lambda energy, toy: PriorSweep(toy), 0.3),
    "mix and match": (FROZEN, lambda energy, toy: PriorSweep(toy)),
    "random walk": (THREE_SLOTS, lambda energy, toy: RandomWalk(toy)),
}


class Case:
    def __init__(self, shape, make, screen=None):
        self.toy, self.screen = Toy(**shape), screen
        cheap = [] if screen is None else [Term("a", Hamming(), 0.6, stage=-1), Term("b", Hamming(), 0.2, 0, least=0)]
        self.energy = Energy([Term("toy", self.toy), *cheap])
        self.proposal = make(self.energy, self.toy)
        self.states = self.toy.states()
        self.target = (-torch.tensor(self.energy(self.states), dtype=torch.float64)).softmax(0).numpy()
        self.sweeps = isinstance(self.proposal, PriorSweep | RandomWalk)

    def moves(self, origin):
        """Every move that can be drawn from a state."""
        editable = self.toy.editable
        if isinstance(self.proposal, BlockRedraw):
            drawn = [editable[start:] for start in range(len(editable))]
        else:
            cap = 1 if self.sweeps else self.proposal.cap
            drawn = [editable] if cap is None else itertools.permutations(editable, cap)
        return [
            Move(origin, origin.put(dict(zip(slots, units, strict=True))), slots)
            for slots in drawn
            for units in itertools.product(range(self.toy.size), repeat=len(slots))
        ]

    def matrix(self, scorer=None, *, reverse=True):
        """Moves are drawn by the proposal, and accepted by `scorer`'s probabilities, which are normally the same."""
        scorer = scorer or self.proposal
        index = {state: row for row, state in enumerate(self.states)}
        matrix = np.zeros((len(index), len(index)))
        for origin in self.states:
            moves = self.moves(origin)
            drawn = np.exp(self.proposal.log_probabilities(moves, STEP)) / (
                len(self.toy.editable) if self.sweeps else 1
            )
            assert drawn.sum() == pytest.approx(1, abs=1e-12)
            forward = scorer.log_probabilities(moves, STEP)
            back = scorer.log_probabilities([move.reversed() for move in moves], STEP) if reverse else forward
            for move, chance, there, home in zip(moves, drawn, forward, back, strict=True):
                if chance:
                    accept = self.acceptance(move, there, home)
                    matrix[index[origin], index[move.target]] += chance * accept
                    matrix[index[origin], index[origin]] += chance * (1 - accept)
        return matrix

    def acceptance(self, move, there, home):
        before, after = self.energy([move.origin, move.target], [-1, 0])
        first = screened(before - after, self.screen)
        return math.exp(min(first, 0) + log_acceptance(*self.energy([move.origin, move.target]), there + first, home))

    def imbalance(self, matrix):
        flow = self.target[:, None] * matrix
        return np.abs(flow - flow.T).max()


@pytest.fixture(params=CASES, scope="module")
def case(request):
    return Case(*CASES[request.param])


@pytest.fixture(scope="module")
def matrix(case):
    return case.matrix()


def reaches_everywhere(matrix):
    return (np.linalg.matrix_power(np.eye(len(matrix)) + (matrix > 0), 16) > 0).all()


def test_detailed_balance(case, matrix):
    assert case.imbalance(matrix) < 1e-14


def test_irreducible(matrix):
    assert reaches_everywhere(matrix)


def test_converges_to_the_target_from_every_start(case, matrix):
    assert np.abs(np.linalg.matrix_power(matrix, 2**18) - case.target).max() < 1e-8


def test_the_kernel_steps_as_its_matrix_says(case, matrix):
    """This holds the draws, the early rejection and the acceptance rule to the probabilities above."""
    count, start = 3000, len(case.states) // 2
    chains = start_chains(case.energy, [case.states[start]] * count, [(1, chain) for chain in range(count)])
    walks = run_chains(MetropolisHastings(case.energy, case.proposal, screen=case.screen), chains, constant(STEP), 1)
    landed = Counter(walk.chain.state for walk in walks)
    shares, expected = np.array([landed[state] for state in case.states]) / count, matrix[start]
    assert (
        np.abs(shares - expected) <= 4.5 * np.sqrt(expected * (1 - expected) / count) + (expected > 0) / count
    ).all()


@pytest.mark.parametrize("tolerance", [1, 0.05, 1e-300])
def test_a_reported_acceptance_probability_is_within_its_tolerance_and_never_changes_the_path(tolerance):
    case = Case(*CASES["screened"])

    def fresh():
        return start_chains(case.energy, case.states * 10, [(3, chain) for chain in range(10 * len(case.states))])

    def step(**options):
        return MetropolisHastings(case.energy, case.proposal, screen=case.screen, **options).step(fresh(), STEP)

    moves, stepped = case.proposal.draw(fresh(), STEP), step(tolerance=tolerance)
    assert [chain.state for chain, _ in stepped] == [chain.state for chain, _ in step()]
    assert any(info.proposed and not info.accepted for _, info in stepped)
    for move, (_, info) in zip(moves, stepped, strict=True):
        assert info.proposed == (None if move.target == move.origin else move.target)
        if info.proposed:
            there, home = case.proposal.log_probabilities([move, move.reversed()], STEP)
            excess = info.acceptance - case.acceptance(move, there, home)
            assert -1e-12 <= excess <= (0 if info.accepted else tolerance) + 1e-12


def test_ordered_draws_follow_their_probabilities():
    case, count = Case(*CASES["cap binds"]), 6000
    origin = case.states[5]
    chains = start_chains(case.energy, [origin] * count, [(2, chain) for chain in range(count)])
    drawn, moves = Counter(case.proposal.draw(chains, STEP)), case.moves(origin)
    expected = count * np.exp(case.proposal.log_probabilities(moves, STEP))
    assert set(drawn) <= set(moves)
    assert (np.abs([drawn[move] for move in moves] - expected) <= 4.5 * np.sqrt(expected) + 1).all()


def test_balance_fails_without_the_reverse_proposal():
    case = Case(*CASES["cap binds"])
    assert case.imbalance(case.matrix(reverse=False)) > 1e-4


def test_balance_fails_without_the_caps_term():
    class Uncapped(Langevin):
        def _log_slots(self, moves):
            return [0.0] * len(moves)

    case = Case(*CASES["cap binds"])
    assert case.imbalance(case.matrix(Uncapped(case.energy, case.toy, cap=2))) > 1e-4


def test_a_screen_changes_nothing_where_the_rest_of_the_ratio_lies_within_it():
    for gain, rest in itertools.product((-90, -41, -5, 0, 5, 41, 90), (-40, -3, 3, 40)):
        first = screened(gain, 40)
        assert min(first, 0) + log_acceptance(gain + rest, 0, first, 0) == log_acceptance(gain + rest, 0, 0, 0)


def test_a_cut_down_list_needs_its_escape_to_reach_every_state():
    assert not reaches_everywhere(Case(SHORT_LIST, langevin(cap=1, escape=0)).matrix())


def test_insertions_and_deletions_reach_every_length():
    assert {len(state.text) for state in Toy(**GAPS).states()} == {0, 1, 2, 3, 4}


@pytest.mark.parametrize("share", [0.1, 0.5])
def test_a_scaled_step_size_sets_the_expected_number_of_changes(share):
    case = Case(THREE_SLOTS, langevin(distance=None, scale=3))
    moves = case.moves(case.states[7])
    changes = [len(move.target.changes_from(move.origin)) for move in moves]
    assert np.exp(case.proposal.log_probabilities(moves, share)) @ changes == pytest.approx(3 * share)

import math

import pytest
import torch

from retone import RetoneError
from retone.experts import BlackBox
from retone.sampling import Energy, Term
from retone.sampling.gibbs import PriorSweep, swept_slot
from retone.sampling.keep_best import Effort, KeepBest
from retone.sampling.langevin import Langevin
from retone.sampling.metropolis import MetropolisHastings
from retone.sampling.protocols import Neighbourhood
from retone.sampling.runner import run_chains, start_chains
from retone.sampling.schedules import constant, cyclical
from retone.testing import Toy, check_kernel


class Replacements:
    def around(self, place):
        return Neighbourhood([], [(place, 3)])


def counting(seen):
    def score(texts):
        seen.extend(texts)
        return [0.0] * len(texts)

    return BlackBox(score)


def search(toy, terms, effort, steps=8):
    energy = Energy(terms)
    kernel = KeepBest(energy, Langevin(energy, toy), Replacements(), effort)
    return run_chains(kernel, start_chains(energy, [toy.states()[0].source], [(0,)]), constant(0.5), steps)[0]


def test_the_cyclical_step_size_stays_in_range_and_restarts():
    schedule = cyclical(0.07, 0.03, 30)
    sizes = [schedule(step) for step in range(60)]
    assert (sizes[0], sizes[29]) == (0.07, 0.03)
    assert sizes[10] == pytest.approx(0.035 * (math.cos(math.pi / 3) + 1))
    assert sizes[:30] == sizes[30:] == sorted(sizes[:30], reverse=True)


def test_the_energy_is_the_weighted_sum_and_scores_each_state_once():
    toy, seen = Toy(), []
    energy = Energy([Term("toy", toy, 2.0), Term("length", BlackBox(lambda texts: [*map(len, texts)]), 0.5)])
    states = toy.states()
    assert energy(states) == pytest.approx(
        (2 * toy.energy(states) + torch.tensor([len(s.text) / 2 for s in states])).tolist()
    )
    counted = Energy([Term("count", counting(seen))])
    counted(states + states)
    counted(states)
    assert len(seen) == len(states)


@pytest.mark.parametrize("answer", [[float("nan")], [1.0, 2.0], [-math.inf]])
def test_a_broken_expert_is_named(answer):
    with pytest.raises(RetoneError, match="'mine'"):
        Energy([Term("mine", BlackBox(lambda texts: answer))])(Toy().states()[:1])


def test_a_sweep_visits_every_slot_once_and_sweeps_end_the_chain():
    toy = Toy(source=(1, 2, 1, 3), editable=(0, 1, 3))
    energy, slots = Energy([Term("toy", toy)]), []
    chains = start_chains(energy, toy.states()[:1], [(0,)])
    kernel = MetropolisHastings(energy, PriorSweep(toy), sweeps=2)
    (walk,) = run_chains(kernel, chains, constant(1), 99, observe=lambda chain, *_: slots.append(swept_slot(chain)))
    assert walk.chain.age == 6
    assert sorted(slots[:3]) == sorted(slots[3:6]) == [0, 1, 3]


def test_keep_best_finds_the_lowest_energy():
    toy = Toy(source=(1, 2, 1), editable=(0, 1, 2))
    walk = search(toy, [Term("toy", toy)], Effort(beam=3, patience=3))
    assert walk.chain.energy == pytest.approx(float(toy.energy(toy.states()).min()))


def test_keep_best_shows_dear_experts_only_the_survivors():
    toy, cheap, dear = Toy(source=(1, 2, 1), editable=(0, 1, 2)), [], []
    terms = [Term("toy", toy), Term("cheap", counting(cheap)), Term("dear", counting(dear), stage=2)]
    search(toy, terms, Effort(survivors=(2,)), steps=1)
    assert (len(cheap), len(dear)) == (1 + 9, 1 + 2)


def test_check_kernel_passes_an_exact_kernel_and_fails_a_biased_one():
    class Symmetric(Langevin):
        def log_probabilities(self, moves, step_size):
            return [0.0] * len(moves)

    check_kernel(lambda energy, toy: MetropolisHastings(energy, Langevin(energy, toy, cap=1)), chains=800)
    with pytest.raises(AssertionError, match="not invariant"):
        check_kernel(lambda energy, toy: MetropolisHastings(energy, Symmetric(energy, toy, cap=1)), chains=800)

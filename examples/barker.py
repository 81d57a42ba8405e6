"""A kernel of your own: the Langevin proposal under Barker's acceptance rule, r / (1 + r).

PYTHONPATH=examples retone transfer "The soup was cold." --to positive --preset sample --config examples/barker.toml
"""

from dataclasses import replace

from retone.sampling import Info
from retone.sampling.langevin import Langevin


class Barker:
    def __init__(self, energy, candidates, cap=1):
        self.energy = energy
        self.proposal = Langevin(energy, candidates, cap=cap, distance=None, escape=0.002)

    def step(self, chains, step_size):
        moves = self.proposal.draw(chains, step_size)
        energies = self.energy([move.target for move in moves])
        forward = self.proposal.log_probabilities(moves, step_size)
        reverse = self.proposal.log_probabilities([move.reversed() for move in moves], step_size)
        stepped = []
        for chain, move, energy, there, back in zip(chains, moves, energies, forward, reverse, strict=True):
            accepted = chain.rng.logistic() < chain.energy - energy + back - there and move.target != move.origin
            stepped.append((replace(chain, state=move.target, energy=energy) if accepted else chain, Info(accepted)))
        return stepped

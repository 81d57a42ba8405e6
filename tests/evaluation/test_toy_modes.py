"""`benchmarks/toy_modes.py`, whose figures mean something only if its truth is true."""

import itertools
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from retone.sampling import State

toy = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/toy_modes.py")))


def test_the_expected_shares_are_the_masses():
    states = [State(toy.Slots(), units) for units in itertools.product(range(3), repeat=toy.SLOTS)]
    chances = (-toy.Mixture().energy(states)).softmax(0).numpy()
    assert chances @ [toy.shares(state.units) for state in states] == pytest.approx(toy.MASSES)


def test_leaving_a_mode_and_coming_back_is_no_crossing():
    first, between, second = [1, 0, 0], [0.4, 0.6, 0], [0, 1, 0]
    assert toy.crossings(np.array([first, between, first, between, second, second, first])) == 2


def test_every_kernel_runs(capsys):
    toy.main(2, 3)
    assert len(capsys.readouterr().out.splitlines()) == 2 + len(toy.kernels())

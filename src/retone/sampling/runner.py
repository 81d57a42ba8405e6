"""The one loop over steps, for every kernel."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from retone.pauses import pause
from retone.sampling.energy import Energy
from retone.sampling.protocols import Chain, Info, Kernel, State
from retone.sampling.schedules import Schedule

Observer = Callable[[Chain, Info, float], None]  # a chain after a step, what happened in it, and the step size


@dataclass
class Walk:
    """Where a chain is, and the energy of every state that it has held or found."""

    chain: Chain
    visited: dict[State, float]


def start_chains(energy: Energy, states: Sequence[State], keys: Sequence[tuple[int, ...]]) -> list[Chain]:
    """Each chain's random stream depends on its key alone, never on the batch that it runs in."""
    return [
        Chain(state, value, key, np.random.default_rng(key), done=not state.space.editable)
        for state, value, key in zip(states, energy(states), keys, strict=True)
    ]


def run_chains(
    kernel: Kernel,
    chains: Sequence[Chain],
    schedule: Schedule,
    steps: int,
    *,
    observe: Observer | None = None,
    stop: Callable[[], bool] = lambda: False,
) -> list[Walk]:
    """Advance all chains together, until each is done, has taken `steps` steps, or `stop` says so."""
    walks = [Walk(chain, {chain.state: chain.energy}) for chain in chains]
    if observe:
        for chain in chains:
            observe(chain, Info(False), schedule(0))
    for step in range(steps):
        pause()
        live = [walk for walk in walks if not walk.chain.done]
        if not live or stop():
            break
        step_size = schedule(step)
        for walk, (chain, info) in zip(live, kernel.step([walk.chain for walk in live], step_size), strict=True):
            walk.chain = replace(chain, age=step + 1)
            walk.visited.update([(chain.state, chain.energy), *info.found])
            if observe:
                observe(walk.chain, info, step_size)
    return walks

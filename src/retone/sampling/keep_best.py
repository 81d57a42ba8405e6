"""Keep-best search: many Langevin draws a step, and the lowest energy wins.

This is Metropolis-Hastings at zero temperature. It needs no reverse move, and it does not sample exp(-U).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from retone.sampling.energy import Energy
from retone.sampling.langevin import Langevin, gumbel_top
from retone.sampling.protocols import Chain, Info, Moves, Place, State

_SLACK = 4.0  # a trial is dropped if its energy cannot come within this much of the best states'
_TRUST = 0.8  # how far the prior's doubt of a unit stands in for the experts that have not scored it yet


@dataclass(frozen=True)
class Effort:
    beam: int = 2  # states expanded in each step
    slots: int = 3  # slots tried in each of those states
    survivors: tuple[int, ...] = (14,)  # trials kept after each stage, counting back from the last but one
    wanted: int = 1  # good states to find
    patience: int = 1  # steps without improvement before stopping; one more while the source is the best


class _Trial(NamedTuple):
    parent: State
    prior_gap: float  # how far below the best of its list the drawn unit's log prior is


@dataclass
class _Search:
    scored: dict[State, float]
    tried: set[State] = field(default_factory=set)
    expanded: set[Place] = field(default_factory=set)
    stalled: int = 0

    def best(self, count: int) -> list[State]:
        return sorted(self.scored, key=self.scored.__getitem__)[:count]


class KeepBest:
    """The step size is the temperature of the draws."""

    def __init__(self, energy: Energy, proposal: Langevin, moves: Moves, effort: Effort) -> None:
        self.energy, self.proposal, self.moves, self.effort = energy, proposal, moves, effort

    def step(self, chains: Sequence[Chain], step_size: float) -> list[tuple[Chain, Info]]:
        searches = [chain.memory or _Search({chain.state: chain.energy}, {chain.state}) for chain in chains]
        found = self._score(searches, self._draw(chains, searches, step_size))
        joined = self._score(
            searches, [self._join(trials, search) for trials, search in zip(found, searches, strict=True)]
        )
        return [
            self._advance(chain, search, [*first, *second])
            for chain, search, first, second in zip(chains, searches, found, joined, strict=True)
        ]

    def _draw(
        self, chains: Sequence[Chain], searches: Sequence[_Search], temperature: float
    ) -> list[dict[State, _Trial]]:
        beams = [(i, state) for i, search in enumerate(searches) for state in search.best(self.effort.beam)]
        trials: list[dict[State, _Trial]] = [{} for _ in chains]
        openings = []
        for (i, state), weights in zip(beams, self.proposal.slot_weights([state for _, state in beams]), strict=True):
            order = gumbel_top(weights.log() / temperature, len(weights), chains[i].rng)
            places = [Place(state, state.space.editable[index]) for index in order]
            for place in [place for place in places if place not in searches[i].expanded][: self.effort.slots]:
                searches[i].expanded.add(place)
                near = self.moves.around(place)
                trials[i].update(dict.fromkeys(near.states, _Trial(state, 0.0)))
                openings += [(i, state, opening, count) for opening, count in near.places]
        menus = self.proposal.menus([opening for _, _, opening, _ in openings])
        for (i, parent, place, count), menu in zip(openings, menus, strict=True):
            logits = menu.logits.masked_fill(menu.units == place.unit, -math.inf)
            drawn = gumbel_top(logits / temperature, min(count, len(logits) - 1), chains[i].rng)
            prior_gaps = (menu.log_prior.max() - menu.log_prior[drawn]).tolist()
            for unit, prior_gap in zip(menu.units[drawn].tolist(), prior_gaps, strict=True):
                trials[i].setdefault(place.state.put({place.slot: unit}), _Trial(parent, prior_gap))
        return trials

    def _join(self, trials: dict[State, _Trial], search: _Search) -> dict[State, _Trial]:
        """Combine this step's best edits in pairs, since eq. 7 lets one step change several slots."""
        ranked = sorted(trials, key=search.scored.__getitem__)
        if not ranked or self.energy.good_enough(ranked[0]):
            return {}
        parent = trials[ranked[0]].parent
        edits = [state.changes_from(parent) for state in ranked if trials[state].parent == parent]
        joined = {}
        for first in edits[:2]:
            others = [edit for edit in edits if not edit.keys() & first.keys()]
            for second in others[: self.effort.slots]:
                joined[parent.put(first | second)] = _Trial(parent.put(first), 0.0)
        return joined

    def _score(self, searches: Sequence[_Search], trials: Sequence[dict[State, _Trial]]) -> list[dict[State, _Trial]]:
        """Score stage by stage, dropping trials that cannot win. Returns those that were scored on every term."""
        alive = []
        for search, batch in zip(searches, trials, strict=True):
            alive.append({state: trial for state, trial in batch.items() if state not in search.tried})
            search.tried.update(batch)
        stages = self.energy.stages
        limits = [*[None] * len(stages), *self.effort.survivors, None][-len(stages) :]
        for reached, limit in enumerate(limits, start=1):
            states = [state for batch in alive for state in batch]
            so_far = dict(zip(states, self.energy(states, stages[:reached]), strict=True))
            alive = [
                self._survivors(search, batch, so_far, stages[reached:], limit)
                for search, batch in zip(searches, alive, strict=True)
            ]
        for search, batch in zip(searches, alive, strict=True):
            search.scored.update({state: so_far[state] for state in batch})
        return alive

    def _survivors(
        self,
        search: _Search,
        trials: dict[State, _Trial],
        so_far: dict[State, float],
        later: Sequence[int],
        limit: int | None,
    ) -> dict[State, _Trial]:
        trials = {state: trial for state, trial in trials.items() if so_far[state] < math.inf}
        if limit is None or not trials:
            return trials
        parents = list(dict.fromkeys(trial.parent for trial in trials.values()))
        # A trial's later terms are estimated by its parent's, or as 0 where those are infinite.
        inherited = {p: e if e < math.inf else 0.0 for p, e in zip(parents, self.energy(parents, later), strict=True)}
        at_best = {
            parent: sum(term.at_best(parts[term.name]) for term in self.energy.terms if term.stage in later)
            for parent, parts in zip(parents, self.energy.parts(parents), strict=True)
        }
        leaders = search.best(self.effort.wanted)
        bar = search.scored[leaders[-1]] + _SLACK if len(leaders) == self.effort.wanted else math.inf
        guess = {
            state: so_far[state] + inherited[parent] + _TRUST * prior_gap
            for state, (parent, prior_gap) in trials.items()
            if so_far[state] + at_best[parent] < bar
        }
        return {state: trials[state] for state in sorted(guess, key=guess.__getitem__)[:limit]}

    def _advance(self, chain: Chain, search: _Search, found: Sequence[State]) -> tuple[Chain, Info]:
        leaders = search.best(self.effort.wanted)
        search.stalled = 0 if any(state in found for state in leaders) else search.stalled + 1
        settled = len(leaders) == self.effort.wanted and all(map(self.energy.good_enough, leaders))
        empty_handed = leaders[0] == chain.state.source
        done = settled or search.stalled >= self.effort.patience + empty_handed
        moved = replace(chain, state=leaders[0], energy=search.scored[leaders[0]], done=done, memory=search)
        return moved, Info(leaders[0] != chain.state, [(state, search.scored[state]) for state in found])

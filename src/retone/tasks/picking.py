"""Choosing among the states that chains visited."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from retone.sampling import Energy, State, Term
from retone.sampling.runner import Walk
from retone.tasks.energies import Panel

_SPARES = 8  # states checked against the aim beyond those asked for


class _Finalist(NamedTuple):
    misses: bool  # an aim
    energy: float
    state: State


def best_states(panel: Panel, walks: Sequence[Walk], count: int, terms: Sequence[Term]) -> list[State]:
    """States that spell different texts, best first: `count` of them and some to spare, if there are so many."""
    dear = [term for term in terms if term.finalists]
    return _rerank(_ranked(panel, walks, max([2 * count + _SPARES, *(term.finalists or 0 for term in dear)])), dear)


def _ranked(panel: Panel, walks: Sequence[Walk], count: int) -> list[_Finalist]:
    """Those that meet every aim first, then by energy."""
    energies = {state: value for walk in walks for state, value in walk.visited.items()}
    order = sorted(energies, key=energies.__getitem__)
    if panel.toolkit.settings.sampler.pick == "last":  # the chains' own draws, topped up from their past
        order = [*sorted((walk.chain.state for walk in walks), key=energies.__getitem__), *order]
    by_text: dict[str, State] = {}
    for state in order:
        by_text.setdefault(state.text, state)
    texts = list(by_text)[:count]
    margins = zip(*(reader.margins(texts) for reader in panel.readers), strict=True)
    found = [
        _Finalist(min(row) <= 0, energies[by_text[text]], by_text[text])
        for text, row in zip(texts, margins, strict=True)
    ]
    return sorted(found, key=lambda finalist: finalist.misses)


def _rerank(finalists: Sequence[_Finalist], dear: Sequence[Term]) -> list[State]:
    """Let the experts that are too dear for the walk reorder its best states."""
    count = max((term.finalists or 0 for term in dear), default=0)
    extra = Energy([replace(term, finalists=None) for term in dear])([finalist.state for finalist in finalists[:count]])
    top = [finalist._replace(energy=finalist.energy + more) for finalist, more in zip(finalists, extra, strict=False)]
    return [finalist.state for finalist in (*sorted(top, key=lambda finalist: finalist[:2]), *finalists[count:])]

"""Tests the paper's claims about its sampler, by running several kernels on one energy with equal model calls."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from retone.errors import FileError, RetoneError
from retone.evaluation import intervals, plots, tables
from retone.evaluation.bench.comparison import compare
from retone.evaluation.bench.runs import Contender, Record, run
from retone.evaluation.bench.suites import Sample
from retone.evaluation.judges import Floats
from retone.results import Result
from retone.sampling.schedules import cyclical
from retone.settings import load_settings
from retone.settings.schema import Sampler

_WORDS = range(4, 9)  # short sentences are the cheapest, since the masked LM takes a pass for each word
_COLUMNS = {  # each figure's title and digits
    "best_energy": ("best energy", 0),
    "less_first": ("minus the first's", 0),
    "less_first_over_budget": ("the same, over the whole budget", 0),
    "turned": ("label turned", 2),
    "moved": ("steps that moved", 3),
    "steps": ("steps", 0),
    "calls": ("calls used", 0),
}


def kernels(sampler: Sampler) -> dict[str, dict[str, Any]]:
    """Each kernel as changes to the settings. The first is the paper's, and each other differs from it in one way."""
    largest, smallest = sampler.step_size, sampler.min_step_size
    mean = fmean(map(cyclical(largest, smallest, 150), range(150)))
    changes: dict[str, dict[str, Any]] = {
        "Langevin, cycle 150, cap 4": {},
        **{f"cycle {steps}": {"cycle": steps} for steps in (50, 15)},
        **{f"constant {size:.2g}": {"cycle": 0, "step_size": size} for size in (largest, mean, smallest)},
        "cap 1": {"cap": 1},
        "no cap": {"cap": 0},
        "masked proposal": {"proposal": "masked"},
        "random walk": {"proposal": "random-walk"},
    }
    found = {name: {"sampler": {"proposal": "langevin", "cycle": 150, "cap": 4} | own} for name, own in changes.items()}
    found["masked proposal"]["words"] = {"shortlist": 0}  # as Mix and Match has it
    return found


def short_sentences(file: Path, limit: int) -> Sample:
    """The first rows that are one short sentence."""
    sample = Sample.read(file, None)
    short = (source for source in sample.everything if len(re.findall(r"[\w']+", source.text)) in _WORDS)
    if not (found := [source for source in short if not re.search(r"[.!?]\W*\w", source.text)]):
        raise FileError(f"{sample.file} has no sentence of {_WORDS[0]} to {_WORDS[-1]} words.")
    return replace(sample, sources=found[:limit])


@dataclass(frozen=True)
class SamplerReport:
    rows: Mapping[str, Sequence[Record]]  # by kernel: each sentence's saved record, in one order
    signature: dict[str, str]

    def curves(self, name: str) -> Floats:
        """[sentences, calls]: the best energy so far, minus the source's, after each number of model calls."""
        return np.array([row["best"] for row in self.rows[name]])

    def figures(self, name: str) -> tables.Figures:
        own, first = self.curves(name), self.curves(next(iter(self.rows)))
        energies = own[:, -1], (own - first)[:, -1], (own - first).mean(1)
        others = ([row[key] for row in self.rows[name]] for key in [*_COLUMNS][len(energies) :])
        return dict(zip(_COLUMNS, map(intervals.mean, (*energies, *others)), strict=True))

    def markdown(self) -> str:
        titles, digits = zip(*_COLUMNS.values(), strict=True)
        rows = [[name, *map(intervals.Estimate.format, self.figures(name).values(), digits)] for name in self.rows]
        title = "Best energy within the model calls, minus the source's (lower is better; differences are paired)"
        return tables.report({title: (["kernel", *titles], rows)}, tables.signature_line(self.signature))

    def to_json(self) -> dict[str, Any]:
        found = {name: tables.as_json(self.figures(name)) for name in self.rows}
        return {"kernels": found, "signature": self.signature}

    def plot(self, path: Path) -> None:
        with plots.plot(path, xlabel="model calls", ylabel="best energy so far, minus the source's") as axes:
            for number, name in enumerate(self.rows):
                axes.plot(self.curves(name).mean(0), label=name, linewidth=1.2 if number else 3)


def compare_samplers(base: Contender, sample: Sample, calls: int, *, fresh: bool = False) -> SamplerReport:
    # A step that stays put calls no model, so the calls alone would not end a stuck chain.
    budget = {"kernel": "metropolis", "max_calls": calls, "steps": 2 * calls, "chains": 1}
    base = replace(base, options={"trace": True}).with_config({"sampler": budget, "batch_size": 1})
    runs = [
        run(replace(base, title=name).with_config(changes), sample, fresh=fresh, details=partial(chain_record, calls))
        for name, changes in kernels(load_settings(base.preset, base.config).sampler).items()
    ]
    signature = {"model calls": str(calls), "energy": base.name, **compare(sample, runs[:1], {}, None).signature}
    return SamplerReport({one.contender.name: one.records() for one in runs}, signature)


def chain_record(calls: int, result: Result) -> Record:
    """What one chain did. It takes no steps if the classifier already gives its source the target label."""
    if result.error:
        raise RetoneError(f"Row {result.row} failed: {result.error}")
    within = [step for step in result.trace if step.model_calls <= calls]  # the last step may overrun the budget
    best, steps = np.zeros(calls + 1), max(len(within) - 1, 0)
    for step in within:
        best[step.model_calls :] = min(best[-1], step.energy - within[0].energy)
    return {
        "best": best.round(2).tolist(),
        "turned": result.status in ("changed", "already"),
        "moved": sum(step.accepted for step in within) / max(steps, 1),
        "steps": steps,
        "calls": within[-1].model_calls if within else 0,
    }

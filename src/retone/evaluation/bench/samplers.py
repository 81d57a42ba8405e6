"""Tests the paper's claims about its sampler, by running several kernels on one energy with equal model calls."""

from __future__ import annotations

import logging
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from retone.api import Retoner
from retone.errors import FileError, RetoneError
from retone.evaluation import intervals, tables
from retone.evaluation.bench.comparison import machine
from retone.evaluation.bench.runs import Contender, open_run
from retone.evaluation.bench.suites import Sample
from retone.evaluation.datasets import checksum
from retone.evaluation.identity import describe
from retone.evaluation.intervals import Estimate
from retone.evaluation.judges import Floats
from retone.evaluation.plots import new_figure
from retone.models.runtime import Runtime
from retone.progress import progress
from retone.results import TraceStep
from retone.settings import DEFAULT_STYLE, Options, Request, load_settings
from retone.settings.presets import merged
from retone.settings.schema import Sampler

log = logging.getLogger("retone")

SENTENCES, FEWEST_WORDS, MOST_WORDS = 20, 4, 8
_STEPS_A_CALL = 2  # a step that stays put calls no model, so the budget alone would not end a stuck chain


def kernels(sampler: Sampler) -> dict[str, dict[str, Any]]:
    """Each kernel as changes to the settings. The first is the paper's, and each other differs from it in one way."""
    paper = {"proposal": "langevin", "cycle": 150, "cap": 4}
    changes: dict[str, dict[str, Any]] = {
        "Langevin, cycle 150, cap 4": {},
        "cycle 30": {"cycle": 30},
        f"constant {sampler.step_size:g}": {"cycle": 0},
        f"constant {sampler.min_step_size:g}": {"cycle": 0, "step_size": sampler.min_step_size},
        "cap 1": {"cap": 1},
        "no cap": {"cap": 0},
        "masked proposal": {"proposal": "masked"},
        "random walk": {"proposal": "random-walk"},
    }
    found = {name: {"sampler": paper | change} for name, change in changes.items()}
    found["masked proposal"]["words"] = {"shortlist": 0}  # as Mix and Match has it
    return found


def short_sentences(file: Path, limit: int | None) -> Sample:
    """The first rows that are one short sentence."""
    sample = Sample.read(file, None)
    found = [
        source
        for source in sample.everything
        if FEWEST_WORDS <= len(re.findall(r"[\w']+", source.text)) <= MOST_WORDS
        and not re.search(r"[.!?]\W*\w", source.text)
    ]
    if not found:
        raise FileError(f"{sample.file} has no sentence of {FEWEST_WORDS} to {MOST_WORDS} words.")
    return replace(sample, sources=found[: limit or SENTENCES])


@dataclass(frozen=True)
class SamplerReport:
    rows: Mapping[str, Sequence[Mapping[str, Any]]]  # by kernel: each sentence's saved record, in one order
    calls: int
    signature: dict[str, str]

    def curves(self, name: str) -> Floats:
        """[sentences, calls]: the best energy so far, minus the source's, after each number of model calls."""
        curves = np.zeros((len(self.rows[name]), self.calls))
        for curve, row in zip(curves, self.rows[name], strict=True):
            for calls, change in row["best"]:
                curve[max(calls - 1, 0) :] = change
        return curves

    def figures(self) -> dict[str, dict[str, Estimate]]:
        first, found = self.curves(next(iter(self.rows))), {}
        for name, rows in self.rows.items():
            curves = self.curves(name)
            found[name] = {
                "best_energy": intervals.mean(curves[:, -1]),
                "less_first": intervals.mean((curves - first)[:, -1]),
                "less_first_over_budget": intervals.mean((curves - first).mean(1)),
                **{key: intervals.mean([row[key] for row in rows]) for key in ("turned", "moved", "steps", "calls")},
            }
        return found

    def markdown(self) -> str:
        header = ["kernel", "best energy", "minus the first's", "the same, over the whole budget"]
        rows: list[list[str]] = []
        for name, figures in self.figures().items():
            best, less, over, turned, moved, steps, calls = figures.values()
            energies = [f"{found.value:.0f} ({found.low:.0f} to {found.high:.0f})" for found in (best, less, over)]
            shares = [f"{turned.value:.2f}", f"{moved.value:.3f}", f"{steps.value:.0f}", f"{calls.value:.0f}"]
            rows.append([name, *(energies if rows else [energies[0], "", ""]), *shares])
        title = (
            f"### Best energy within {self.calls} model calls, minus the source's (lower is better; paired intervals)"
        )
        table = tables.markdown([*header, "label turned", "steps that moved", "steps", "calls used"], rows)
        return "\n\n".join([title, table, tables.signature_line(self.signature)])

    def to_json(self) -> dict[str, Any]:
        found = {name: tables.as_json(figures) for name, figures in self.figures().items()}
        return {"calls": self.calls, "kernels": found, "signature": self.signature}

    def plot(self, path: Path) -> None:
        figure = new_figure(8, 4.2)
        axes = figure.subplots()
        for number, name in enumerate(self.rows):
            style = {"color": "black", "linewidth": 2.2} if number == 0 else {"linewidth": 1.2}
            axes.plot(np.arange(self.calls) + 1, self.curves(name).mean(0), label=name, **style)
        axes.set(xlabel="model calls", ylabel="best energy so far, minus the source's")
        axes.grid(alpha=0.3)
        figure.legend(loc="outside right upper", frameon=False)
        figure.savefig(path, dpi=150)


def compare_samplers(base: Contender, sample: Sample, calls: int, *, fresh: bool = False) -> SamplerReport:
    """Run every kernel on one sentence before the next, so that a stopped run leaves them all with the same rows."""
    budget = {"kernel": "metropolis", "max_calls": calls, "steps": _STEPS_A_CALL * calls, "chains": 1}
    retoners = {
        name: base.with_config(merged(changes, {"sampler": budget})).load()
        for name, changes in kernels(load_settings(base.preset, base.config).sampler).items()
    }
    settings = next(iter(retoners.values())).settings
    runtime = Runtime.choose(base.device, base.precision or settings.precision)
    saved = {
        name: open_run(replace(base, title=f"sampler {name}"), retoner, sample, fresh=fresh)
        for name, retoner in retoners.items()
    }
    sources = sample.sources
    pending = [(name, source) for source in sources for name, run in saved.items() if source.row not in run.rows]
    log.info("%d chains to run; they are saved in %s", len(pending), next(iter(saved.values())).path.parent)
    options = Options.of(seed=base.seed, trace=True)
    with progress("Chains", len(pending)) as advance:
        for name, source in pending:
            saved[name].add(_run(retoners[name], Request(source.text, source.target, source.row, options), calls))
            advance()
    signature = {
        "data": f"{len(sources)} sentences, {checksum(sources)}",
        "energy": f"{base.name}, settings {next(iter(saved.values())).header['key']}",
        "style": describe(base.style or DEFAULT_STYLE),
        "masked": describe(settings.models.masked),
        "run": f"seed {base.seed}, {runtime.device} {runtime.precision}",
        "machine": machine(),
    }
    return SamplerReport({name: [run.rows[s.row] for s in sources] for name, run in saved.items()}, calls, signature)


def _run(retoner: Retoner, request: Request, calls: int) -> dict[str, Any]:
    """Run one chain. It takes no steps if the classifier already gives its source the target label."""
    (result,) = retoner.run([request])
    if result.error:
        raise RetoneError(f"Row {request.row} failed: {result.error}")
    within = [step for step in result.trace if step.model_calls <= calls]  # the last step may overrun the budget
    return {
        "row": request.row,
        "output": result.output,
        "best": _improvements(within),
        "turned": float(result.status in ("changed", "already")),
        "moved": sum(step.accepted for step in within) / max(len(within) - 1, 1),
        "steps": max(len(within) - 1, 0),
        "calls": within[-1].model_calls if within else 0,
    }


def _improvements(trace: Sequence[TraceStep]) -> list[tuple[int, float]]:
    """The model calls at which each new best state was reached, and its energy minus the source's."""
    found, best = [], 0.0
    for step in trace:
        if step.energy - trace[0].energy < best:
            best = step.energy - trace[0].energy
            found.append((step.model_calls, best))
    return found

"""Runs and baselines, scored on the same rows and set side by side."""

from __future__ import annotations

import platform
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from retone.evaluation import tables
from retone.evaluation.bench.runs import Run
from retone.evaluation.bench.suites import PEOPLE, Sample
from retone.evaluation.datasets import checksum
from retone.evaluation.scoring import Outputs, Scorer, Scores
from retone.settings import DEFAULT_STYLE

QUALITY = {"Quality": ("j", "hit", "fine", "bertscore", "mixed", "word_edits", "bleu", "perplexity", "different")}


@dataclass(frozen=True)
class Comparison:
    systems: dict[str, Scores]
    runs: dict[str, Run]
    signature: dict[str, str]

    def grid(self, metrics: Sequence[str]) -> tables.Grid:
        return tables.by_system({name: scores.figures for name, scores in self.systems.items()}, metrics)

    def costs(self) -> tables.Grid:
        rows = []
        for name, run in self.runs.items():
            calls, seconds, passes = run.cost()
            statuses = ", ".join(f"{count} {status}" for status, count in run.statuses().most_common())
            rows.append([name, f"{calls:.0f}", f"{seconds:.2f}", f"{passes:.1f}", str(len(run.saved)), statuses])
        return ["system", "model calls", "seconds", "BERT passes", "rows timed", "statuses"], rows

    def markdown(self, wanted: Mapping[str, Sequence[str]], further: Mapping[str, tables.Grid] | None = None) -> str:
        """`wanted` has the measures of each table, by its title."""
        grids = {title: self.grid(metrics) for title, metrics in wanted.items()}
        grids |= {"Cost of one output": self.costs(), **(further or {})}
        return tables.report(grids, tables.signature_line(self.signature))

    def to_json(self) -> dict[str, Any]:
        systems: dict[str, Any] = {name: {"metrics": tables.as_json(one.figures)} for name, one in self.systems.items()}
        for name, run in self.runs.items():
            systems.setdefault(name, {}).update(cost=run.cost()._asdict(), statuses=run.statuses(), file=str(run.path))
        return {"systems": systems, "signature": self.signature}


def compare(sample: Sample, runs: Sequence[Run], baselines: Mapping[str, Outputs], scorer: Scorer | None) -> Comparison:
    """Score each run and baseline. Internal accuracy uses a run's own style, and the scorer's style for a baseline."""
    counts = Counter(run.contender.name for run in runs)
    named = {run.contender.name if counts[run.contender.name] == 1 else run.path.stem: run for run in runs}
    signature = {"data": f"{sample.file.name}, {len(sample.sources)} rows, {checksum(sample.sources)}"}
    signature |= {name: run.signature for name, run in named.items()}
    systems = {}
    if scorer:
        for name, run in named.items():
            systems[name] = scorer.score(run.outputs(), run.contender.style or DEFAULT_STYLE)
        systems |= {name: scorer.score(outputs) for name, outputs in baselines.items()}
        for name in ("bleu", "bleu_paper") if PEOPLE in systems else ():  # people wrote the references
            systems[PEOPLE].figures.pop(name, None)
        signature |= scorer.signature
    cpu = f"{platform.machine()} {torch.backends.cpu.get_cpu_capability()}"
    signature["machine"] = f"{cpu}, {torch.get_num_threads()} threads, torch {torch.__version__}"
    return Comparison(systems, named, signature)

"""Saved runs and baselines, scored on the same rows and set side by side."""

from __future__ import annotations

import os
import platform
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch

from retone.evaluation import intervals, tables
from retone.evaluation.bench import table1
from retone.evaluation.bench.saved import SavedRun
from retone.evaluation.bench.suites import PEOPLE, Sample
from retone.evaluation.datasets import checksum, paired
from retone.evaluation.intervals import Estimate
from retone.evaluation.judges import Floats
from retone.evaluation.scoring import Outputs, Scorer, Scores

Tables = Mapping[str, Sequence[str]]  # the measures in each table, by its title

QUALITY = {"Quality": ("j", "hit", "fine", "bertscore", "mixed", "word_edits", "bleu", "perplexity", "different")}
TABLE_1 = {"The measures of the paper's Table 1": table1.MEASURES}
TABLE_3 = {"The measures of the paper's Table 3": ("fine", "distinct_1", "distinct_2", "distinct_3")}


@dataclass(frozen=True)
class Comparison:
    systems: dict[str, Scores]
    runs: dict[str, SavedRun]
    signature: dict[str, str]

    def j_differences(self) -> dict[str, Estimate]:
        """Each system's J minus the first system's. Pairing by source makes the interval much narrower."""
        means = {name: _by_source(scores, "j") for name, scores in self.systems.items() if "j" in scores.rows}
        names = list(means)
        return {name: intervals.mean(means[name] - means[names[0]]) for name in names[1:]}

    def markdown(self, wanted: Tables, further: Mapping[str, tables.Grid] | None = None) -> str:
        figures = {name: scores.figures for name, scores in self.systems.items()}
        grids = {title: tables.by_system(figures, metrics) for title, metrics in wanted.items()}
        if differences := self.j_differences():
            rows = [[name, difference.format(3)] for name, difference in differences.items()]
            grids[f"J minus that of {next(iter(self.systems))}, paired"] = ["system", "difference"], rows
        if self.runs:
            grids["Cost of one output"] = _cost_table(self.runs)
        grids.update(further or {})
        parts = [f"### {title}\n\n{tables.markdown(*grid)}" for title, grid in grids.items() if len(grid[0]) > 1]
        return "\n\n".join([*parts, tables.signature_line(self.signature)])

    def to_json(self) -> dict[str, Any]:
        systems: dict[str, dict[str, Any]] = {
            name: {"metrics": tables.as_json(scores.figures)} for name, scores in self.systems.items()
        }
        for name, difference in self.j_differences().items():
            systems[name]["j_less_first"] = difference._asdict()
        for name, run in self.runs.items():
            systems.setdefault(name, {}).update(cost=asdict(run.cost()), statuses=_statuses(run), file=str(run.path))
        return {"systems": systems, "signature": self.signature}


def compare(
    sample: Sample, runs: Sequence[SavedRun], baselines: Mapping[str, Sequence[str]], scorer: Scorer | None
) -> Comparison:
    """Score each run and baseline. Internal accuracy uses a run's own style, and the scorer's style for a baseline."""
    named = _by_name(runs)
    signature = {"data": f"{sample.file.name}, {len(sample.sources)} rows, {checksum(sample.sources)}"}
    for name, run in named.items():
        header = run.header
        style = f"{os.path.basename(header['style'])}@{header['style_revision']}"
        signature[name] = f"settings {header['key']}, style {style}, {header['device']} {header['precision']}"
    systems = {}
    if scorer:
        for name, run in named.items():
            systems[name] = scorer.with_style(run.header["style"]).score(_outputs(run, sample))
        systems |= {name: scorer.score(paired(sample.sources, outputs)) for name, outputs in baselines.items()}
        for name in ("bleu", "bleu_paper") if PEOPLE in systems else ():  # people wrote the references
            systems[PEOPLE].figures.pop(name, None)
        signature |= scorer.signature()
    return Comparison(systems, named, signature | {"machine": machine()})


def _cost_table(runs: Mapping[str, SavedRun]) -> tables.Grid:
    """The mean cost of one output. A row of a run may have several."""
    rows = []
    for name, run in runs.items():
        cost, samples = run.cost(), run.header["samples"]
        passes = "" if cost.passes is None else f"{cost.passes / samples:.1f}"
        statuses = ", ".join(f"{count} {status}" for status, count in _statuses(run).items())
        calls, seconds = f"{cost.model_calls / samples:.0f}", f"{cost.seconds / samples:.2f}"
        rows.append([name, calls, seconds, passes, str(cost.rows), statuses])
    return ["system", "model calls", "seconds", "BERT passes", "rows timed", "statuses"], rows


def machine() -> str:
    capability = torch.backends.cpu.get_cpu_capability()
    return f"{platform.machine()} {capability}, {torch.get_num_threads()} threads, torch {torch.__version__}"


def _by_name(runs: Sequence[SavedRun]) -> dict[str, SavedRun]:
    counts = Counter(run.header["name"] for run in runs)
    return {
        run.header["name"] + (f" ({run.header['key'][:6]})" if counts[run.header["name"]] > 1 else ""): run
        for run in runs
    }


def _outputs(run: SavedRun, sample: Sample) -> Outputs:
    pairs = [(source, output) for source in sample.sources for output in run.rows[source.row]["outputs"]]
    return paired([source for source, _ in pairs], [output for _, output in pairs])


def _by_source(scores: Scores, measure: str) -> Floats:
    _, owners = np.unique(scores.outputs.groups or (), return_inverse=True)
    return np.asarray(np.bincount(owners, scores.rows[measure]) / np.bincount(owners))


def _statuses(run: SavedRun) -> dict[str, int]:
    return dict(Counter(status for row in run.rows.values() for status in row["statuses"]).most_common())

"""The paper's four tables, made again and set beside what it prints."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path
from typing import Any

from retone.evaluation import plots, tables
from retone.evaluation.bench.comparison import Comparison, compare
from retone.evaluation.bench.runs import Contender, Run, run
from retone.evaluation.bench.suites import Sample, spread
from retone.evaluation.datasets import Source
from retone.evaluation.metrics import METRICS, TABLE_1, TABLE_3
from retone.evaluation.scoring import Scorer

PASSES_A_ROW = {"paper": 390, "mix-and-match": 2150, "mucola": 360}  # BERT passes, measured on Yelp in int8
_PASSES_TO_FIT, _PASSES_TO_SCORE_A_ROW = 170_000, 25  # the guide and the judge; every system's output
_FILE = Path(__file__).with_name("printed.toml")
_PRINTED = tomllib.loads(_FILE.read_text("utf-8"), parse_float=Decimal)  # keeps the digits as they are printed


def printed(number: int) -> dict[str, tables.Grid]:
    """The figures of Table 1 or 3, under their title."""
    titles = [METRICS[name].title for name in (TABLE_1 if number == 1 else TABLE_3)]
    rows = [[system, *map(str, figures)] for system, figures in _PRINTED[f"table{number}"].items()]
    return {f"Table {number}, as the paper prints it, with its own judges": (["system", *titles], rows)}


def forecast(rows: Mapping[str, int], seconds_per_pass: float) -> str:
    """How long Table 1 takes. `rows` has the number of rows for each preset."""
    most = max(rows.values())
    parts = {"fitting the guide and the judge": _PASSES_TO_FIT, "scoring": _PASSES_TO_SCORE_A_ROW * most}
    parts |= {preset: PASSES_A_ROW[preset] * count for preset, count in rows.items() if preset in PASSES_A_ROW}
    minutes = {name: max(passes * seconds_per_pass / 60, 1) for name, passes in parts.items()}
    each = ", ".join(f"{name} {own:.0f}" for name, own in minutes.items())
    return (
        f"From nothing, Table 1's {most} rows take about {sum(minutes.values()):.0f} minutes on this CPU in int8: "
        f"{each}. Work is saved as it goes, and the same command resumes."
    )


@dataclass
class PaperReport:
    """Each `add_` method runs whatever its tables need that is not saved yet, and adds those tables."""

    systems: Sequence[Contender]  # the paper's sampler first, and all with one guide
    scorer: Scorer
    fresh: bool = False
    grids: dict[str, tables.Grid] = field(default_factory=dict)
    comparisons: dict[str, Comparison] = field(default_factory=dict)

    def add_table_1(self, test: Sample, rows: Sequence[int], other_guides: Sequence[str], guide_rows: int) -> None:
        """`rows` has each system's count. Systems are compared only on the same rows, so each count gets a table."""
        self.grids |= printed(1)
        samples = {count: replace(test, sources=spread(test.sources, count)) for count in (*rows, guide_rows)}
        runs: list[Run] = []
        for system, most in zip(self.systems, rows, strict=True):
            counts = [count for count in rows if count <= most] + ([guide_rows] if other_guides and not runs else [])
            needed = {source.row: source for count in counts for source in samples[count].sources}
            runs.append(run(system, replace(test, sources=[*needed.values()]), fresh=self.fresh))
        for count in sorted(set(rows), reverse=True):
            sample, reached = samples[count], [one for one, most in zip(runs, rows, strict=True) if most >= count]
            self._compare(f"Table 1, on {count} rows", sample, reached, TABLE_1, beside_others=True)
        if other_guides:
            guided = [replace(self.systems[0], style=guide) for guide in other_guides]
            runs = [runs[0], *(run(one, samples[guide_rows], fresh=self.fresh) for one in guided)]
            self._compare_guides(samples[guide_rows], runs)

    def add_table_2(self) -> None:
        self.grids["Table 2"] = self._beside_printed("table2", "positive", self.systems)[0]

    def add_tables_3_and_4(self, prompts: int | None, samples: int) -> None:
        """The paper does not say whether Table 3 is of Table 1's task or of Table 4's, so it is made for both."""
        self.grids |= printed(3)
        transfer = next(one for one in self.comparisons.values() if len(one.runs) == len(self.systems))
        self.grids[f"Table 3, as transfer of {transfer.signature['data']}"] = transfer.grid(TABLE_3)
        writers = [replace(one, task="generate", samples=samples, options={"tokens": 12}) for one in self.systems]
        examples, runs = self._beside_printed("table4", "negative", writers, prompts)
        title = f"Table 3, as generation of {samples} samples for each of Table 4's prompts"
        scorer = Scorer(self.scorer.panel, ["hit", *TABLE_3], continuations=True)
        self.comparisons[title] = compare(runs[0].sample, runs, {}, scorer)
        self.grids |= {title: self.comparisons[title].grid([*TABLE_3, "hit"]), "Table 4": examples}
        self.grids["Cost of one rewrite in Table 1"] = transfer.costs()

    def markdown(self) -> str:
        lines = (f"- {title}: {tables.signature_line(one.signature)}" for title, one in self.comparisons.items())
        return tables.report(self.grids, "\n".join(lines))

    def to_json(self) -> dict[str, Any]:
        return {"tables": self.grids, "figures": {title: one.to_json() for title, one in self.comparisons.items()}}

    def _compare(
        self, title: str, sample: Sample, runs: Sequence[Run], metrics: Sequence[str], *, beside_others: bool
    ) -> None:
        baselines = sample.baselines() if beside_others else {}
        self.comparisons[title] = compare(sample, [replace(one, sample=sample) for one in runs], baselines, self.scorer)
        self.grids[title] = self.comparisons[title].grid(metrics)

    def _compare_guides(self, sample: Sample, runs: Sequence[Run]) -> None:
        title = f"Table 1 for {self.systems[0].name} under {len(runs)} guides, on {len(sample.sources)} rows"
        named = [replace(one, contender=replace(one.contender, title=f"guide {n}")) for n, one in enumerate(runs)]
        self._compare(title, sample, named, TABLE_1, beside_others=False)
        (header, rows), guides = self.grids[title], self.comparisons[title].systems.values()
        values = ([one.figures[name].value for one in guides if name in one.figures] for name in TABLE_1)
        ranges = (f"{min(own):.3f} to {max(own):.3f}" for own in values if own)
        self.grids[title] = header, [*rows, ["lowest to highest", *ranges]]

    def _beside_printed(
        self, table: str, target: str, systems: Sequence[Contender], limit: int | None = None
    ) -> tuple[tables.Grid, list[Run]]:
        """Run each system on the inputs of Table 2 or 4, and list its first output beside the paper's."""
        sources = [Source(row, text, target) for row, text in enumerate(_PRINTED[table])]
        runs = [run(one, Sample(_FILE, sources, sources[:limit]), fresh=self.fresh) for one in systems]
        rows = [
            [source.text, _PRINTED[table][source.text], *(one.saved[source.row]["outputs"][0] for one in runs)]
            for source in sources[:limit]
        ]
        return (["input", "the paper prints", *(one.name for one in systems)], rows), runs


def plot_curves(found: Comparison, points: Sequence[tuple[str, float]], path: Path) -> None:
    """External accuracy against BERTScore, beside the paper's point. `points` has each run's curve and its value."""
    curves: dict[str, dict[str, float]] = {}
    for name, (curve, value) in zip(found.runs, points, strict=True):
        curves.setdefault(curve, {})[name] = value
    with plots.plot(path, xlabel="BERTScore", ylabel="external accuracy") as axes:
        for label, values in curves.items():
            kept, hits = ([found.systems[name].figures[measure] for name in values] for measure in ("bertscore", "hit"))
            x, y = [one.value for one in kept], [one.value for one in hits]
            axes.errorbar(x, y, plots.bars(*hits), plots.bars(*kept), marker="o", elinewidth=0.5, label=label)
            for value, *place in zip(values.values(), x, y, strict=True):
                axes.annotate(f"{value:g}", place, xytext=(4, 4), textcoords="offset points")
        point = dict(zip(TABLE_1, map(float, _PRINTED["table1"]["the paper's sampler"]), strict=True))
        axes.plot(point["bertscore"], point["hit"], "k*", markersize=12, label="as the paper prints it")

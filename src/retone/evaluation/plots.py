"""The plots of benchmarks. Each is saved in the format of its path's extension."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from retone.evaluation.intervals import Estimate
from retone.extras import require


@contextmanager
def plot(path: Path, **settings: Any) -> Iterator[Any]:
    """Axes to draw on, with `settings` such as `xlabel`. Whatever is given a label goes in a legend."""
    figure = require("matplotlib.figure").Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots(subplot_kw=settings)
    axes.grid(alpha=0.3)
    yield axes
    if axes.get_legend_handles_labels()[0]:
        for label in figure.legend(loc="outside right upper", frameon=False).get_texts():
            label.set_parse_math(False)  # a name may have dollar signs
    with require("matplotlib").rc_context({"svg.fonttype": "none"}):  # an SVG keeps its words as text
        figure.savefig(path, dpi=150, metadata={"Date": None} if path.suffix == ".svg" else None)


def bars(*estimates: Estimate) -> list[list[float]]:
    """The intervals, as matplotlib's `errorbar` takes them."""
    return [[max(one.value - one.low, 0) for one in estimates], [max(one.high - one.value, 0) for one in estimates]]


def quality_against_cost(points: Mapping[str, tuple[float, Estimate]], measure: str, unit: str, path: Path) -> None:
    with plot(path, xscale="log", xlabel=f"cost, in {unit} a sentence", ylabel=measure) as axes:
        if costs := [cost for cost, _ in points.values()]:  # left to itself, a log axis around one point can be empty
            axes.set_xlim(min(costs) / 2, max(costs) * 2)
        for name, (cost, quality) in points.items():
            axes.errorbar(cost, quality.value, bars(quality), fmt="o", capsize=3, label=name)

"""The plots of reports and benchmarks."""

from __future__ import annotations

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from retone.evaluation.intervals import Estimate
from retone.evaluation.metrics import METRICS
from retone.evaluation.pages import Html
from retone.evaluation.scoring import Scores
from retone.extras import require


def new_figure(width: float, height: float) -> Any:
    """A figure that needs no display and leaves pyplot's global state alone."""
    return require("matplotlib.figure").Figure(figsize=(width, height), layout="constrained")


def accuracy_against_content(systems: Mapping[str, Scores]) -> Html | None:
    """Plot accuracy against content kept, as each system's mean and as a curve. None if a measure is missing."""
    accuracy = "hit" if any("hit" in scores.figures for scores in systems.values()) else "internal"
    shown = {name: s for name, s in systems.items() if accuracy in s.figures and "kept" in s.figures}
    if not shown:
        return None
    figure = new_figure(11, 4.2)
    points, curves = figure.subplots(1, 2)
    floors = np.linspace(0, 1, 101)
    for name, scores in shown.items():
        kept, hits = scores.figures["kept"], scores.figures[accuracy]
        points.errorbar(kept.value, hits.value, _bars(hits), _bars(kept), fmt="o")
        shares = [np.mean(scores.rows[accuracy] * (scores.rows["kept"] >= floor)) for floor in floors]
        curves.plot(floors, shares, label=_plain(name))
    points.set(xlabel="content kept", ylabel=f"{METRICS[accuracy].title} accuracy", ylim=(0, 1.02))
    curves.set(xlabel="least content kept", ylabel="share of rows on target that keep as much", ylim=(0, 1.02))
    figure.legend(loc="outside right upper", frameon=False)
    svg = io.StringIO()
    figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return Html("<svg" + svg.getvalue().partition("<svg")[2])


def quality_against_cost(points: Mapping[str, tuple[float, Estimate]], measure: str, unit: str, path: Path) -> None:
    """Save the plot in the format of the path's extension."""
    figure = new_figure(6.4, 3.8)
    axes = figure.subplots()
    for name, (cost, quality) in points.items():
        axes.errorbar(cost, quality.value, _bars(quality), fmt="o", capsize=3)
        axes.annotate(_plain(name), (cost, quality.value), xytext=(7, 4), textcoords="offset points")
    axes.set(xscale="log", xlabel=f"cost, in {unit} a sentence", ylabel=f"{measure}, with its 95% interval")
    axes.margins(x=0.2)
    axes.grid(alpha=0.3)
    figure.savefig(path, dpi=150)


def _bars(estimate: Estimate) -> list[list[float]]:
    return [[max(estimate.value - estimate.low, 0)], [max(estimate.high - estimate.value, 0)]]


def _plain(name: str) -> str:
    return name.replace("$", r"\$")  # or matplotlib reads it as mathematics

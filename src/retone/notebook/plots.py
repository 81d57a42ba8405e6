"""Small line plots, side by side, as one SVG image."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from html import escape
from itertools import cycle

Line = Sequence[tuple[int, float]]  # steps and values
Plot = Mapping[str, Sequence[Line]]  # lines that share a name share a colour

_COLOURS = ("#3e7bdc", "#d9730d", "#1f9d6b", "#b455c9", "#d6455d", "#8a8f98")
_DASHES = ("none", "6 3", "2 3", "8 3 2 3", "1 5")
_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM, _ROW = 250, 46, 238, 26, 146, 15  # pixels within one plot


def side_by_side(plots: Mapping[str, Plot]) -> str:
    """One plot for each title, against the step."""
    width, height = _WIDTH * len(plots), _BOTTOM + _ROW * (2 + max(map(len, plots.values())))
    groups = "".join(
        f'<g transform="translate({_WIDTH * index})">{_plot(title, plot)}</g>'
        for index, (title, plot) in enumerate(plots.items())
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="{escape(", ".join(plots))}" '
        f'viewBox="0 0 {width} {height}" width="{width}" style="max-width:100%" '
        f'font-family="sans-serif" font-size="11" fill="currentColor">{groups}</svg>'
    )


def _plot(title: str, plot: Plot) -> str:
    points = [point for lines in plot.values() for line in lines for point in line]
    values = [value for _, value in points if math.isfinite(value)] or [0.0]
    last, low, high = max([1, *(step for step, _ in points)]), min(values), max(values)
    if low == high:
        low, high = low - 1, high + 1

    def place(step: int, value: float) -> str:
        x, y = _LEFT + (_RIGHT - _LEFT) * step / last, _BOTTOM - (_BOTTOM - _TOP) * (value - low) / (high - low)
        return f"{x:.1f},{y:.1f}"

    shapes = [_frame(title, last, low, high)]
    for row, ((name, lines), colour, dashes) in enumerate(zip(plot.items(), cycle(_COLOURS), cycle(_DASHES))):
        pen = f'fill="none" stroke="{colour}" stroke-width="1.5" stroke-dasharray="{dashes}"'
        for line in lines:
            places = " ".join(place(step, value) for step, value in line if math.isfinite(value))
            shapes.append(f'<polyline points="{places}" {pen}/>')
        if len(plot) > 1:
            y = _BOTTOM + _ROW * (2 + row)
            shapes.append(f'<path d="M{_LEFT} {y - 4}h20" {pen}/>{_label(name, _LEFT + 26, y)}')
    return "".join(shapes)


def _frame(title: str, last: int, low: float, high: float) -> str:
    return (
        f'<path d="M{_LEFT} {_TOP}V{_BOTTOM}H{_RIGHT}" fill="none" stroke="currentColor" opacity=".4"/>'
        f'<g font-weight="bold">{_label(title, _LEFT, _TOP - 12)}</g>'
        + _label(f"{high:.4g}", _LEFT - 4, _TOP + 4, "end")
        + _label(f"{low:.4g}", _LEFT - 4, _BOTTOM, "end")
        + _label("0", _LEFT, _BOTTOM + 13)
        + _label(f"step {last}", _RIGHT, _BOTTOM + 13, "end")
    )


def _label(text: str, x: int, y: int, anchor: str = "start") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(text)}</text>'

"""Figures as Markdown tables, which read well in a terminal and paste into documents."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from retone.evaluation.intervals import Estimate
from retone.evaluation.metrics import METRICS

Grid = tuple[list[str], list[list[str]]]  # a header, and rows
Figures = Mapping[str, Mapping[str, Estimate]]  # by system, then by measure


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    cells = [[" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)


def by_system(figures: Figures, metrics: Sequence[str]) -> Grid:
    """A row for each system, and a column for each of these measures that any system has."""
    shown = [name for name in metrics if any(name in found for found in figures.values())]
    rows = [
        [system, *(found[name].format(METRICS[name].digits) if name in found else "" for name in shown)]
        for system, found in figures.items()
    ]
    return ["system", *(METRICS[name].title for name in shown)], rows


def by_measure(figures: Figures) -> Grid:
    """A row for each measure, and a column for each system."""
    header, rows = by_system(figures, list(METRICS))
    first, *rest = (list(column) for column in zip(header, *rows, strict=True))
    return ["measure", *first[1:]], rest


def signature_line(signature: Mapping[str, str]) -> str:
    return " | ".join(f"{name}: {value}" for name, value in signature.items())


def as_json(figures: Mapping[str, Estimate]) -> dict[str, dict[str, float]]:
    return {name: estimate._asdict() for name, estimate in figures.items()}

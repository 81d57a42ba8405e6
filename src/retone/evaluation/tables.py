"""Every report is some titled tables and a note. They are printed as Markdown, or saved as one HTML page."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from jinja2 import Template
from tabulate import tabulate

from retone.evaluation.intervals import Estimate
from retone.evaluation.metrics import METRICS
from retone.results import Edit

Cell = str | Sequence[str | Edit]  # text, or on a page a text with its edits
Grid = tuple[Sequence[str], Sequence[Sequence[Cell]]]  # a header, and rows
Figures = Mapping[str, Estimate]  # by measure

ROWS_SHOWN = 2000  # on a page, since a browser slows on many more
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{{ title }}</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; display: block; overflow-x: auto }
th, td { text-align: left; vertical-align: top; padding: .3rem .7rem; border-bottom: 1px solid #d8dee4 }
td { white-space: pre-wrap } del { background: #ffd7d5 } ins { background: #c6efce; text-decoration: none }
</style>
<h1>{{ title }}</h1><p>{{ note }}</p>
{% for heading, (header, rows) in grids.items() %}<h2>{{ heading }}</h2>
<table><tr>{% for name in header %}<th>{{ name }}{% endfor %}
{% for row in rows %}<tr>{% for cell in row %}<td>{% for part in ([cell] if cell is string else cell) -%}
  {% if part is string %}{{ part }}{% else %}<del>{{ part.old }}</del><ins>{{ part.new }}</ins>{% endif %}
{%- endfor %}</td>{% endfor %}
{% endfor %}</table>{% endfor %}</html>"""


def markdown(header: Sequence[str], rows: Sequence[Sequence[Cell]]) -> str:
    cells = [[" ".join(str(cell).split()).replace("|", "\\|") for cell in row] for row in (header, *rows)]
    return tabulate(cells, "firstrow", "github", disable_numparse=True)


def report(grids: Mapping[str, Grid], note: str) -> str:
    """The tables that have something in them, and then the note."""
    filled = {title: (header, rows) for title, (header, rows) in grids.items() if rows and len(header) > 1}
    return "\n\n".join([*(f"### {title}\n\n{markdown(*grid)}" for title, grid in filled.items()), note])


def save_page(path: Path, title: str, grids: Mapping[str, Grid], note: str) -> None:
    """The page runs no script and fetches nothing, and all text in it is escaped."""
    page = Template(_PAGE, autoescape=True).render(title=title, grids=grids, note=note)
    path.write_text(page, "utf-8", "backslashreplace")


def by_system(systems: Mapping[str, Figures], metrics: Sequence[str]) -> tuple[list[str], list[list[str]]]:
    """A row for each system, and a column for each of these measures that any system has."""
    shown = [name for name in metrics if any(name in found for found in systems.values())]
    rows = [
        [system, *(found[name].format(METRICS[name].digits) if name in found else "" for name in shown)]
        for system, found in systems.items()
    ]
    return ["system", *(METRICS[name].title for name in shown)], rows


def signature_line(signature: Mapping[str, str]) -> str:
    return " | ".join(f"{name}: {value}" for name, value in signature.items())


def as_json(figures: Figures) -> dict[str, dict[str, float]]:
    return {name: estimate._asdict() for name, estimate in figures.items()}

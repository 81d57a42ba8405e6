"""Scores as one HTML page, and as a file with one record a row."""

from __future__ import annotations

import csv
import io
import json
import math
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from retone.errors import UsageError
from retone.evaluation import pages, tables
from retone.evaluation.metrics import METRICS
from retone.evaluation.pages import Html, tag
from retone.evaluation.plots import accuracy_against_content
from retone.evaluation.scoring import Scores
from retone.evaluation.words import word_edits
from retone.extras import require
from retone.files import formulas

ROWS_SHOWN = 2000  # a browser slows on many more
_ROW_MEASURES = ("j", "hit", "internal", "fine", "kept", "mixed")


def check_formats(rows: Path | None, report: Path | None) -> None:
    """Fail before the scoring if its results could not be written."""
    if rows and rows.suffix.lower() not in (".jsonl", ".csv", ".tsv"):
        raise UsageError(f"Row scores go in a .jsonl, .csv or .tsv file, not {rows.name}.")
    if report:
        require("matplotlib")


def rows_file(scores: Scores, suffix: str) -> str:
    records = list(row_records(scores))
    if suffix == ".jsonl":
        return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t" if suffix == ".tsv" else ",")
    writer.writerow(records[0])
    for record in records:
        writer.writerow(formulas.escape(cell) if isinstance(cell, str) else cell for cell in record.values())
    return text.getvalue()


def row_records(scores: Scores) -> Iterator[dict[str, Any]]:
    """Each row's texts and scores. A score that does not apply to the row is None."""
    given = scores.outputs
    for row, (source, output) in enumerate(zip(given.sources, given.outputs, strict=True)):
        yield {
            "row": given.groups[row] if given.groups else row,
            "text": source,
            "target": given.targets[row] if given.targets else None,
            "output": output,
            **{name: None if math.isnan(values[row]) else float(values[row]) for name, values in scores.rows.items()},
        }


def html_report(title: str, systems: Mapping[str, Scores], signature: Mapping[str, str]) -> str:
    """The first system is the one that was scored. Any others are baselines."""
    figures = {name: scores.figures for name, scores in systems.items()}
    sections = [tag("p", "Each figure has its 95% interval in brackets."), pages.table(*tables.by_measure(figures))]
    if plot := accuracy_against_content(systems):
        sections += [tag("h2", "Accuracy against content kept"), plot]
    sections += [tag("h2", "Edits"), _edits(next(iter(systems.values())))]
    return pages.page(title, *sections, tag("h2", "Signature"), pages.table(["", ""], signature.items()))


def _edits(scores: Scores) -> Html:
    measures = [name for name in _ROW_MEASURES if name in scores.rows]
    rows: list[list[str | Html]] = [
        [
            str(record["row"]),
            record["target"] or "",
            pages.coloured(record["text"], word_edits(record["text"], record["output"])),
            *("" if record[name] is None else f"{record[name]:.2g}" for name in measures),
        ]
        for record in islice(row_records(scores), ROWS_SHOWN)
    ]
    table = pages.table(["row", "target", "edits", *(METRICS[name].title for name in measures)], rows)
    total = len(scores.outputs.outputs)
    return table if total <= ROWS_SHOWN else tag("div", tag("p", f"The first {ROWS_SHOWN} of {total} rows."), table)

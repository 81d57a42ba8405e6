"""`retone evaluate`: score any system's rewrites."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from retone.cli import options
from retone.cli.console import harmless, say
from retone.errors import UsageError
from retone.evaluation.destinations import check_destination
from retone.evaluation.metrics import BERTSCORE_MODEL, METRICS, PERPLEXITY_MODEL, Panel

if TYPE_CHECKING:
    from retone.evaluation.scoring import Scores
    from retone.evaluation.tables import Cell, Grid

_judges = partial(options.flag, "Judges")
Metrics = Annotated[str | None, _judges("--metrics", "A,B", f"Only these measures, out of: {', '.join(METRICS)}.")]
Report = Annotated[Path | None, options.flag("Files", "--report", "FILE.html", "Also write a page to read or share.")]
Json = Annotated[bool, options.flag("Files", "--json", None, "Print one JSON object instead of tables.")]


@dataclass(frozen=True)
class JudgeFlags:
    judge: Annotated[str | None, _judges("--judge", "MODEL", "A style classifier that did not guide the run.")] = None
    judge_labels: Annotated[str | None, _judges("--judge-labels", "A,B", "Names for the judge's labels.")] = None
    grammar: Annotated[str | None, _judges("--grammar", "MODEL", "A classifier fitted on CoLA.")] = None
    bertscore: Annotated[str, _judges("--bertscore", "MODEL", "BERTScore's encoder.")] = BERTSCORE_MODEL
    lm: Annotated[str | None, _judges("--lm", "MODEL", "The causal language model for perplexity.")] = None
    metrics: Metrics = None

    def panel(self, style: str | None, device: str) -> Panel:
        lm, labels = self.lm or PERPLEXITY_MODEL, comma_list(self.judge_labels)
        return Panel(self.judge, self.grammar, style, self.bertscore, lm=lm, judge_labels=labels, device=device)


def show(figures: object, markdown: str, as_json: bool) -> None:
    print(json.dumps(figures, indent=2) if as_json else harmless(markdown))


def comma_list(text: str | None) -> tuple[str, ...]:
    return tuple(part.strip() for part in (text or "").split(",") if part.strip())


def register(app: typer.Typer) -> None:
    app.command()(evaluate)


@options.expand_groups
def evaluate(
    file: Annotated[str, typer.Argument(help="A table with `text` and `output` columns, or one output a line.")],
    source: Annotated[
        str | None, typer.Option(metavar="FILE", help="The sources, with any `target` and `reference` columns.")
    ] = None,
    style: Annotated[
        str | None, options.flag("Style", "--style", "MODEL", "The classifier that guided the run.")
    ] = None,
    labels: options.Labels = None,
    to: Annotated[str | None, options.flag("Style", "--to", "LABEL", "The target of every row.")] = None,
    to_column: options.ToColumn = None,
    column: options.Column = None,
    output_column: Annotated[
        str | None, options.flag("Files", "--output-column", "NAME", "The column of rewrites; by default `output`.")
    ] = None,
    report: Report = None,
    overwrite: options.Overwrite = False,
    as_json: Json = False,
    device: options.Device = "auto",
    *,
    judges: JudgeFlags,
    reading: options.ReadFlags,
) -> None:
    """Score a file of rewrites, from retone or from any other system."""
    if to and to_column:
        raise UsageError("Give --to or --to-column, not both.")
    panel = replace(judges.panel(style, device), style_labels=comma_list(labels))
    metrics = panel.choose(comma_list(judges.metrics) or None)
    if report:
        check_destination(report, overwrite, file, source)

    from retone.disk_cache import digest
    from retone.evaluation import datasets, tables
    from retone.evaluation.scoring import Scorer

    sources, outputs = datasets.read_system(file, source, reading, column, output_column, to_column)
    sources = [replace(row, target=to or row.target) for row in sources]
    if not judges.metrics and not (judges.judge and judges.grammar):
        say("J needs both --judge and --grammar; the measures that lack a model are left out.")

    scorer = Scorer(panel, metrics)
    scores = scorer.score(datasets.paired(sources, outputs))
    systems = {"outputs": scores.figures}
    if bleu := {"bleu_paper", "bleu"}.intersection(scores.figures):  # copying scores high, so BLEU is read against it
        copied = datasets.paired(sources, [row.text for row in sources])
        systems["copy the input"] = Scorer(panel, bleu).score(copied).figures
    data = f"{len(outputs)} rows, sources {datasets.checksum(sources)}, outputs {digest(outputs)[:12]}"
    signature = {"data": data, **scorer.signature}

    titles, rows = tables.by_system(systems, metrics)
    (_, *names), *by_measure = zip(titles, *rows, strict=True)
    grid, note = (["measure", *names], by_measure), tables.signature_line(signature)
    own, copy = tables.as_json(scores.figures), tables.as_json(systems.get("copy the input", {}))
    figures = {"rows": len(outputs), "metrics": own, "copy": copy, "signature": signature}
    show(figures, f"{tables.markdown(*grid)}\n\n{note}", as_json)
    if report:
        edits = _edits(scores)
        grids = {"Figures, with 95% intervals": grid, f"Edits ({len(edits[1])} of {len(outputs)} rows)": edits}
        tables.save_page(report, f"Scores of {Path(file).name}", grids, note)


def _edits(scores: Scores) -> Grid:
    """Each row's edits, and its own scores. A score that does not apply to the row is left blank."""
    from retone.evaluation.tables import ROWS_SHOWN
    from retone.evaluation.words import word_edits
    from retone.results import interleave

    given, measures = scores.outputs, [name for name in scores.figures if name in scores.rows]
    rows: list[list[Cell]] = []
    for row, (source, output) in enumerate(zip(given.sources[:ROWS_SHOWN], given.outputs, strict=False)):
        number, target = given.groups[row] if given.groups else row, given.targets[row] if given.targets else ""
        values = (f"{scores.rows[name][row]:.3g}".replace("nan", "") for name in measures)
        rows.append([str(number), target, [*interleave(source, word_edits(source, output))], *values])
    return ["row", "target", "edits", *(METRICS[name].title for name in measures)], rows

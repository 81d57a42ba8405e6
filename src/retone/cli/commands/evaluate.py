"""`retone evaluate`: score any system's rewrites."""

from __future__ import annotations

import json
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from retone.cli import options
from retone.cli.console import harmless, say
from retone.errors import UsageError
from retone.evaluation.metrics import BERTSCORE_MODEL, METRICS, PERPLEXITY_MODEL, Panel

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
    bertscore_layer: Annotated[
        int | None, _judges("--bertscore-layer", "N", "Its layer: 17 for roberta-large, or else the last.", min=1)
    ] = None
    lm: Annotated[str, _judges("--lm", "MODEL", "The causal language model for perplexity.")] = PERPLEXITY_MODEL
    metrics: Metrics = None

    def panel(self, style: str | None, device: str) -> Panel:
        return Panel(
            judge=self.judge,
            grammar=self.grammar,
            style=style,
            bertscore=self.bertscore,
            bertscore_layer=self.bertscore_layer,
            lm=self.lm,
            judge_labels=comma_list(self.judge_labels),
            device=device,
        )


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
    to: Annotated[str | None, options.flag("Style", "--to", "AIM", "The aim of every row.")] = None,
    to_column: options.ToColumn = None,
    column: options.Column = None,
    output_column: Annotated[
        str | None, options.flag("Files", "--output-column", "NAME", "The column of rewrites; by default `output`.")
    ] = None,
    output: Annotated[
        Path | None, options.flag("Files", "--output", "FILE", "Write each row's scores: .jsonl, .csv or .tsv.")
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

    from retone.disk_cache import digest
    from retone.evaluation import datasets, tables
    from retone.evaluation import report as reports
    from retone.evaluation.destinations import check_destinations, write_whole
    from retone.evaluation.scoring import Scorer

    reports.check_formats(output, report)
    check_destinations([output, report], [file, source], overwrite)
    sources, outputs = datasets.read_system(
        file, source, reading=reading, column=column, output_column=output_column, to_column=to_column
    )
    sources = [replace(row, target=to or row.target) for row in sources]
    if not judges.metrics and not (judges.judge and judges.grammar):
        say("J needs both --judge and --grammar; the measures that lack a model are left out.")

    scorer = Scorer(panel, metrics)
    scores = scorer.score(datasets.paired(sources, outputs))
    systems = {"outputs": scores}
    if bleu := {"bleu_paper", "bleu"}.intersection(scores.figures):  # copying scores high, so BLEU is read against it
        systems["copy the input"] = Scorer(panel, bleu).score(datasets.paired(sources, [row.text for row in sources]))
    data = f"{len(outputs)} rows, sources {datasets.checksum(sources)}, outputs {digest(outputs)[:12]}"
    signature = {"data": data, **scorer.signature()}

    if as_json:
        copy = tables.as_json(systems["copy the input"].figures) if bleu else {}
        found = {"rows": len(outputs), "metrics": tables.as_json(scores.figures), "copy": copy, "signature": signature}
        print(json.dumps(found, indent=2))
    else:
        print(tables.markdown(*tables.by_measure({name: system.figures for name, system in systems.items()})))
        print(f"\n{harmless(tables.signature_line(signature))}")
    if output:
        write_whole(output, reports.rows_file(scores, output.suffix.lower()))
    if report:
        write_whole(report, reports.html_report(f"Scores of {Path(file).name}", systems, signature))

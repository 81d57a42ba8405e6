"""`retone train`: a labelled table in, a style folder out."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from retone.cli import options
from retone.cli.console import harmless, say, warn
from retone.files import open_table
from retone.training.recipe import Recipe

if TYPE_CHECKING:
    from retone.training.classifier import FitReport

WEAK_ACCURACY = 0.75


def register(app: typer.Typer) -> None:
    app.command()(train)


@options.expand_groups
def train(
    data: Annotated[str, typer.Argument(help="A table with a column of texts and one of labels.")],
    output: Annotated[Path, typer.Option(metavar="FOLDER", help="The style folder to make, for --style.")],
    base: Annotated[
        str | None, typer.Option(metavar="MODEL", help="The encoder to start from; by default a DistilBERT.")
    ] = None,
    column: options.Column = None,
    label_column: Annotated[str, typer.Option(metavar="NAME", help="The column of labels.")] = "label",
    language: options.Language = Recipe.language,
    budget: Annotated[
        int, typer.Option(metavar="TOKENS", help="Tokens to train on, over all epochs. Time grows in proportion.")
    ] = Recipe.budget,
    learning_rate: Annotated[float, typer.Option(metavar="RATE", help="AdamW's peak rate.")] = Recipe.learning_rate,
    mucola: Annotated[bool, typer.Option("--mucola", help="Also fit what the mucola preset needs.")] = False,
    mucola_lm: Annotated[
        str, typer.Option(metavar="MODEL", help="The causal language model for --mucola.")
    ] = Recipe.mucola_lm,
    paper: Annotated[
        bool, typer.Option("--paper", help="Fit the paper's guide: all of BERT-base, for 100 steps, uncalibrated.")
    ] = False,
    seed: options.Seed = Recipe.seed,
    device: options.Device = Recipe.device,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the style folder if it exists.")] = False,
    *,
    reading: options.ReadFlags,
) -> None:
    """Fit a style to your own labelled texts."""
    recipe = Recipe(base, language, budget, learning_rate, mucola, mucola_lm, seed, device, paper)
    with open_table(data, reading, expect=[column, label_column]) as table:
        columns = table.column(column), table.column(label_column, flag="--label-column")
        pairs = [(text, label) for text, label in table.texts(*columns)]

    from retone.training.style import train_style

    trained = train_style(pairs, output, recipe, overwrite=overwrite)
    if trained.unused_rows:
        say(f"Left out {trained.unused_rows} blank or repeated rows.")
    _print_report(trained.classifier)
    if trained.mucola:
        print(f"MuCoLa's classifier: {trained.mucola.balanced_accuracy:.1%}")
    if trained.classifier.balanced_accuracy < WEAK_ACCURACY:
        warn("The classifier often misreads held-out texts, so rewrites will be weak. Add rows, or raise --budget.")
    say(f"Wrote {output}. Use it with: retone transfer TEXT --style {output} --to LABEL")


def _print_report(report: FitReport) -> None:
    from retone.evaluation.tables import markdown

    rows = [
        [label, str(report.rows[label]), str(report.held_out[label]), f"{accuracy:.1%}"]
        for label, accuracy in report.accuracy.items()
    ]
    print(harmless(markdown(["label", "trained on", "held out", "accuracy"], rows)))
    print(
        f"\nMean accuracy {report.balanced_accuracy:.1%}; epochs {report.epochs}; tokens {report.tokens:,}; "
        f"temperature {report.temperature:.2f}"
    )

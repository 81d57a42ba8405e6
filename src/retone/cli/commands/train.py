"""`retone train`: a table of labelled texts or of rewrites in, a style folder out."""

from __future__ import annotations

import random
import shlex
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import retone
from retone.cli import options
from retone.cli.console import harmless, say, warn
from retone.errors import UsageError
from retone.files import Table, open_table
from retone.training.examples import MIN_ROWS_PER_LABEL
from retone.training.recipe import FEWEST_PAIRS, Recipe

if TYPE_CHECKING:
    from retone import Retoner
    from retone.training.classifier import FitReport

WEAK_ACCURACY = 0.75
_MOST_SHOWN = 5  # of the pairs, which are held out for that
# The name of the column of rewrites, and the label given to the texts of a table that has no labels.
REWRITE, ORIGINAL = "rewrite", "original"

_Pairs = list[tuple[str, str]]


def register(app: typer.Typer) -> None:
    app.command()(train)


@options.expand_groups
def train(
    data: Annotated[str, typer.Argument(help="A table with a column of texts, and one of labels or of rewrites.")],
    output: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="The style folder to make, for --style; by default --to.")
    ] = None,
    base: Annotated[
        str | None, typer.Option(metavar="MODEL", help="The encoder to start from; by default a DistilBERT.")
    ] = None,
    column: options.Column = None,
    label_column: Annotated[str, typer.Option(metavar="NAME", help="The column of labels.")] = "label",
    to: Annotated[
        str | None, typer.Option(metavar="LABEL", help="The style of the texts in the `rewrite` column.")
    ] = None,
    preset: Annotated[
        str, typer.Option(metavar="NAME", help="The preset whose editor to fit on the pairs. `words` has none.")
    ] = "default",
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
        bool, typer.Option("--paper", help="Fit the paper's guide: all of BERT-base, for 100 steps.")
    ] = False,
    seed: options.Seed = Recipe.seed,
    device: options.Device = Recipe.device,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the style folder if it exists.")] = False,
    *,
    reading: options.ReadFlags,
) -> None:
    """Fit a style to your own labelled texts, or to texts and their rewrites."""
    recipe = Recipe(base, language, budget, learning_rate, mucola, mucola_lm, seed, device, paper)
    if output is None and not (to and to.strip()):
        raise UsageError("Name the style folder to make, with --output.")
    output = output or Path(str(to).strip())
    with open_table(data, reading, expect=[column, label_column, REWRITE]) as table:
        texts, style, pairs = _read(table, column, label_column, to)
    held: _Pairs = []
    if pairs and not texts:
        if editor := _editor_to_fit(len(pairs), preset, recipe):
            random.Random(seed).shuffle(pairs)
            count = min(len(pairs) // 10, _MOST_SHOWN)
            recipe, held, pairs = replace(recipe, editor=editor), pairs[:count], pairs[count:]
        texts = [(text, ORIGINAL) for text, _ in pairs]

    from retone.training.style import train_style

    trained = train_style(texts, output, recipe, overwrite=overwrite, rewrites={style: pairs} if pairs else {})
    if trained.unused_rows:
        say(f"Left out {trained.unused_rows} blank or repeated rows.")
    _print_report(trained.classifier)
    if trained.mucola:
        print(f"MuCoLa's classifier: {trained.mucola.balanced_accuracy:.1%}")
    if trained.classifier.balanced_accuracy < WEAK_ACCURACY and not recipe.editor:
        warn("The classifier often misreads held-out texts, so rewrites will be weak. Add rows, or raise --budget.")
    flags = ["--style", str(output), "--to", style, *["--preset", preset] * (preset != "default")]
    say(f"Wrote {output}. Use it with: retone transfer TEXT {shlex.join(flags)}")
    if held:
        _print_rewrites(retone.Retoner(output, preset=preset, device=device), style, held)


def _editor_to_fit(pairs: int, preset: str, recipe: Recipe) -> str | None:
    """The base model of the preset's editor, if there is one and the pairs can teach it."""
    from retone.settings import load_settings

    settings = load_settings(preset)
    if recipe.paper or recipe.language != "en" or settings.models.guide not in settings.drafters:
        return None
    if pairs < FEWEST_PAIRS:
        advice = f"Fitting the editor takes {FEWEST_PAIRS} different pairs, and there are {pairs}. Add more, or pass"
        if pairs < MIN_ROWS_PER_LABEL:
            raise UsageError(f"{advice} the file to `retone transfer --examples`, which needs no training.")
        warn(f"{advice} the file to `retone transfer --examples`. Only a classifier is fitted.")
        return None
    return settings.models.guide


def _read(table: Table, column: str | None, label_column: str, to: str | None) -> tuple[_Pairs, str, _Pairs]:
    """(text, label) pairs, the rewrites' style, and (text, rewrite) pairs. Beside labels, those need `to`."""
    has = {name.strip().casefold() for name in table.columns}
    labelled = label_column.strip().casefold() in has
    if to is None and (labelled or REWRITE not in has):
        names = table.column(column), table.column(label_column, flag="--label-column")
        return [(text, label) for text, label in table.texts(*names)], "LABEL", []
    if REWRITE not in has:
        raise UsageError(f"--to names the style of a `{REWRITE}` column, and this table has none.")
    if (style := "rewritten" if to is None else to.strip()) in ("", ORIGINAL):
        raise UsageError("--to needs a name for the rewrites' style, as in --to friendly.")
    rows = list(table.texts(*map(table.column, [column, REWRITE, *[label_column] * labelled])))
    pairs = [(row[0], row[1]) for row in rows if row[0].strip() and row[1].strip() not in ("", row[0].strip())]
    if not pairs:
        raise UsageError(f"No row has a text and a different `{REWRITE}`.")
    return [(row[0], row[2]) for row in rows if labelled], style, [*dict.fromkeys(pairs)]


def _print_rewrites(retoner: Retoner, style: str, held: _Pairs) -> None:
    print("\nPairs that were held out:")
    for (text, rewrite), result in zip(held, retoner.transfer_many([text for text, _ in held], style), strict=True):
        print(
            harmless(f"\ntext    {text}\nyours   {rewrite}\nretone  {result.output}  [{result.error or result.status}]")
        )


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

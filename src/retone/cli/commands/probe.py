"""`retone probe`: find the words that a classifier's answers hang on."""

from __future__ import annotations

import random
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from retone.cli import options
from retone.cli.commands.evaluate import Json, Report, show
from retone.cli.console import say
from retone.cli.loading import styles_of
from retone.errors import FileError, UsageError
from retone.evaluation.destinations import check_destination
from retone.files import open_table


def register(app: typer.Typer) -> None:
    app.command()(probe)


@options.expand_groups
def probe(
    file: Annotated[str, typer.Argument(help="Texts like those that the classifier reads. They need no labels.")],
    column: options.Column = None,
    limit: Annotated[
        int | None, options.flag("Files", "--limit", "N", "Probe a seeded sample of N texts.", min=1)
    ] = None,
    report: Report = None,
    overwrite: options.Overwrite = False,
    as_json: Json = False,
    preset: options.Preset = "default",
    config: options.Config = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    precision: options.Precision = None,
    *,
    style: options.StyleFlags,
    reading: options.ReadFlags,
) -> None:
    """Find the smallest edits that flip a classifier, and the words that most often do it."""
    if len(style.styles or ()) != 1:
        raise UsageError("Name the one classifier to probe, with --style MODEL.")
    texts = _texts(file, column, reading, limit, seed)
    if report:
        check_destination(report, overwrite, file)

    from retone.evaluation import tables
    from retone.evaluation.probe import Prober
    from retone.settings import Options

    models = {"device": device, "precision": precision, "trust_remote_code": style.trust_remote_code}
    prober = Prober(styles_of(style)[0], preset=preset, config=config, language=style.language, **models)
    found = prober.probe(texts, Options.of(seed=seed, strength=0))
    show(asdict(found), tables.report(found.grids(with_texts=False), found.summary()), as_json)
    if report:
        title = f"What turns the classifier's answers on {Path(file).name}"
        tables.save_page(report, title, found.grids(with_texts=True), found.summary())
        say(f"Wrote {report}.")


def _texts(file: str, column: str | None, reading: options.ReadFlags, limit: int | None, seed: int) -> dict[int, str]:
    with open_table(file, reading, expect=[column]) as table:
        rows = [(row, text) for row, (text,) in enumerate(table.texts(table.column(column))) if text.strip()]
        if not rows:
            raise FileError(f"{table.name} has no texts.")
    return dict(sorted(random.Random(seed).sample(rows, limit)) if limit and limit < len(rows) else rows)

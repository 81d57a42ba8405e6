"""`retone probe`: find the words that a classifier's answers hang on."""

from __future__ import annotations

import json
import random
from pathlib import Path
from typing import Annotated

import typer

from retone.cli import options
from retone.cli.commands.evaluate import Json, Report
from retone.cli.console import harmless, say
from retone.cli.loading import styles_of
from retone.errors import FileError, UsageError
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
    top: Annotated[int, options.flag("Files", "--top", "N", "Words to list in each table.", min=1)] = 15,
    report: Report = None,
    overwrite: options.Overwrite = False,
    as_json: Json = False,
    preset: options.Preset = "default",
    config: options.Config = None,
    max_edits: Annotated[
        int | None, options.flag("Run", "--max-edits", "N", "Give up on a text that needs more.", min=1)
    ] = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    precision: options.Precision = None,
    *,
    style: options.StyleFlags,
    reading: options.ReadFlags,
) -> None:
    """Find the smallest edits that turn a classifier's answers, and the words that most often do it."""
    if len(style.styles or ()) != 1:
        raise UsageError("Name the one classifier to probe, with --style MODEL.")
    texts = _texts(file, column, reading, limit, seed)

    from retone.evaluation.destinations import check_destinations, write_whole
    from retone.evaluation.probe import Prober
    from retone.settings import Options

    check_destinations([report], [file], overwrite)
    prober = Prober(
        styles_of(style)[0],
        preset=preset,
        config=config,
        language=style.language,
        device=device,
        precision=precision,
        trust_remote_code=style.trust_remote_code,
    )
    found = prober.probe(texts, Options.of(seed=seed, max_edits=max_edits, strength=0))
    print(json.dumps(found.to_json(), indent=2) if as_json else harmless(found.markdown(top)))
    if report:
        write_whole(report, found.html(f"What turns the classifier's answers on {Path(file).name}", top))
        say(f"Wrote {report}.")


def _texts(file: str, column: str | None, reading: options.ReadFlags, limit: int | None, seed: int) -> dict[int, str]:
    with open_table(file, reading, expect=[column]) as table:
        rows = [(row, text) for row, (text,) in enumerate(table.texts(table.column(column))) if text.strip()]
        if not rows:
            raise FileError(f"{table.name} has no texts.")
    return dict(sorted(random.Random(seed).sample(rows, limit)) if limit and limit < len(rows) else rows)

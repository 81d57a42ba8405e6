"""`retone data`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from retone.errors import FileError, UsageError
from retone.evaluation.data.folder import credits, fetch
from retone.evaluation.data.sets import SETS


def register(app: typer.Typer) -> None:
    app.command()(data)


def data(
    names: Annotated[list[str], typer.Argument(metavar="NAME...", help=f"Any of {', '.join(SETS)}.")],
    output: Annotated[Path, typer.Option(metavar="FOLDER", help="Each set gets a folder in this one.")] = Path("data"),
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a set that is there already.")] = False,
) -> None:
    """Fetch benchmark data from its public address, and print its credit and licence."""
    for name in names:
        if name not in SETS:
            raise UsageError(f"Unknown data set {name!r}. Choose from {', '.join(SETS)}.")
        if (output / name).exists() and not overwrite:
            raise FileError(f"{output / name} exists. Pass --overwrite to replace its tables.")
    for name in dict.fromkeys(names):
        fetch(name, output)
        print(*credits(name), sep="\n")

"""From flags to the library's own objects."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import retone
from retone.cli.options import RunFlags, StyleFlags
from retone.errors import UsageError
from retone.files import ReadOptions, open_table

if TYPE_CHECKING:
    from retone import Options, Style


def styles_of(flags: StyleFlags) -> tuple[Style, ...]:
    """One for each `--style`. The flags that describe a classifier describe the first; `--threshold` is for all."""
    labels = None if flags.labels is None else tuple(label.strip() for label in flags.labels.split(","))
    first, others = (flags.styles[0], flags.styles[1:]) if flags.styles else (None, [])
    return (
        retone.Style(first, labels, flags.revision, flags.threshold, flags.activation),
        *(retone.Style(model, threshold=flags.threshold) for model in others),
    )


def retoner_arguments(style: StyleFlags, run: RunFlags) -> dict[str, Any]:
    """The keyword arguments of `Retoner`."""
    return {
        "style": styles_of(style),
        "preset": run.preset,
        "config": run.config,
        "language": style.language,
        "device": run.device,
        "precision": run.precision,
        "trust_remote_code": style.trust_remote_code,
    }


def options_of(run: RunFlags, **own: Any) -> Options:
    """The run flags that belong to each request, with the command's `own` options."""
    avoid = (*(run.avoid or ()), *listed_in(run.avoid_file))
    return retone.Options.of(samples=run.samples, seed=run.seed, strength=run.strength, avoid=avoid, **own)


def listed_in(path: Path | None) -> list[str]:
    """A file's entries, one a line."""
    if path is None:
        return []
    with open_table(path, ReadOptions(format="text")) as table:
        return [entry.strip() for (entry,) in table.texts("text") if entry.strip()]


def aim_of(to: list[str] | None, to_column: str | None, styles: list[str] | None) -> str | tuple[str, ...] | None:
    """The aim of every row, or None if each row has its own."""
    wanted = len(styles or [None])
    if to_column is not None:
        if to or wanted > 1:
            raise UsageError("--to-column gives the aim for one --style, and cannot be used with --to.")
        return None
    if not to:
        raise UsageError("Say which style to aim for, as in --to positive.")
    if len(to) != wanted:
        raise UsageError(f"--style and --to go in pairs, but there are {len(to)} --to for {wanted} --style.")
    return to[0] if wanted == 1 else tuple(to)

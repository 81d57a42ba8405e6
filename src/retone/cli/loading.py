"""Turning command-line flags into the library's objects."""

from __future__ import annotations

import re
import sys
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any

from retone.cli.options import DescribingFlags, RunFlags, StyleFlags
from retone.errors import FileError, GuideError, UsageError
from retone.files import ReadOptions, open_table
from retone.settings import Options, Style
from retone.settings.schema import IMPORT_PATH
from retone.settings.styles import LIKE_THE_EXAMPLES


def styles_of(flags: StyleFlags) -> tuple[Style, ...]:
    """One for each `--style`. The flags that describe a classifier describe the first; `--threshold` is for all."""
    labels = None if flags.labels is None else tuple(label.strip() for label in flags.labels.split(","))
    first, others = (flags.styles[0], flags.styles[1:]) if flags.styles else (None, [])
    told = (flags.describe, pairs_in(flags.examples)) if isinstance(flags, DescribingFlags) else (None, ())
    return (
        Style(first, labels, flags.revision, flags.threshold, flags.activation, *told, guide=_imported(first)),
        *(Style(model, threshold=flags.threshold, guide=_imported(model)) for model in others),
    )


def _imported(style: str | None) -> Any:
    """Import `module:object` from an installed package or the working folder. None if `style` is an existing path."""
    if style is None or not re.fullmatch(IMPORT_PATH, style) or Path(style).exists():
        return None
    module, name = style.split(":")
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # last, so that a file there cannot shadow an installed library
    try:
        found = reduce(getattr, name.split("."), import_module(module))
    except Exception as error:  # the user's module can raise anything
        raise GuideError(f"Cannot import the guide {style}: {type(error).__name__}: {error}") from error
    if found is None:
        raise UsageError(f"The guide {style} is None.")
    return found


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
    return Options.of(samples=run.samples, seed=run.seed, strength=run.strength, avoid=avoid, **own)


def listed_in(path: Path | None) -> list[str]:
    """A file's entries, one a line."""
    if path is None:
        return []
    with open_table(path, ReadOptions(format="text")) as table:
        return [entry.strip() for (entry,) in table.texts("text") if entry.strip()]


def pairs_in(path: Path | None) -> tuple[tuple[str, str], ...]:
    if path is None:
        return ()
    with open_table(path, expect=["text", "rewrite"]) as table:
        if not {"text", "rewrite"} <= {name.strip().casefold() for name in table.columns}:
            raise FileError(f"{path} needs a header with the columns `text` and `rewrite`, and one pair in each row.")
        pairs = table.texts(table.column("text"), table.column("rewrite"))
        found = tuple((text, rewrite) for text, rewrite in pairs if text.strip() or rewrite.strip())
    if not found:
        raise FileError(f"{path} has no pairs. Put a text and its rewrite in each row.")
    return found


def aim_of(to: list[str] | None, to_column: str | None, flags: StyleFlags) -> str | tuple[str, ...] | None:
    """The aim of every row, or None if each row has its own."""
    wanted = len(flags.styles or to or [None])
    if to_column is not None:
        if to or wanted > 1:
            raise UsageError("--to-column gives the aim for one --style, and cannot be used with --to.")
        return None
    if (
        not (to or flags.styles)
        and isinstance(flags, DescribingFlags)
        and (flags.describe is not None or flags.examples)
    ):
        return flags.describe or LIKE_THE_EXAMPLES
    if not to:
        raise UsageError("Say which style to aim for, as in --to positive, or --describe one.")
    if len(to) != wanted:
        raise UsageError(f"--style and --to go in pairs, but there are {len(to)} --to for {wanted} --style.")
    return to[0] if wanted == 1 else tuple(to)

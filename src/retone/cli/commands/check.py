"""`retone check` and `retone lsp`."""

from __future__ import annotations

import os
import sys
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from retone.cli.console import reserved_standard_output
from retone.cli.options import Config, Device, Glossary, Labels, Precision, Threshold, expand_groups, flag
from retone.errors import UsageError
from retone.extras import require

if TYPE_CHECKING:
    from retone.linting.linter import Linter
    from retone.linting.project import Project

_style, _report = partial(flag, "Style"), partial(flag, "Report")


@dataclass(frozen=True)
class LinterFlags:
    """Those that are not given come from `[tool.retone]`."""

    to: Annotated[str | None, _style("--to", "LABEL", "The style that the text should have, such as polite.")] = None
    describe: Annotated[str | None, _style("--describe", "TEXT", "A style in your own words, in place of --to.")] = None
    style: Annotated[str | None, _style("--style", "MODEL", "A classifier's hub name or folder.")] = None
    glossary: Glossary = None
    labels: Labels = None
    threshold: Threshold = None
    preset: Annotated[str | None, flag("Run", "--preset", "NAME", "default or fast, or a TOML file.")] = None
    config: Config = None
    device: Device = "auto"
    precision: Precision = None
    no_cache: Annotated[bool, flag("Run", "--no-cache", None, "Read every paragraph again, and store nothing.")] = False


def register(app: typer.Typer) -> None:
    app.command()(check)
    app.command()(lsp)


@expand_groups
def check(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH", help="Files, folders, or - for standard input. By default, this folder."),
    ] = None,
    *,
    flags: LinterFlags,
    fix: Annotated[bool, _report("--fix", None, "Rewrite the sentences in place, where a rewrite passes.")] = False,
    diff: Annotated[bool, _report("--diff", None, "Print what --fix would do, and change nothing.")] = False,
    output_format: Annotated[
        Literal["text", "json", "github"], _report("--output-format", "NAME", "text, json or github.")
    ] = "text",
    format: Annotated[
        str | None,
        flag(
            "Reading", "--format", "NAME", "text, commit, markdown, html or docx. By default, the file's name decides."
        ),
    ] = None,
    encoding: Annotated[str | None, flag("Reading", "--encoding", "NAME", "Such as utf-8 or windows-1250.")] = None,
) -> None:
    """Find the sentences in files that are not in a style."""
    from retone.cli.checking import CheckRun

    if diff and output_format != "text":
        raise UsageError("--diff and --output-format both print to standard output. Choose one.")
    run = CheckRun(*_linter(flags), fix=fix, diff=diff, output_format=output_format, kind=format, encoding=encoding)
    if run.check(paths or [Path()]):
        raise typer.Exit(1)


@expand_groups
def lsp(*, flags: LinterFlags) -> None:
    """Run a language server, which shows those sentences in a text editor."""
    require("pygls")
    from retone.server.lsp import Server

    server = Server(*_linter(flags))
    with reserved_standard_output() as out, closing(server.scheduler):
        server.start_io(sys.stdin.buffer, os.fdopen(os.dup(out.fileno()), "wb"))  # it closes the stream that it gets


def _linter(flags: LinterFlags) -> tuple[Linter, Project]:
    from retone.cli.loading import pairs_in
    from retone.linting.linter import Linter
    from retone.linting.project import Project
    from retone.settings import Style

    project = Project(Path.cwd())
    given = flags if flags.to or flags.describe else project.settings
    if not (to := given.to or given.describe):
        raise UsageError("Say which style to check for, as in --to polite, or set `to` in [tool.retone].")
    threshold = flags.threshold
    if threshold is None and project.settings.to in (None, to) and project.settings.describe in (None, given.describe):
        threshold = project.settings.threshold  # unless it was set for another style
    style = Style(flags.style, flags.labels, threshold=threshold, describe=given.describe)
    run = {"config": flags.config, "device": flags.device, "precision": flags.precision}
    preset = flags.preset or project.settings.preset
    return Linter(
        to, style, use_cache=not flags.no_cache, preset=preset, glossary=pairs_in(flags.glossary), **run
    ), project

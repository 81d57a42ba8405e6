"""`retone transfer`."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from retone.cli.lists import ListsCommand
from retone.cli.options import (
    DescribingFlags,
    DrafterModel,
    Drafters,
    FileFlags,
    Glossary,
    ReadFlags,
    RunFlags,
    To,
    ToColumn,
    expand_groups,
    flag,
)

if TYPE_CHECKING:
    from retone import Request, Result, Retoner

_edit = partial(flag, "Edits")


@dataclass(frozen=True)
class EditFlags:
    drafters: Drafters = None
    drafter_model: DrafterModel = None
    goal: Annotated[
        Literal["verdict", "boundary"],
        _edit(
            "--goal",
            "GOAL",
            "verdict (the default) rewrites all that misses the label; boundary only flips your classifier.",
        ),
    ] = "verdict"
    keep: Annotated[list[str] | None, _edit("--keep", "TEXT", "Text that must not be edited. Repeatable.")] = None
    keep_regex: Annotated[list[str] | None, _edit("--keep-regex", "REGEX", "The same, as a pattern. Repeatable.")] = (
        None
    )
    keep_file: Annotated[Path | None, _edit("--keep-file", "FILE", "Texts that must not be edited, one a line.")] = None
    glossary: Glossary = None
    max_edits: Annotated[int | None, _edit("--max-edits", "N", "The most words to edit in one text.")] = None
    verify: Annotated[str | None, _edit("--verify", "MODEL", "A second classifier that must agree.")] = None
    min_similarity: Annotated[
        float | None, _edit("--min-similarity", "0..1", "The least similarity in meaning to the original.")
    ] = None
    keep_meaning: Annotated[
        bool | None,
        _edit(
            "--keep-meaning/--no-keep-meaning",
            None,
            "Refuse a rewrite that changes the facts. On by default, except for sentiment and your own classifier.",
        ),
    ] = None
    on_fail: Annotated[
        Literal["leave", "best", "original", "empty"] | None,
        _edit(
            "--on-fail",
            "WHAT",
            "leave (the default) keeps a sentence that fails as it was; best uses its closest rewrite; "
            "original and empty write the whole text unchanged, or nothing.",
        ),
    ] = None
    diff: Annotated[bool, _edit("--diff", None, "Print the edits to a text file as a unified diff.")] = False
    explain: Annotated[bool, _edit("--explain", None, "Show how each edit changed each check's score.")] = False


def register(app: typer.Typer) -> None:
    app.command(cls=ListsCommand)(transfer)


@expand_groups
def transfer(
    texts: Annotated[
        list[str] | None, typer.Argument(metavar="TEXT", help="Texts to rewrite. Or use --input or standard input.")
    ] = None,
    *,
    to: To = None,
    to_column: ToColumn = None,
    context_column: Annotated[
        str | None, flag("Style", "--context-column", "NAME", "The fixed first text, for a classifier of pairs.")
    ] = None,
    style: DescribingFlags,
    edit: EditFlags,
    run: RunFlags,
    files: FileFlags,
    reading: ReadFlags,
) -> None:
    """Rewrite texts toward a style, with as few edits as it takes."""
    from retone.cli.job import Job
    from retone.cli.loading import listed_in, options_of, pairs_in
    from retone.cli.loop import run_job

    options = options_of(
        run,
        keep=(*(edit.keep or ()), *listed_in(edit.keep_file)),
        keep_regex=tuple(edit.keep_regex or ()),
        glossary=pairs_in(edit.glossary),
        max_edits=edit.max_edits,
        verify=edit.verify,
        min_similarity=edit.min_similarity,
        keep_meaning=edit.keep_meaning,
        goal=edit.goal,
        on_fail=edit.on_fail,
        explain=edit.explain,
        trace=files.trace is not None,
    )
    flags = (style, run, files, reading)
    run_job(
        Job(
            rewrite,
            texts or (),
            to,
            to_column,
            options,
            *flags,
            also_reads=[edit.keep_file, edit.glossary, style.examples],
            drafters=edit.drafters or (),
            drafter_model=edit.drafter_model,
            context_column=context_column,
            diff=edit.diff,
        )
    )


def rewrite(retoner: Retoner, requests: list[Request]) -> Iterable[Result]:
    return retoner.run(requests)

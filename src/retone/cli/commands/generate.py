"""`retone generate`."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from retone.cli.lists import ListsCommand
from retone.cli.options import DescribingFlags, FileFlags, ReadFlags, RunFlags, To, ToColumn, expand_groups, flag

if TYPE_CHECKING:
    from retone import Request, Result, Retoner

_writing = partial(flag, "Continuation")
Lm = Annotated[str | None, _writing("--lm", "MODEL", "The language model that writes; by default the drafter's.")]


def register(app: typer.Typer) -> None:
    app.command(cls=ListsCommand)(generate)


@expand_groups
def generate(
    prompts: Annotated[
        list[str] | None, typer.Argument(metavar="PROMPT", help="Texts to continue. Or use --input or standard input.")
    ] = None,
    *,
    to: To = None,
    to_column: ToColumn = None,
    tokens: Annotated[
        int | None, _writing("--tokens", "N", "A fixed length, in the model's tokens. By default, a sentence.")
    ] = None,
    full_sentence: Annotated[bool, _writing("--full-sentence", None, "End at the end of a sentence.")] = False,
    include: Annotated[
        list[str] | None, _writing("--include", "WORD", "A word that it must contain. Repeatable.")
    ] = None,
    lm: Lm = None,
    style: DescribingFlags,
    run: RunFlags,
    files: FileFlags,
    reading: ReadFlags,
) -> None:
    """Continue prompts in a style."""
    from retone.cli.job import Job
    from retone.cli.loading import options_of
    from retone.cli.loop import run_job

    options = options_of(
        run, full_sentence=full_sentence, include=tuple(include or ()), trace=files.trace is not None, tokens=tokens
    )
    job = Job(
        write, prompts or (), to, to_column, options, style, run, files, reading, "generate", [style.examples], lm
    )
    run_job(job)


def write(retoner: Retoner, requests: list[Request]) -> Iterable[Result]:
    return retoner.run(requests, task="generate")

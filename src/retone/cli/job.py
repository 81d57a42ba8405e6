"""What `transfer` and `generate` pass to `run_job`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from retone.cli.options import FileFlags, RunFlags, StyleFlags
from retone.files import ReadOptions

if TYPE_CHECKING:
    from retone import Options
    from retone.cluster.worker import Work


@dataclass(frozen=True)
class Job:
    """The arguments of one command line."""

    work: Work  # gives one result for each request; Ray must be able to pickle it
    texts: Sequence[str]
    to: list[str] | None
    to_column: str | None
    options: Options
    style: StyleFlags
    run: RunFlags
    files: FileFlags
    reading: ReadOptions
    task: str = "transfer"
    also_reads: Sequence[Path | None] = ()  # the command's own files, which no output may replace
    lm: str | None = None
    drafters: Sequence[str] = ()
    drafter_model: str | None = None
    context_column: str | None = None
    diff: bool = False

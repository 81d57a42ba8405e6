"""What `transfer` and `generate` pass to `run_job`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from retone.cli.options import FileFlags, RunFlags, StyleFlags
from retone.files import ReadOptions
from retone.files.formats import format_of

if TYPE_CHECKING:
    from retone import Options
    from retone.cluster.worker import RunBatch


@dataclass(frozen=True)
class Job:
    """The arguments of one command line."""

    work: RunBatch  # gives one result for each request; Ray must be able to pickle it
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

    @property
    def is_being_typed(self) -> bool:
        """Whether the texts will be typed at the terminal, where a progress bar would be in the way."""
        return not self.texts and self.files.input in (None, "-") and sys.stdin is not None and sys.stdin.isatty()

    @cached_property
    def in_place(self) -> bool:
        """Whether the output is an edited copy of the input, or a diff, rather than a table of results."""
        format = format_of(self.files.output) if self.files.output else None
        return self.diff or (format is not None and format.is_document and not self.files.json)

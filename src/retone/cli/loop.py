"""The run that `transfer` and `generate` share: rows in, batches through the models, results out."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator, Iterator
from contextlib import closing, nullcontext
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import typer

import retone
from retone import cluster
from retone.cli import destination, display
from retone.cli.console import complain, reserved_standard_output, say
from retone.cli.identity import identity_of
from retone.cli.inputs import Inputs, open_input
from retone.cli.job import Job
from retone.cli.loading import aim_of, retoner_arguments
from retone.cli.output import Output
from retone.cli.summary import Summary
from retone.errors import FileError, GuideError
from retone.files import Row
from retone.files.fingerprint import Watch
from retone.files.journal import Journal, open_journal
from retone.files.limits import TooLargeError
from retone.files.spelling import as_json
from retone.files.trace import TraceFile
from retone.progress import progress
from retone.results import Result

_REMARKS_SHOWN = 20  # when the results themselves record every error and warning
_WARM_UP_ROWS = 16
_NOT_REACHED, _BROKEN_PIPE = 3, 141


def run_job(job: Job) -> None:
    """Run and print a summary. Exit with 1 if a row failed, or 3 if one is `not_reached` and the output cannot say."""
    if str(job.files.output) == "-":
        job = replace(job, files=replace(job.files, output=None))
    files = job.files
    to = aim_of(job.to, job.to_column, job.style)
    format, wanted = destination.output_format(files, job.diff), destination.wanted_statuses(files.only)
    preset_file = job.run.preset if job.run.preset.endswith(".toml") else None
    read = (files.input, preset_file, job.run.config, job.run.avoid_file, *job.also_reads)
    destination.check_paths(files, [Path(path).expanduser() for path in read if path])
    with (
        open_journal(files.output, overwrite=files.overwrite) if files.output else nullcontext() as journal,
        open_input(job, format) as table,
        reserved_standard_output() if job.run.ray else nullcontext(sys.stdout) as out,  # Ray logs to stdout
    ):
        if destination.edits_in_place(files, job.diff):
            destination.check_fits_in_place(job, table, format)
        to_column = None if job.to_column is None else table.column(job.to_column, flag="--to-column")
        context = None if job.context_column is None else table.column(job.context_column, flag="--context-column")
        inputs = Inputs(table, table.column(files.column), to_column, to, job.options, files.limit, context)
        run = _Run(job, inputs, Output(job, inputs, format, wanted))
        if journal:
            run.to_file(journal)
        else:
            run.to_stream(out)
        if job.diff and not (journal and format is None):
            out.buffer.write(run.output.diff())
            out.flush()
    say(run.summary.line())
    if table.unread:
        say(table.unread)
    for line in run.output.missed:
        say(f"not_reached: {line}")
    for line in run.summary.pilot_lines(inputs.total or 0) if files.limit else ():
        say(line)
    if run.summary.statuses["error"]:
        raise typer.Exit(1)
    if run.summary.missed and (run.output.is_plain or run.output.in_place):
        raise typer.Exit(_NOT_REACHED)


class _Run:
    def __init__(self, job: Job, inputs: Inputs, output: Output) -> None:
        self.job, self.inputs, self.output = job, inputs, output
        self.arguments: dict[str, Any] = retoner_arguments(job.style, job.run) | {"lm": job.lm}
        if job.drafters:
            self.arguments["drafters"] = job.drafters
        if job.drafter_model:
            self.arguments["drafter_model"] = job.drafter_model
        # Ray's driver only checks labels and settings, and may lack the workers' GPUs.
        here: dict[str, Any] = {"device": "cpu", "precision": "fp32"} if job.run.ray else {}
        self.retoner = retone.Retoner(**self.arguments | here)
        if inputs.to is not None:
            self.retoner.check_aim(inputs.to, job.options.verify)
        if job.task == "transfer":
            inputs.take_drafts(self.retoner.settings.drafters)
        self.summary = Summary()
        self._remarks = self._retryable = 0
        self._steps: TraceFile | None = None

    def to_stream(self, out: TextIO) -> None:
        self._start_trace({})
        try:
            for batch in self._batches(show_progress=self.job.diff or not out.isatty()):
                self._trace(batch)
                for row, results in batch:
                    self._print(row, results, out)
                out.flush()
        except BrokenPipeError:  # the next program, such as `head`, has stopped reading
            os.dup2(os.open(os.devnull, os.O_WRONLY), out.fileno())  # or Python's last flush fails again
            raise typer.Exit(_BROKEN_PIPE) from None

    def to_file(self, journal: Journal) -> None:
        watch = Watch(self.inputs.table.files, self.inputs.table.name)
        identity = identity_of(self.job, self.inputs, watch.checksum, self._recipe().folders)
        journal.begin(identity, (number for number, _ in self.inputs.rows()))
        if journal.rows:
            say(f"Resuming after {journal.rows:,} of {self.inputs.count:,} rows.")
        self._start_trace(journal.trace)
        kept = f"Finished rows are kept in {journal.folder}; the same command goes on from there."
        try:
            if self._steps and not journal.trace:
                journal.add([], self._steps.mark)
            self._try_again(journal, watch)
            for (_, row), earlier in zip(self.inputs.rows(), journal.results(), strict=False):
                self.summary.count(earlier)
                if self.output.in_place:
                    self.output.record_edits(row, earlier[0])
            for batch in self._batches(skip=journal.rows):
                watch.check()  # before saving, so that results from a changed input never enter the journal
                journal.add([[result.to_dict() for result in results] for _, results in batch], self._trace(batch))
                for row, results in batch:
                    self._remark(row, results)
            journal.publish(lambda path: self._stage(path, journal, watch), keep=bool(self._retryable))
            if self._retryable:
                say(f"The same command tries the failed rows again. If that is not wanted, delete {journal.folder}.")
        except OSError as error:
            raise FileError(f"Cannot write {error.filename or journal.output}: {error.strerror}. {kept}") from error
        except GuideError as error:
            if journal.rows:
                raise GuideError(f"{str(error).rstrip('.')}. {kept}") from error.__cause__
            raise
        except KeyboardInterrupt:
            say(f"Stopped. {kept}")
            raise

    def _try_again(self, journal: Journal, watch: Watch) -> None:
        """Retry the rows that failed in an earlier run, since the cause may have been temporary."""
        failed = {at for at, results in enumerate(journal.results()) if results[0]["status"] == "error"}
        if not failed:
            return
        say(f"Trying again the rows that failed: {len(failed):,}.")
        rows = [(at, *row) for at, row in enumerate(islice(self.inputs.rows(), journal.rows)) if at in failed]
        size = self.retoner.settings.batch_size
        groups = [rows[start : start + size] for start in range(0, len(rows), size)]
        journal.check_output_is_free()
        requests = ([self.inputs.request(number, row) for _, number, row in group] for group in groups)
        with closing(self._answers(requests)) as answers:
            for group, results in zip(groups, answers, strict=True):
                watch.check()
                batch = [(row, self._samples(result, row)) for (*_, row), result in zip(group, results, strict=True)]
                retried = {at: [one.to_dict() for one in own] for (at, *_), (_, own) in zip(group, batch, strict=True)}
                journal.replace(retried, self._trace(batch))
                for row, own in batch:
                    self._remark(row, own)

    def _batches(self, skip: int = 0, show_progress: bool = True) -> Iterator[list[tuple[Row, list[Result]]]]:
        """Each batch of rows with their results. Batches start at the same rows whether or not a run was resumed."""
        count = self.inputs.count
        rows, again = self.inputs.rows_twice(skip)
        size = 1 if self.inputs.table.once and sys.stdin.isatty() else self.retoner.settings.batch_size
        requests = (self.inputs.request(number, row) for number, row in rows)
        bar = progress("Rows", count and count - skip, shown=show_progress, batch=size)
        if self.inputs.limit and not self.job.run.ray:
            self._warm_up()
        self.summary.start_clock()
        with bar as advance, closing(self._answers(iter(lambda: list(islice(requests, size)), []))) as answers:
            for results in answers:
                batch = [(row, self._samples(result, row)) for result, (_, row) in zip(results, again, strict=False)]
                for row, samples in batch:
                    self.summary.count([vars(sample) for sample in samples])
                    if self.output.in_place:
                        self.output.record_edits(row, samples[0].to_dict())
                yield batch
                advance(len(batch))

    def _warm_up(self) -> None:
        """Run rows until one needs the models, so that loading them does not count toward a pilot's time estimate."""
        for number, row in islice(self.inputs.rows(), _WARM_UP_ROWS):
            (result,) = cluster.answer(self.job.work, self.retoner, [self.inputs.request(number, row)])
            if result.status in ("changed", "not_reached"):
                return

    def _answers(self, batches: Iterator[cluster.Batch]) -> Generator[list[Result]]:
        run = self.job.run
        if run.ray is None:
            return (cluster.answer(self.job.work, self.retoner, batch) for batch in batches)
        return cluster.answer_on_ray(self._recipe(), batches, run.ray, run.ray_workers)

    def _recipe(self) -> cluster.Recipe:
        return cluster.Recipe.of(self.retoner, self.arguments, self.job.options, self.job.work)

    def _samples(self, result: Result, row: Row) -> list[Result]:
        """The result and its alternatives, with any error naming the row's line."""
        if result.status == "error" and not (result.error or "").startswith(where := self.inputs.table.where(row)):
            result = replace(result, error=f"{where}: {result.error}")
        return self.output.checked(result).with_alternatives()

    def _start_trace(self, earlier: dict[str, Any]) -> None:
        if self.job.files.trace:
            self._steps = TraceFile(self.job.files.trace, earlier, overwrite=self.job.files.overwrite)

    def _trace(self, batch: list[tuple[Row, list[Result]]]) -> dict[str, Any] | None:
        if self._steps is None:
            return None
        self._steps.append(result for _, results in batch for result in results)
        return self._steps.mark

    def _print(self, row: Row, results: list[Result], out: TextIO) -> None:
        for result in filter(lambda result: result.status in self.output.wanted, results):
            if self.output.is_plain:
                print(display.plain_line(result, terminal=out.isatty()), file=out)
            elif self.job.files.json:
                print(as_json(self.output.layout.as_object(row.values, result.to_dict())), file=out)
        self._remark(row, results)

    def _remark(self, row: Row, results: list[Result]) -> None:
        plain, in_place = self.output.is_plain, self.output.in_place
        for result in results:
            if result.error:
                self._remarks += 1
                self._retryable += result.retryable
                if plain or self._remarks <= _REMARKS_SHOWN:
                    complain(result.error)
            elif result.status in self.output.wanted and (plain or (in_place and result.status != "not_reached")):
                display.remark(result, self.inputs.table.where(row), explain=self.job.options.explain)

    def _stage(self, path: Path, journal: Journal, watch: Watch) -> None:
        if journal.rows != self.inputs.count:
            raise FileError(
                f"{journal.path} has {journal.rows:,} of {self.inputs.count:,} rows. Run the command again."
            )
        try:
            self.output.stage(path, zip((row for _, row in self.inputs.rows()), journal.results(), strict=True))
        except TooLargeError as error:
            raise FileError(
                f"{error} No result is lost: rename {journal.folder} to NAME.csv.partial, "
                "and run the same command with --output NAME.csv."
            ) from error
        finally:
            watch.check()

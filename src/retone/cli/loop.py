"""The run that `transfer` and `generate` share: rows in, batches through the models, results out."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import islice, tee
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

import typer
from tqdm import tqdm

import retone
from retone import cluster
from retone.batches import in_batches
from retone.cli import destination, display
from retone.cli.console import complain, reserved_standard_output, say, sign_of_life
from retone.cli.identity import hub_models, identity_of
from retone.cli.inputs import Inputs, open_input
from retone.cli.job import Job
from retone.cli.loading import aim_of, retoner_arguments
from retone.cli.output import Output
from retone.cli.summary import Summary
from retone.errors import FileError, GuideError
from retone.files import Row
from retone.files.fingerprint import Watch, hub_commit
from retone.files.layout import Fields
from retone.files.limits import TooLargeError
from retone.files.spelling import as_json
from retone.files.trace import TraceFile
from retone.progress import progress
from retone.results import Result

if TYPE_CHECKING:
    from retone.files.journal import Journal

Answers = list[tuple[Row, list[Result]]]  # each row of a batch, with its results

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
    destination.check_paths(job)
    with ExitStack() as stack:
        out = stack.enter_context(reserved_standard_output()) if job.run.ray else sys.stdout  # Ray logs to stdout
        journal = None
        if files.input or files.output:
            stack.enter_context(sign_of_life("Working. The models take a moment to load."))
        if files.output:
            from retone.files.journal import open_journal

            journal = stack.enter_context(open_journal(files.output, overwrite=files.overwrite))
        with progress("Starting", 0, shown=not job.is_being_typed):
            table = stack.enter_context(open_input(job, format))
            if job.in_place:
                destination.check_fits_in_place(job, table, format)
            inputs = Inputs(job, table, to)
            run = _Run(job, inputs, Output(job, inputs, format, wanted))
        if journal:
            run.to_file(journal)
        else:
            run.to_stream(out)
        if job.diff and not (journal and format is None):
            out.buffer.write(run.output.diff())
            out.flush()
    missed = [f"not_reached: {line}" for line in run.output.missed]
    pilot = run.summary.pilot_lines(inputs.total or 0) if files.limit else ()
    for line in (run.summary.line(), *table.unread.notes(), *missed, *pilot):
        say(line)
    if run.summary.statuses["error"]:
        raise typer.Exit(1)
    if run.summary.missed and (run.output.is_plain or job.in_place):
        raise typer.Exit(_NOT_REACHED)


class _Run:
    def __init__(self, job: Job, inputs: Inputs, output: Output) -> None:
        self.job, self.inputs, self.output, self.summary = job, inputs, output, Summary()
        drafting = {"drafters": job.drafters, "drafter_model": job.drafter_model}
        self._arguments: dict[str, Any] = retoner_arguments(job.style, job.run) | {"lm": job.lm}
        self._arguments |= {name: value for name, value in drafting.items() if value}
        # Ray's driver only checks labels and settings, and may lack the workers' GPUs.
        here: dict[str, Any] = {"device": "cpu", "precision": "fp32"} if job.run.ray else {}
        self.retoner = retone.Retoner(**self._arguments | here)
        if inputs.to is not None:
            self.retoner.check_aim(inputs.to, job.options.verify)
        if job.task == "transfer":
            inputs.take_drafts(self.retoner.settings.drafters)
        self._errors = self._retryable = 0
        self._trace_file: TraceFile | None = None

    def to_stream(self, out: TextIO) -> None:
        self._start_trace({})
        try:
            for batch in self._batches(self.inputs.rows, self.inputs.count):
                self._trace(batch)
                with tqdm.external_write_mode(out):
                    for row, results in batch:
                        self._count(row, _fields(results))
                        self._print(row, results, out)
                        self._remark(row, results)
                    out.flush()
        except BrokenPipeError:  # the next program, such as `head`, has stopped reading
            os.dup2(os.open(os.devnull, os.O_WRONLY), out.fileno())  # or Python's last flush fails again
            raise typer.Exit(_BROKEN_PIPE) from None

    def to_file(self, journal: Journal) -> None:
        with progress("Starting", 0):
            watch = Watch(self.inputs.table.files, self.inputs.table.name)
            identity = identity_of(self.job, self.inputs, watch.checksum, self._assignment().folders)
            journal.begin(identity, (number for number, _ in self.inputs.rows()))
        if journal.rows:
            say(f"Resuming after {journal.rows:,} of {self.inputs.count:,} rows.")
        self._start_trace(journal.trace)
        kept = f"Finished rows are kept in {journal.folder}; the same command goes on from there."
        try:
            self._fill(journal, watch)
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

    def _fill(self, journal: Journal, watch: Watch) -> None:
        """Retry the rows that failed in an earlier run, since the cause may have passed. Then do the remaining rows."""
        unseen = hub_models(self.job, self.retoner.settings)  # each is downloaded only once some row needs it

        def checked(batch: Answers) -> list[list[Fields]]:
            """Results from an input or a model that has changed never enter the journal."""
            watch.check()
            for name, revision in [*unseen.items()]:
                if commit := hub_commit(name, revision):
                    journal.note_commit(name, commit)
                    del unseen[name]
            for row, results in batch:
                self._remark(row, results)
            return [_fields(results) for _, results in batch]

        if self._trace_file and not journal.trace:
            journal.add([], self._trace_file.mark)
        earlier = enumerate(zip(journal.results(), self.inputs.rows(), strict=False))
        if failed := {at: row for at, (results, row) in earlier if results[0]["status"] == "error"}:
            say(f"Trying again the rows that failed: {len(failed):,}.")
            journal.check_output_is_free()
            places = iter(failed)
            for batch in self._batches(lambda: iter(failed.values()), len(failed)):
                journal.replace({next(places): results for results in checked(batch)}, self._trace(batch))
        for (_, row), results in zip(self.inputs.rows(), journal.results(), strict=False):
            self._count(row, results)
        done = journal.rows
        for batch in self._batches(lambda: islice(self.inputs.rows(), done, None), (self.inputs.count or 0) - done):
            journal.add(rows := checked(batch), self._trace(batch))
            for (row, _), results in zip(batch, rows, strict=True):
                self._count(row, results)

    def _batches(self, rows: Callable[[], Iterator[tuple[int, Row]]], count: int | None) -> Iterator[Answers]:
        """The results of `count` numbered rows. Batches start at the same rows whether or not a run was resumed."""
        # One stream is for requests, and one for results. Ray reads far ahead, so a file is simply read twice.
        asked, answered = tee(rows()) if self.inputs.table.once else (rows(), rows())
        is_typed = self.inputs.table.once and self.job.is_being_typed
        size = 1 if is_typed else self.retoner.settings.batch_size
        requests = (self.inputs.request(number, row) for number, row in asked)
        batches = in_batches(requests, size)
        with (
            progress("Rows", count, shown=not is_typed, batch=size) as advance,
            closing(self._answers(batches)) as answers,
        ):
            if self.inputs.limit and not self.job.run.ray:
                self._warm_up()
            self.summary.start_clock()
            for results in answers:
                yield [(row, self._samples(result, row)) for result, (_, row) in zip(results, answered, strict=False)]
                advance(len(results))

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
        return cluster.answer_on_ray(self._assignment(), batches, run.ray, run.ray_workers)

    def _assignment(self) -> cluster.Assignment:
        return cluster.Assignment.of(self.retoner, self._arguments, self.job.options, self.job.work)

    def _samples(self, result: Result, row: Row) -> list[Result]:
        """The result and its alternatives, with any error naming the row's line."""
        if result.status == "error" and not (result.error or "").startswith(where := self.inputs.table.where(row)):
            result = replace(result, error=f"{where}: {result.error}")
        return self.output.checked(result).with_alternatives()

    def _start_trace(self, earlier: dict[str, Any]) -> None:
        if self.job.files.trace:
            self._trace_file = TraceFile(self.job.files.trace, earlier, overwrite=self.job.files.overwrite)

    def _trace(self, batch: Answers) -> dict[str, Any] | None:
        if self._trace_file is None:
            return None
        self._trace_file.append(result for _, results in batch for result in results)
        return self._trace_file.mark

    def _count(self, row: Row, results: list[Fields]) -> None:
        self.summary.count(results)
        self.output.record_edits(row, results[0])

    def _print(self, row: Row, results: list[Result], out: TextIO) -> None:
        for result in filter(lambda result: result.status in self.output.wanted, results):
            if self.output.is_plain:
                print(display.plain_line(result, terminal=out.isatty()), file=out)
            elif self.job.files.json:
                print(as_json(self.output.layout.as_object(row.values, result.to_dict())), file=out)

    def _remark(self, row: Row, results: list[Result]) -> None:
        plain, in_place = self.output.is_plain, self.job.in_place
        for result in results:
            if result.error:
                self._errors += 1
                self._retryable += result.retryable
                if plain or self._errors <= _REMARKS_SHOWN:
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


def _fields(results: list[Result]) -> list[Fields]:
    return [result.to_dict() for result in results]

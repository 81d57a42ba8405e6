"""Checking where a run will write, before any model is loaded."""

from __future__ import annotations

from pathlib import Path

from retone.cli.job import Job
from retone.cli.options import FileFlags
from retone.cli.summary import STATUSES
from retone.errors import FileError, UsageError
from retone.extras import require
from retone.files import Table
from retone.files.format import Format
from retone.files.formats import FORMATS, format_of, is_gzip_name, one_of
from retone.files.formats.json import JSON_LINES
from retone.files.formats.text import TEXT


def output_format(files: FileFlags, diff: bool) -> Format | None:
    """The format to write, whether to a file or to standard output. None means a unified diff."""
    is_patch = files.output is None or files.output.suffix.lower() in (".diff", ".patch")
    if diff and is_patch:
        if files.json:
            raise UsageError("--diff and --json both print the results. Choose one.")
        return None
    if files.output is None:
        return JSON_LINES if files.json else TEXT
    format = format_of(files.output)
    if files.json and not (format and format.is_json):
        if format and format.writer and not format.writer.outputs_only:
            raise UsageError(f"--json does not fit --output {files.output}. Drop it, or name a .jsonl file.")
        return JSON_LINES
    if format is None or (format.is_document and is_gzip_name(files.output)):
        tables = one_of(known.suffixes[0] for known in FORMATS if not known.is_document)
        documents = one_of(known.suffixes[0] for known in FORMATS if known.is_document)
        raise UsageError(
            f"--output {files.output} must end in {tables} (then any .gz), or for a document in {documents}."
        )
    if format.library:
        require(format.library)
    return format


def wanted_statuses(only: list[str] | None) -> frozenset[str]:
    wanted = frozenset(status.strip().lower().replace("-", "_") for given in only or () for status in given.split(","))
    for status in wanted.difference(STATUSES):
        raise UsageError(f"--only {status} is not a status. Choose from {', '.join(STATUSES)}.")
    return wanted or frozenset(STATUSES)


def check_paths(job: Job) -> None:
    """Refuse an output that would overwrite any file that the run reads, even through a link."""
    files, preset_file = job.files, job.run.preset if job.run.preset.endswith(".toml") else None
    read = (files.input, preset_file, job.run.config, job.run.avoid_file, *job.also_reads)
    if files.output and files.output.exists() and not files.output.is_file():
        raise FileError(f"--output {files.output} is not a plain file.")
    if files.output and files.trace and _same(files.output, files.trace):
        raise UsageError("--output and --trace name the same file.")
    for source in (Path(path).expanduser() for path in read if path):
        for flag, path in (("--output", files.output), ("--trace", files.trace)):
            if path and (_same(path, source) or source.resolve() in path.resolve().parents):
                raise FileError(f"{flag} {path} would change the input, {source}. Choose another name.")


def check_fits_in_place(job: Job, table: Table, format: Format | None) -> None:
    if job.task != "transfer":
        raise UsageError(f"Only `transfer` writes a document such as {job.files.output}.")
    if format and format.is_document and table.format is not format:
        raise UsageError(f"A document keeps its format: {job.files.output} needs a {format.title} file as --input.")
    if job.diff and table.document and not table.document.is_text:
        title, suffix = table.format.title, table.format.suffixes[0]
        raise UsageError(f"--diff needs a text file. For a {title} document, --output NAME{suffix} tracks the changes.")
    if job.options.samples > 1 or job.options.on_fail == "empty":
        raise UsageError("A document or a diff holds one version of each text. Drop --samples and --on-fail empty.")


def _same(first: Path, second: Path) -> bool:
    return first.samefile(second) if first.exists() and second.exists() else first.resolve() == second.resolve()

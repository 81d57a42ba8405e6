"""Checking where a run will write, before any model is loaded."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from retone.cli.options import FileFlags
from retone.cli.summary import STATUSES
from retone.errors import FileError, UsageError
from retone.extras import require
from retone.files.formats import format_of


def output_format(files: FileFlags) -> str:
    """The format to write, whether to a file or to standard output."""
    if files.output is None:
        return "jsonl" if files.json else "text"
    format = format_of(files.output)
    if files.json and format not in ("json", "jsonl"):
        if format not in (None, "text"):
            raise UsageError(f"--json does not fit --output {files.output}. Drop it, or name a .jsonl file.")
        return "jsonl"
    if format is None:
        raise UsageError(
            f"--output {files.output} must end in .txt, .csv, .tsv, .json, .jsonl, .xlsx or .parquet (then any .gz)."
        )
    if format in ("xlsx", "parquet"):
        require("openpyxl" if format == "xlsx" else "pyarrow")
    return format


def wanted_statuses(only: list[str] | None) -> frozenset[str]:
    wanted = frozenset(status.strip().lower().replace("-", "_") for given in only or () for status in given.split(","))
    for status in wanted.difference(STATUSES):
        raise UsageError(f"--only {status} is not a status. Choose from {', '.join(STATUSES)}.")
    return wanted or frozenset(STATUSES)


def check_paths(files: FileFlags, sources: Iterable[Path]) -> None:
    """Nothing that the run reads may be written over, under whatever name."""
    if files.output and files.output.exists() and not files.output.is_file():
        raise FileError(f"--output {files.output} is not a plain file.")
    if files.output and files.trace and _same(files.output, files.trace):
        raise UsageError("--output and --trace name the same file.")
    for source in sources:
        for flag, path in (("--output", files.output), ("--trace", files.trace)):
            if path and (_same(path, source) or source.resolve() in path.resolve().parents):
                raise FileError(f"{flag} {path} would change the input, {source}. Choose another name.")


def check_trace_is_free(files: FileFlags) -> None:
    if files.trace and files.trace.is_file() and files.trace.stat().st_size and not files.overwrite:
        raise FileError(f"{files.trace} exists. Pass --overwrite to replace it.")


def _same(first: Path, second: Path) -> bool:
    return first.samefile(second) if first.exists() and second.exists() else first.resolve() == second.resolve()

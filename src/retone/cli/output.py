"""What a run's results become: a table beside the input's rows, or the input itself with their edits."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from itertools import count
from pathlib import Path
from textwrap import shorten

from retone.cli.inputs import Inputs
from retone.cli.job import Job
from retone.errors import FileError
from retone.files import Row
from retone.files.documents.diff import unified_diff
from retone.files.editing import editable, placed
from retone.files.format import Format, count_rows, write_results
from retone.files.formats import is_gzip_name
from retone.files.layout import Fields, Layout
from retone.results import Edit, Result

Rows = Iterable[tuple[Row, list[Fields]]]  # each input row, and its results


class Output:
    def __init__(self, job: Job, inputs: Inputs, format: Format | None, wanted: frozenset[str]) -> None:
        self.format, self.wanted, self._table = format, wanted, inputs.table
        self.layout = Layout(inputs.table, inputs.column, inputs.to_column, escape=not job.files.no_escape)
        self._compress = is_gzip_name(job.files.output or Path())
        if format and (writer := format.writer):
            sizes = (
                (inputs.count or 0, writer.max_rows, "rows"),
                (len(self.layout.columns), writer.max_columns, "columns"),
            )
            for size, limit, what in sizes:
                if size > limit:
                    raise FileError(f"{size:,} {what} do not fit in one {format.title} file. Write CSV or Parquet.")
        self.is_plain = bool(format and format.writer and format.writer.outputs_only)
        self._edited = editable(self._table, [inputs.column]) if job.in_place else None
        self._edits: dict[int, list[Edit]] = {}
        self.missed: list[str] = []  # for in-place edits: the place of each `not_reached` row, and the reason

    def checked(self, result: Result) -> Result:
        """The result, less any edits that cannot be made in place."""
        return placed(result, partial(self._edited.holds, result.row)) if self._edited else result

    def record_edits(self, row: Row, best: Fields) -> None:
        """Remember a row's edits, to apply them in place once the run ends."""
        if self._edited is None:
            return
        if best["status"] in self.wanted and best["status"] != "error":
            self._edits[best["row"]] = [Edit(**edit) for edit in best["edits"]]
        if best["status"] == "not_reached":
            opening = shorten(best["text"], 40, placeholder="…")
            self.missed.append(f"{self._table.where(row)} ({opening}): {best.get('reason')}")

    def diff(self) -> bytes:
        assert self._edited is not None
        return unified_diff(self._edited.name, self._edited.data, self._edited.rewritten(self._edits))

    def stage(self, path: Path, rows: Rows) -> None:
        """Write the whole output to `path`, and check it by reading it back."""
        if self.format and self.format.writer:
            wanted = ((row.values, one) for row, results in rows for one in results if one["status"] in self.wanted)
            counter = count()  # advances once for each pair that the writer takes
            with path.open("wb") as file:
                pairs = (pair for pair, _ in zip(wanted, counter, strict=False))
                write_results(file, self.format.writer, self.layout, pairs, compress=self._compress)
            is_whole = count_rows(path, self.format.writer, compressed=self._compress) == next(counter)
        else:
            assert self._edited is not None
            path.write_bytes(data := self._edited.rewritten(self._edits) if self.format else self.diff())
            is_whole = path.read_bytes() == data
        if not is_whole:
            raise OSError(None, "it did not read back whole, as when a disk is full")

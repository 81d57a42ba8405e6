"""What a run's results become: a table beside the input's rows, or the input itself with their edits."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from retone.cli.destination import edits_in_place
from retone.cli.inputs import Inputs
from retone.cli.job import Job
from retone.errors import FileError
from retone.files import Row, limits
from retone.files.documents.cells import Cells
from retone.files.documents.diff import unified_diff
from retone.files.formats import DOCUMENTS, is_gzip_name
from retone.files.layout import Fields, Layout
from retone.files.writers import write_results
from retone.files.writers.counting import count_rows
from retone.results import Edit, Result

Rows = Iterable[tuple[Row, list[Fields]]]  # each input row, and its results

_QUOTED = 40  # characters


class Output:
    def __init__(self, job: Job, inputs: Inputs, format: str, wanted: frozenset[str]) -> None:
        self.format, self.wanted, self._files, self._table = format, wanted, job.files, inputs.table
        self.layout = Layout(inputs.table, inputs.column, inputs.to_column)
        if (inputs.count or 0) >= limits.XLSX_ROWS and format == "xlsx":
            raise FileError(f"{inputs.count:,} rows do not fit in an xlsx file. Write CSV or Parquet.")
        self.in_place, self._edited = edits_in_place(job.files, job.diff), None
        if self.in_place:
            self._edited = self._table.document or Cells(self._table, inputs.column, job.reading)
        self._edits: dict[int, list[Edit]] = {}
        self.missed: list[str] = []  # where an input that is edited in place was `not_reached`, and why

    def held(self, result: Result) -> Result:
        """The result, unless its document cannot hold its edits."""
        document = self._table.document
        if not (document and self._edited and result.edits) or document.holds(result.row, result.edits):
            return result
        lost: dict[str, Any] = {"output": result.text, "edits": (), "explanation": (), "drafter": None}
        reason = "its edits would break the formatting"
        sentences = tuple(replace(one, status="not_reached", reason=reason) for one in result.sentences)
        return replace(result, **lost, status="not_reached", reason=reason, sentences=sentences)

    def note(self, row: Row, best: Fields) -> None:
        """Keep a row's result, for an input that is edited in place."""
        if best["status"] in self.wanted and best["status"] != "error":
            self._edits[best["row"]] = [Edit(**edit) for edit in best["edits"]]
        if best["status"] == "not_reached":
            opening = best["text"] if len(best["text"]) <= _QUOTED else f"{best['text'][:_QUOTED]}…"
            self.missed.append(f"{self._table.where(row)} ({' '.join(opening.split())}): {best.get('reason')}")

    def diff(self) -> bytes:
        assert self._edited is not None
        return unified_diff(self._edited.name, self._edited.data, self._edited.rewritten(self._edits))

    def stage(self, path: Path, rows: Rows) -> None:
        """Write the whole output there, and read it back."""
        with path.open("wb") as file:
            written = self._write(file, rows)
        compressed = is_gzip_name(self._files.output or path)
        found = (
            path.read_bytes() if isinstance(written, bytes) else count_rows(path, self.format, compressed=compressed)
        )
        if found != written:
            raise OSError(None, "it did not read back whole, as when a disk is full")

    def _write(self, file: IO[bytes], rows: Rows) -> int | bytes:
        """How many rows it has, or a document's bytes."""
        if self._edited and self.format in (*DOCUMENTS, "diff"):
            file.write(data := self.diff() if self.format == "diff" else self._edited.rewritten(self._edits))
            return data
        count = 0

        def pairs() -> Iterator[tuple[dict[str, Any], Fields]]:
            nonlocal count
            for row, results in rows:
                for result in filter(lambda result: result["status"] in self.wanted, results):
                    count += 1
                    yield row.values, result

        options = {"compress": is_gzip_name(self._files.output or Path()), "escape": not self._files.no_escape}
        write_results(file, self.format, self.layout, pairs(), **options)
        return count

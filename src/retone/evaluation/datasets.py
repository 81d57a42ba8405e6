"""Reading what is to be scored: sources with their targets and references, and a system's outputs."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path

from retone.disk_cache import digest
from retone.errors import FileError
from retone.evaluation.scoring import Outputs
from retone.files import ReadOptions, Table, open_table


@dataclass(frozen=True)
class Source:
    """A text to rewrite. `row` counts from 0 in its file."""

    row: int
    text: str
    target: str = ""
    reference: str = ""
    numbered_references: tuple[str, ...] = ()
    context: str | None = None  # the text that a classifier of pairs reads first, such as a premise


def checksum(sources: Sequence[Source]) -> str:
    return digest([[field for field in astuple(source) if field is not None] for source in sources])[:12]


def paired(sources: Sequence[Source], outputs: Sequence[str]) -> Outputs:
    """`sources` has one item for each output, so a source with several samples is repeated."""
    return Outputs(
        [source.text for source in sources],
        outputs,
        [source.target for source in sources] if all(source.target for source in sources) else (),
        [source.reference for source in sources],
        [source.numbered_references for source in sources],
        [source.row for source in sources],
        [source.context for source in sources if source.context is not None],
    )


def read_sources(
    path: str | Path, column: str | None = None, to_column: str | None = None, context_column: str | None = None
) -> list[Source]:
    with open_table(path, expect=[column]) as table:
        return _sources(table, column, to_column, context_column)


def read_system(
    path: str, source_path: str | None, reading: ReadOptions, column: str | None, output: str | None, to: str | None
) -> tuple[list[Source], list[str]]:
    """A system's outputs, each with its source: from the same table, or from `source_path`.

    `column`, `output` and `to` name the columns of the sources, the outputs and the targets.
    """
    with open_table(path, reading, expect=[output or "output"]) as table:
        alone = len(table.columns) == 1 and output is None
        chosen = table.columns[0] if alone else table.column(output or "output", flag="--output-column")
        if not (outputs := [text for (text,) in table.texts(chosen)]):
            raise FileError(f"{table.name} has no rows.")
        if source_path is not None:
            return _aligned(table, len(outputs), read_sources(source_path, column, to)), outputs
        if alone:
            raise FileError(f"{table.name} holds outputs only. Name the file of their sources with --source.")
        sources, rows = _sources(table, column, to), _own_rows(table) or range(len(outputs))
        return [replace(source, row=row) for row, source in zip(rows, sources, strict=True)], outputs


def _sources(table: Table, column: str | None, to_column: str | None, context: str | None = None) -> list[Source]:
    target = table.column(to_column, flag="--to-column") if to_column else table.find("target")
    numbered = [name for name in table.columns if re.fullmatch(r"reference\d+", name, re.IGNORECASE)]
    named = table.column(column), target, table.find("reference"), context and table.column(context), *numbered
    sources = []
    for number, row in enumerate(table):
        text, aim, reference, first, *references = (table.text(row, name) if name else "" for name in named)
        sources.append(Source(number, text, aim, reference, tuple(references), first if context else None))
    if not sources:
        raise FileError(f"{table.name} has no rows.")
    return sources


def _own_rows(table: Table) -> list[int] | None:
    """The source row of each result, in a file that retone wrote."""
    if not {"row", "sample"}.issubset(table.columns):
        return None
    cells = [cell for (cell,) in table.texts("row")]
    return [int(cell) for cell in cells] if all(cell.isdecimal() for cell in cells) else None


def _aligned(table: Table, count: int, sources: list[Source]) -> list[Source]:
    rows = _own_rows(table)
    if rows is None:
        if count != len(sources):
            raise FileError(f"{table.name} has {count} rows, but there are {len(sources)} sources. They must match.")
        return sources
    if max(rows) >= len(sources):
        raise FileError(f"{table.name} has a result for row {max(rows)}, but there are only {len(sources)} sources.")
    for row, (text,) in zip(rows, table.texts("text") if "text" in table.columns else (), strict=False):
        if text != sources[row].text:
            raise FileError(f"{table.name} was not made from these sources: the text of row {row} differs.")
    return [sources[row] for row in rows]

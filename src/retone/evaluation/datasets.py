"""Reading what is to be scored: sources with their targets and references, and a system's outputs."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import astuple, dataclass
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


@dataclass(frozen=True)
class Pair(Source):
    """A text that is classified after a fixed `context`, such as a hypothesis after its premise."""

    context: str = ""


def checksum(sources: Sequence[Source]) -> str:
    return digest([astuple(source) for source in sources])[:12]


def paired(sources: Sequence[Source], outputs: Sequence[str]) -> Outputs:
    """`sources` has one item for each output, so a source with several samples is repeated."""
    return Outputs(
        [source.text for source in sources],
        outputs,
        [source.target for source in sources] if all(source.target for source in sources) else (),
        [source.reference for source in sources],
        [source.numbered_references for source in sources],
        [source.row for source in sources],
        [source.context for source in sources if isinstance(source, Pair)],
    )


def read_sources(
    path: str | Path, reading: ReadOptions | None = None, column: str | None = None, to_column: str | None = None
) -> list[Source]:
    with open_table(path, reading, expect=[column]) as table:
        return _sources(table, table.column(column), to_column)


def read_pairs(path: Path) -> list[Source]:
    """From the columns `premise`, `hypothesis` and `target`, with any `reference`."""
    with open_table(path, expect=["hypothesis"]) as table:
        sources, premises = _sources(table, table.column("hypothesis"), "target"), table.texts(table.column("premise"))
        return [Pair(**vars(source), context=premise) for source, (premise,) in zip(sources, premises, strict=True)]


def read_system(
    path: str | Path,
    source_path: str | Path | None = None,
    *,
    reading: ReadOptions | None = None,
    column: str | None = None,
    output_column: str | None = None,
    to_column: str | None = None,
) -> tuple[list[Source], list[str]]:
    """A system's outputs, each with its source: from the same table, or from `source_path`."""
    with open_table(path, reading, expect=[output_column or "output"]) as table:
        alone = len(table.columns) == 1 and output_column is None
        chosen = table.columns[0] if alone else table.column(output_column or "output", flag="--output-column")
        outputs = [output for (output,) in table.texts(chosen)]
        if not outputs:
            raise FileError(f"{table.name} has no rows.")
        if source_path is not None:
            return _aligned(table, len(outputs), read_sources(source_path, None, column, to_column)), outputs
        if alone:
            raise FileError(f"{table.name} holds outputs only. Name the file of their sources with --source.")
        sources = _sources(table, table.column(column), to_column)
        rows = _own_rows(table) or range(len(sources))
        return [Source(row, *astuple(source)[1:]) for row, source in zip(rows, sources, strict=True)], outputs


def _sources(table: Table, text: str, to_column: str | None) -> list[Source]:
    target = table.column(to_column, flag="--to-column") if to_column else table.find("target")
    numbered = [name for name in table.columns if re.fullmatch(r"reference\d+", name, re.IGNORECASE)]
    named = (text, target, table.find("reference"))
    sources = []
    for number, row in enumerate(table):
        source, aim, reference = (table.text(row, name) if name else "" for name in named)
        sources.append(Source(number, source, aim, reference, tuple(table.text(row, name) for name in numbered)))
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

"""Parquet, with each input column in its own type."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Any

from retone.extras import require
from retone.files.layout import Layout
from retone.files.spelling import as_cell
from retone.files.writers.textual import Pairs, utf8

_GROUP_ROWS = 10_000
_GROUP_CHARACTERS = 2**24


def write_parquet(file: IO[bytes], layout: Layout, pairs: Pairs) -> None:
    arrow, parquet = require("pyarrow"), require("pyarrow.parquet")
    given = _input_types(arrow, layout)
    types = _result_types(arrow) | {new: given[name] for name, new in layout.carried.items()}
    schema = arrow.schema([(name, types.get(name, arrow.string())) for name in layout.columns])
    with parquet.ParquetWriter(file, schema) as writer:
        for group in _groups(layout, pairs):
            columns = zip(zip(*group, strict=True), schema.types, strict=True)
            writer.write_table(arrow.table([_array(arrow, cells, kind) for cells, kind in columns], schema=schema))


def _groups(layout: Layout, pairs: Pairs) -> Iterator[list[list[Any]]]:
    group, size = [], 0
    for values, result in pairs:
        group.append(layout.as_cells(values, result))
        size += sum(len(cell) for cell in group[-1] if isinstance(cell, str | bytes))
        if len(group) >= _GROUP_ROWS or size >= _GROUP_CHARACTERS:
            yield group
            group, size = [], 0
    if group:
        yield group


def _result_types(arrow: Any) -> dict[str, Any]:
    """The types of the result fields that are not strings."""
    text, whole, real, flag = arrow.string(), arrow.int64(), arrow.float64(), arrow.bool_()
    aim = {"style": text, "target": text, "probability_before": real, "probability_after": real, "met": flag}
    return {
        "row": whole,
        "sample": whole,
        "probability_before": real,
        "probability_after": real,
        "aims": arrow.list_(arrow.struct(aim)),
        "edits": arrow.list_(arrow.struct({"start": whole, "end": whole, "old": text, "new": text})),
        "windowed": flag,
        "warnings": arrow.list_(text),
    }


def _input_types(arrow: Any, layout: Layout) -> dict[str, Any]:
    """Parquet's own types. From other formats, a column that is not all of one simple type becomes text."""
    table = layout.table
    if table.arrow_schema is not None:
        return {field.name: field.type for field in table.arrow_schema}
    examples: dict[str, dict[type, Any]] = defaultdict(dict)
    if table.format in ("json", "jsonl", "xlsx"):
        for row in table:
            for name, value in row.values.items():
                if value is not None:
                    example = "" if isinstance(value, int) and abs(value) >= 2**63 else value
                    examples[name][type(example)] = example
    simple = {"bool", "int", "float", "datetime", "date", "time", "timedelta"}
    types = dict.fromkeys(table.columns, arrow.string())
    for name, seen in examples.items():
        if len(seen) == 1 and next(iter(seen)).__name__ in simple:
            types[name] = arrow.array(seen.values()).type
    return types


def _array(arrow: Any, cells: tuple[Any, ...], kind: Any) -> Any:
    if kind == arrow.string():
        return arrow.array([None if cell is None else utf8(as_cell(cell)) for cell in cells], kind)
    if arrow.types.is_temporal(kind) and any(isinstance(cell, str) for cell in cells):
        # The reader gave these as text, since Python's types could not hold them.
        return arrow.array([None if cell is None else as_cell(cell) for cell in cells]).cast(kind)
    return arrow.array(cells, kind)

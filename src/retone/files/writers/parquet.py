"""Parquet, with each input column in its own type."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import IO, Any

from retone.extras import require
from retone.files.layout import Layout
from retone.files.readers.parquet import ArrowValues
from retone.files.spelling import as_cell
from retone.files.writers.textual import Pairs, utf8

_SIMPLE = [["bool"], ["datetime"], ["date"], ["time"], ["timedelta"]]
_GROUP_ROWS = 10_000
_GROUP_CHARACTERS = 2**24


def write_parquet(file: IO[bytes], layout: Layout, pairs: Pairs) -> None:
    arrow, parquet = require("pyarrow"), require("pyarrow.parquet")
    types = _result_types(arrow) | _input_types(arrow, layout)
    schema = arrow.schema([(name, types.get(name, arrow.string())) for name in layout.columns], _for_pandas(layout))
    with parquet.ParquetWriter(file, schema) as writer:
        for inputs, rows in _groups(layout, pairs):
            given = _unconverted(arrow, inputs, layout) if layout.table.arrow_schema else {}
            columns = zip(schema, zip(*rows, strict=True), strict=True)
            arrays = [given[f.name] if f.name in given else _array(arrow, cells, f.type) for f, cells in columns]
            writer.write_table(arrow.table(arrays, schema=schema))


def _groups(layout: Layout, pairs: Pairs) -> Iterator[tuple[list[Any], list[list[Any]]]]:
    inputs, rows, size = [], [], 0
    for values, result in pairs:
        inputs.append(values)
        rows.append(layout.as_cells(values, result))
        size += sum(len(cell) for cell in rows[-1] if isinstance(cell, str | bytes))
        if len(rows) >= _GROUP_ROWS or size >= _GROUP_CHARACTERS:
            yield inputs, rows
            inputs, rows, size = [], [], 0
    if rows:
        yield inputs, rows


def _unconverted(arrow: Any, inputs: list[ArrowValues], layout: Layout) -> dict[str, Any]:
    table = arrow.Table.from_batches([values.batch.slice(values.index, 1) for values in inputs]).combine_chunks()
    return {new: table[name] for name, new in layout.carried.items()}


def _for_pandas(layout: Layout) -> dict[str, str] | None:
    """The note from which pandas restores its index and its own types, for the columns that are carried."""
    schema, names = layout.table.arrow_schema, layout.carried
    if not schema or not (note := schema.pandas_metadata):
        return None
    columns = [column for column in note["columns"] if column.get("field_name") in names]
    for column in columns:
        new = names[column["field_name"]]
        column |= {} if new == column["field_name"] else {"name": new, "field_name": new}
    index = [names[i] if isinstance(i, str) else i for i in note["index_columns"] if isinstance(i, dict) or i in names]
    return {"pandas": json.dumps(note | {"columns": columns, "index_columns": index})}


def _result_types(arrow: Any) -> dict[str, Any]:
    """The types of the result fields that are not strings."""
    text, whole, real, flag = arrow.string(), arrow.int64(), arrow.float64(), arrow.bool_()
    aim = {"style": text, "target": text, "probability_before": real, "probability_after": real, "met": flag}
    sentence = {"start": whole, "end": whole, "status": text, "confidence": real, "reason": text, "suggestion": text}
    return {
        "row": whole,
        "sample": whole,
        "probability_before": real,
        "probability_after": real,
        "aims": arrow.list_(arrow.struct(aim)),
        "edits": arrow.list_(arrow.struct({"start": whole, "end": whole, "old": text, "new": text})),
        "sentences": arrow.list_(arrow.struct(sentence)),
        "windowed": flag,
        "warnings": arrow.list_(text),
    }


def _input_types(arrow: Any, layout: Layout) -> dict[str, Any]:
    """Parquet's own types. From other formats, a column that is not all of one simple type becomes text."""
    table = layout.table
    if table.arrow_schema:
        return {new: table.arrow_schema.field(name).type for name, new in layout.carried.items()}
    examples: dict[str, dict[str, Any]] = defaultdict(dict)
    for row in table if table.format in ("json", "jsonl", "xlsx") else ():
        for name, value in row.values.items():
            if value is not None and name in layout.carried:
                examples[layout.carried[name]][_kind(value)] = value
    types = {name: arrow.array(seen.values()).type for name, seen in examples.items() if [*seen] in _SIMPLE}
    numbers = {name: arrow.float64() for name, seen in examples.items() if {*seen} <= {"int", "float"}}
    return numbers | types | {name: arrow.int64() for name, seen in examples.items() if {*seen} <= {"int", "long"}}


def _kind(value: Any) -> str:
    """A "long" is an integer that no float holds."""
    if type(value) is int and abs(value) > 2**53:
        return "long" if abs(value) < 2**63 else "str"
    return "float" if isinstance(value, Decimal) and Decimal(str(float(value))) == value else type(value).__name__


def _array(arrow: Any, cells: tuple[Any, ...], kind: Any) -> Any:
    convert: Any = {"string": lambda cell: utf8(as_cell(cell)), "double": float}.get(str(kind), lambda cell: cell)
    return arrow.array([None if cell is None else convert(cell) for cell in cells], kind)

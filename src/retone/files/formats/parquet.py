"""A Parquet file, or a folder of them as Spark, Ray and Hugging Face write it."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

from retone.errors import FileError
from retone.extras import require
from retone.files import limits
from retone.files.format import Format, Writer
from retone.files.layout import Layout, Pairs
from retone.files.source import Source
from retone.files.spelling import as_cell, utf8
from retone.files.table import Row, Table

_BATCH_ROWS = 128  # small, because repeated texts are stored once, so rows can far exceed their declared size
_SIMPLE = [["bool"], ["datetime"], ["date"], ["time"], ["timedelta"]]
_GROUP_ROWS = 10_000
_GROUP_CHARACTERS = 2**24


class ArrowValues(dict[str, Any]):
    """A row as Python values, and its place in an Arrow batch, which lets the writer copy it without conversion."""

    batch: Any
    index: int


def _read(source: Source, format: Format) -> Table:
    arrow, path, name = require("pyarrow"), source.path, source.name
    parts = {file: _partition(file, path) for file in _files(path, name)}
    with _explained(name):
        unit = "us" if any(map(_has_far_dates, parts)) else "ns"
        schema = arrow.unify_schemas([_schema(file, unit) for file in parts], promote_options="permissive")
    for key in dict.fromkeys(key for partition in parts.values() for key in partition):
        if key not in schema.names:
            schema = schema.append(arrow.field(key, arrow.string()))

    def read() -> Iterator[Row]:
        every = (values for file, partition in parts.items() for values in _values(file, unit, schema, partition))
        return (Row(number, values) for number, values in enumerate(every, 1))

    return Table(name, PARQUET, tuple(schema.names), read, tuple(parts), unit="row", arrow_schema=schema)


def _files(path: Path, name: str) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in path.rglob("*")
        if file.suffix.lower() in PARQUET.suffixes
        and file.is_file()
        and not any(part.startswith(("_", ".")) for part in file.relative_to(path).parts)
    ]
    if not files:
        raise FileError(f"{name} is a folder with no .parquet files in it. Name a file.")
    return sorted(files, key=lambda file: re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.as_posix()))


def _partition(file: Path, root: Path) -> dict[str, str | None]:
    """The columns that folder names such as `shop=007` hold. They stay text, since their type is not recorded."""
    pairs = (part.split("=", 1) for part in file.relative_to(root).parts[:-1] if "=" in part)
    return {key: None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value) for key, value in pairs}


def _opened(path: Path, unit: str) -> Any:
    options = {"buffer_size": 2**20, "pre_buffer": False, "coerce_int96_timestamp_unit": unit}
    return require("pyarrow.parquet").ParquetFile(path, **options)


def _schema(path: Path, unit: str) -> Any:
    with _opened(path, unit) as file:
        return file.schema_arrow


def _has_far_dates(path: Path) -> bool:
    """Whether a legacy INT96 timestamp is too distant for 64-bit nanoseconds, which Arrow would silently overflow."""
    with _opened(path, "s") as file:
        old = [column.path for column in file.schema if column.physical_type == "INT96" and "." not in column.path]
        columns = (column for batch in file.iter_batches(columns=old) for column in batch.columns) if old else ()
        return any(abs(value or 0) * 10**9 >= 2**63 for column in columns for value in column.cast("int64").to_pylist())


def _values(path: Path, unit: str, schema: Any, partition: dict[str, str | None]) -> Iterator[ArrowValues]:
    arrow = require("pyarrow")
    with _explained(str(path)), _opened(path, unit) as file:
        for group in range(file.num_row_groups):
            size = _batch_rows(file.metadata.row_group(group), path)
            for own in file.iter_batches(size, row_groups=[group], use_threads=False):
                absent = {name: arrow.array([partition.get(name)] * len(own)) for name in schema.names}
                columns = absent | dict(zip(own.schema.names, own.columns, strict=True))
                batch = arrow.record_batch([columns[field.name].cast(field.type) for field in schema], schema=schema)
                for index, cells in enumerate(zip(*map(_python_values, batch.columns), strict=True)):
                    values = ArrowValues(zip(schema.names, cells, strict=True))
                    values.batch, values.index = batch, index
                    yield values


def _batch_rows(group: Any, path: Path) -> int:
    row_bytes = group.total_byte_size // max(group.num_rows, 1) + 1
    if row_bytes > limits.PARQUET_ROW_BYTES:
        raise FileError(f"{path} has rows that unpack to over the limit of {limits.PARQUET_ROW_BYTES >> 20} MiB.")
    return int(min(_BATCH_ROWS, limits.PARQUET_ROW_BYTES // row_bytes))


def _python_values(column: Any) -> Any:
    """Nanoseconds and distant dates do not fit Python's types, so they are returned as text."""
    try:
        return (column.cast("string") if column.type == "time64[ns]" else column).to_pylist()
    except (ValueError, OverflowError):
        shown = (column[at : at + 1].to_string(skip_new_lines=True, window=2**20)[1:-1] for at in range(len(column)))
        return [None if text == "null" else text for text in shown]


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (require("pyarrow").ArrowException, OSError) as error:
        raise FileError(f"{name} cannot be read as Parquet: {error}") from error


def _write(file: IO[bytes], layout: Layout, pairs: Pairs) -> None:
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
    """The metadata from which pandas restores its index and dtypes, for the columns copied from the input."""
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
        "caught": arrow.list_(text),
    }


def _input_types(arrow: Any, layout: Layout) -> dict[str, Any]:
    """A Parquet input keeps its types. In other inputs, a column that is not all of one simple type becomes text."""
    table = layout.table
    if table.arrow_schema:
        return {new: table.arrow_schema.field(name).type for name, new in layout.carried.items()}
    examples: dict[str, dict[str, Any]] = defaultdict(dict)
    for row in table if table.format.has_types else ():
        for name, value in row.values.items():
            if value is not None and name in layout.carried:
                examples[layout.carried[name]][_kind(value)] = value
    types = {name: arrow.array(seen.values()).type for name, seen in examples.items() if [*seen] in _SIMPLE}
    numbers = {name: arrow.float64() for name, seen in examples.items() if {*seen} <= {"int", "float"}}
    return numbers | types | {name: arrow.int64() for name, seen in examples.items() if {*seen} <= {"int", "long"}}


def _kind(value: Any) -> str:
    """The name of the value's type. "long" is an integer too large for a float to hold exactly."""
    if type(value) is int and abs(value) > 2**53:
        return "long" if abs(value) < 2**63 else "str"
    return "float" if isinstance(value, Decimal) and Decimal(str(float(value))) == value else type(value).__name__


def _array(arrow: Any, cells: tuple[Any, ...], kind: Any) -> Any:
    convert: Any = {"string": lambda cell: utf8(as_cell(cell)), "double": float}.get(str(kind), lambda cell: cell)
    return arrow.array([None if cell is None else convert(cell) for cell in cells], kind)


PARQUET = Format(
    "parquet",
    "Parquet",
    (".parquet", ".pq"),
    _read,
    Writer(_write, lambda file: sum(map(len, require("pyarrow.parquet").ParquetFile(file).iter_batches(1024)))),
    library="pyarrow",
    has_signature=lambda head: head.startswith(b"PAR1\x15"),
    needs_seeking=True,
    has_types=True,
)

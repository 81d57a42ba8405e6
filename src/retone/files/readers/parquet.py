"""A Parquet file, or a folder of them as Spark, Ray and Hugging Face write it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from retone.errors import FileError
from retone.extras import require
from retone.files import limits
from retone.files.table import Row, Table

_BATCH_ROWS = 128  # few, since a long text that repeats is stored once and so is not in the declared size


class ArrowValues(dict[str, Any]):
    """A row in Python's types, and its place in an Arrow batch, from which it is written again unconverted."""

    batch: Any
    index: int


def open_parquet(path: Path, name: str) -> Table:
    arrow = require("pyarrow")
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

    return Table(name, "parquet", tuple(schema.names), read, tuple(parts), unit="row", arrow_schema=schema)


def _files(path: Path, name: str) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in path.rglob("*")
        if file.suffix.lower() in (".parquet", ".pq")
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
    """Whether an old-style timestamp lies past what nanoseconds can count, where Arrow would wrap it round."""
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
    """Nanoseconds and far dates do not fit Python's types, but text holds them."""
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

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


def open_parquet(path: Path, name: str) -> Table:
    arrow, parquet = require("pyarrow"), require("pyarrow.parquet")
    parts = {file: _partition(file, path) for file in _files(path, name)}
    with _explained(name):
        schema = arrow.unify_schemas([parquet.read_schema(file) for file in parts], promote_options="permissive")
    for key in dict.fromkeys(key for partition in parts.values() for key in partition):
        if key not in schema.names:
            schema = schema.append(arrow.field(key, arrow.string()))
    empty = dict.fromkeys(schema.names)

    def read() -> Iterator[Row]:
        every = (empty | partition | values for file, partition in parts.items() for values in _values(file))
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


def _values(path: Path) -> Iterator[dict[str, Any]]:
    parquet = require("pyarrow.parquet")
    with _explained(str(path)), parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
        for group in range(file.num_row_groups):
            size = _batch_rows(file.metadata.row_group(group), path)
            for batch in file.iter_batches(size, row_groups=[group], use_threads=False):
                columns = [_python_values(column) for column in batch.columns]
                names = batch.schema.names
                yield from (dict(zip(names, cells, strict=True)) for cells in zip(*columns, strict=True))


def _batch_rows(group: Any, path: Path) -> int:
    row_bytes = group.total_byte_size // max(group.num_rows, 1) + 1
    if row_bytes > limits.PARQUET_ROW_BYTES:
        raise FileError(f"{path} has rows that unpack to over the limit of {limits.PARQUET_ROW_BYTES >> 20} MiB.")
    return int(min(_BATCH_ROWS, limits.PARQUET_ROW_BYTES // row_bytes))


def _python_values(column: Any) -> Any:
    try:
        return column.to_pylist()
    except (ValueError, OverflowError):  # nanoseconds and far dates do not fit Python's types, but text holds them
        return column.cast("string").to_pylist()


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (require("pyarrow").ArrowException, OSError) as error:
        raise FileError(f"{name} cannot be read as Parquet: {error}") from error

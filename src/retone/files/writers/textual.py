"""The formats that are text. All are UTF-8, with LF line ends."""

from __future__ import annotations

import csv
from collections.abc import Iterable
from types import SimpleNamespace
from typing import IO, Any

from retone.files import formulas
from retone.files.layout import Fields, Layout
from retone.files.spelling import as_cell, as_json, as_line

Pairs = Iterable[tuple[dict[str, Any], Fields]]  # an input row's values, and one of its results


def utf8(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace")  # a broken row may hold lone surrogates; this is JSON's spelling


def write_lines(file: IO[bytes], layout: Layout, pairs: Pairs) -> None:
    for _, result in pairs:
        file.write(utf8(f"{as_line(result['output'])}\n"))


def write_json_lines(file: IO[bytes], layout: Layout, pairs: Pairs) -> None:
    for values, result in pairs:
        file.write(utf8(f"{as_json(layout.as_object(values, result))}\n"))


def write_json(file: IO[bytes], layout: Layout, pairs: Pairs) -> None:
    file.write(b"[")
    for index, (values, result) in enumerate(pairs):
        file.write(utf8(f"{',' if index else ''}\n{as_json(layout.as_object(values, result))}"))
    file.write(b"\n]\n")


def write_delimited(file: IO[bytes], layout: Layout, pairs: Pairs, delimiter: str, escape: bool) -> None:
    # `csv` quotes only the line breaks that its own terminator holds, so it keeps CRLF and LF is put in afterwards.
    writer = csv.writer(SimpleNamespace(write=lambda line: file.write(utf8(f"{line[:-2]}\n"))), delimiter=delimiter)
    # A cell that was in a CSV file stays as it was, but for the texts. In any other format, it was no formula.
    carried = {layout.names[layout.column]} if layout.table.format in ("csv", "tsv") else {*layout.carried.values()}
    unsafe = [escape and (name in formulas.RESULT_COLUMNS or name in carried) for name in layout.columns]

    def write(cells: Iterable[Any]) -> None:
        risks = zip(cells, unsafe, strict=True)
        writer.writerow([formulas.escape(c) if risk and isinstance(c, str) else as_cell(c) for c, risk in risks])

    write(layout.columns)
    for values, result in pairs:
        write(layout.as_cells(values | {layout.column: result["text"]} if layout.table.escaped else values, result))

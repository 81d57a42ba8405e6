"""JSON Lines, and JSON that holds a list of rows."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from itertools import islice
from typing import IO, Any

from retone.errors import FileError
from retone.files import limits
from retone.files.format import CellSyntax, Format, Writer
from retone.files.layout import Layout, Pairs
from retone.files.source import ReadOptions, Source
from retone.files.spelling import as_json, utf8
from retone.files.table import Row, Table, fold

_TOO_DEEP = f"JSON is nested past the limit of {limits.JSON_DEPTH} levels"
_NOT_SPACE = re.compile(r"[^\s\ufeff\x1a]")
_CHUNK_CHARACTERS = 2**16


def _number(spelling: str) -> float | Decimal:
    """A float, unless that would change the digits when it is written again."""
    value = float(spelling)
    return value if repr(value) == spelling else Decimal(spelling)


_DECODER = json.JSONDecoder(parse_float=_number, strict=False)


def _read(source: Source, format: Format) -> Table:
    """Choose JSON or JSON Lines by the content, since each is often saved with the other's suffix."""
    read = _choose_reader(source, format)
    columns: dict[str, Any] = {}
    problem = None
    for row in read():  # any row may bring a new key
        columns.update(dict.fromkeys(row.values))
        problem = problem or (row.problem and f"{source.name}, line {row.line}: {row.problem}")
        if len(columns) > limits.COLUMNS:
            raise FileError(f"{source.name} is over the limit of {limits.COLUMNS:,} different keys.")
    if problem and not columns:
        raise FileError(problem)
    return Table(source.name, format, tuple(columns), read)


def _choose_reader(source: Source, format: Format) -> Callable[[], Iterator[Row]]:
    with source.text() as file:
        start = file.read(_CHUNK_CHARACTERS).lstrip()
    if not start.startswith("["):
        first = list(islice(_line_rows(source), 3))
        sound = [row for row in first if not row.problem]
        indented = re.match(r"\{\s*[\r\n]", start)
        if not indented and (format is JSON_LINES or (sound and len(first) > 1)):
            return lambda: _line_rows(source)
    return lambda: _document_rows(source)


def _line_rows(source: Source) -> Iterator[Row]:
    for number, line in enumerate(source.lines(), 1):
        if not line.strip():
            continue
        try:
            yield _row(number, _DECODER.decode(line.strip().removesuffix(",")))
        except RecursionError:
            yield Row(number, {}, _TOO_DEEP)
        except (ValueError, ArithmeticError) as error:
            yield Row(number, {}, f"not valid JSON ({getattr(error, 'msg', error)}): {line.strip()[:80]!r}")


def _row(line: int, value: Any) -> Row:
    if isinstance(value, str):
        return Row(line, {"text": value})
    if not isinstance(value, dict):
        return Row(line, {}, "a row must be a JSON object or a string")
    return Row(line, {}, _TOO_DEEP) if _too_deep(value) else Row(line, value)


def _too_deep(value: dict[str, Any]) -> bool:
    level: list[Any] = [value]
    for _ in range(limits.JSON_DEPTH):
        children = (child for parent in level for child in (parent.values() if isinstance(parent, dict) else parent))
        level = [child for child in children if isinstance(child, dict | list)]
        if not level:
            return False
    return True


def _document_rows(source: Source) -> Iterator[Row]:
    with source.text() as file:
        scanner, first = _Scanner(file, source.name), True
        while scanner.peek():
            line = scanner.line
            if scanner.take("["):
                yield from _list_rows(scanner)
            else:
                value = scanner.value()
                alone, first = first and not scanner.peek(), False
                yield from (_row(line, row) for row in (_unwrapped(value, source) if alone else [value]))


def _list_rows(scanner: _Scanner) -> Iterator[Row]:
    while not scanner.take("]"):
        yield _row(scanner.line, scanner.value())
        if not scanner.take(",") and scanner.peek() != "]":
            raise scanner.error("not valid JSON (expected a comma or a closing bracket)")


def _unwrapped(value: Any, source: Source) -> list[Any]:
    """The rows in an object: itself, the one list of rows that it holds, or any of pandas' layouts."""
    if not isinstance(value, dict):
        return [value]
    wanted = {fold(column) for column in source.expected}
    named = [cell for key, cell in value.items() if fold(key) in wanted]
    if named and all(isinstance(cell, dict) and cell.keys() == named[0].keys() for cell in value.values()):
        return [{key: cells[index] for key, cells in value.items()} for index in named[0]]
    if named and all(isinstance(cell, list) and len(cell) == len(named[0]) for cell in value.values()):
        return [dict(zip(value, cells, strict=True)) for cells in zip(*value.values(), strict=True)]
    if isinstance(value.get("columns"), list) and isinstance(rows := value.get("data"), list):
        names = [*map(str, value["columns"])]
        if all(isinstance(row, list) and len(row) == len(names) for row in rows):
            return [dict(zip(names, row, strict=True)) for row in rows]

    def is_row(cell: Any) -> bool:
        return isinstance(cell, dict) and any(fold(key) in wanted for key in cell)

    if value and all(map(is_row, value.values())):
        return [{"index": index, **row} for index, row in value.items()]
    lists = {key: cell for key, cell in value.items() if isinstance(cell, list) and cell and isinstance(cell[0], dict)}
    lists = {key: cell for key, cell in lists.items() if is_row(cell[0])} or ({} if named else lists)
    if not lists:
        return [value]
    if len(lists) > 1:
        raise FileError(f"{source.name} holds several lists of rows ({', '.join(lists)}). Save one by itself.")
    return next(iter(lists.values()))


class _Scanner:
    """Takes one JSON value at a time from a stream, so that a list of any length is never held whole."""

    def __init__(self, file: IO[str], name: str) -> None:
        self._file, self._name = file, name
        self._buffer, self._position = "", 0
        self.line = 1

    def peek(self) -> str:
        """The next character that is not a space, or "" at the end."""
        while not (found := _NOT_SPACE.search(self._buffer, self._position)):
            self._advance(len(self._buffer))
            if not self._fill():
                return ""
        self._advance(found.start())
        return found[0]

    def take(self, character: str) -> bool:
        found = self.peek() == character
        self._position += found
        return found

    def value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._position)
            except json.JSONDecodeError as error:
                cut_off = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - 16
                if cut_off and self._fill():
                    continue
                self._advance(error.pos)
                raise self.error(f"not valid JSON ({error.msg})") from error
            except RecursionError as error:
                raise self.error(_TOO_DEEP) from error
            except (ValueError, ArithmeticError) as error:
                raise self.error("a number is too long to read") from error
            if end < len(self._buffer) - 2 or not self._fill():  # a number may go on in the next chunk
                self._advance(end)
                return value

    def error(self, problem: str) -> FileError:
        return FileError(f"{self._name}, line {self.line}: {problem}.")

    def _advance(self, position: int) -> None:
        self.line += self._buffer.count("\n", self._position, position)
        self._position = position

    def _fill(self) -> bool:
        held = len(self._buffer) - self._position
        if held > limits.RECORD_CHARACTERS:
            raise self.error(
                f"one JSON value is over the limit of {limits.RECORD_CHARACTERS:,} characters; "
                "save the rows as JSON Lines or as a plain list"
            )
        more = self._file.read(min(max(_CHUNK_CHARACTERS, held), limits.RECORD_CHARACTERS + 1 - held))
        if more:
            self._buffer, self._position = self._buffer[self._position :] + more, 0
        return bool(more)


def _write_lines(file: IO[bytes], layout: Layout, pairs: Pairs) -> None:
    for values, result in pairs:
        file.write(utf8(f"{as_json(layout.as_object(values, result))}\n"))


def _write_list(file: IO[bytes], layout: Layout, pairs: Pairs) -> None:
    file.write(b"[")
    for index, (values, result) in enumerate(pairs):
        file.write(utf8(f"{',' if index else ''}\n{as_json(layout.as_object(values, result))}"))
    file.write(b"\n]\n")


def _count_rows(file: IO[bytes]) -> int:
    """Both writers put each row on a line of its own."""
    return sum("status" in json.loads(line.rstrip(b",\n"), parse_int=str) for line in file if line[:1] not in b"[]")


def _resembles(start: str, columns: set[str]) -> bool:
    keys = re.findall(r'"([^"]*)"\s*:', start) if re.match(r'(\[\s*)?\{\s*"', start) else []
    return not columns.isdisjoint(map(fold, keys))


def _spellings(old: str, new: str, options: ReadOptions) -> Iterator[tuple[str, str]]:
    for only_ascii in (True, False):
        pair = json.dumps(old, ensure_ascii=only_ascii), json.dumps(new, ensure_ascii=only_ascii)
        yield from ((pair[0].replace("/", "\\/"), pair[1].replace("/", "\\/")), pair)


_VALUE = CellSyntax(_spellings, ("", r"(?!\s*:)"))  # a string before a colon is a key
_format = partial(Format, is_json=True, has_types=True, cell_syntax=_VALUE)
JSON = _format("json", "JSON", (".json",), _read, Writer(_write_list, _count_rows), resembles=_resembles)
JSON_LINES = _format("jsonl", "JSON Lines", (".jsonl", ".ndjson"), _read, Writer(_write_lines, _count_rows))

"""Cutting a text or an uploaded file into parts that are rewritten one by one, and putting edits back into the file."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from retone.errors import FileError, UsageError
from retone.files import ReadOptions, Table
from retone.files.documents.cells import Cells
from retone.files.documents.paragraphs import Paragraph
from retone.files.formats import FORMATS, format_of, one_of
from retone.files.opening import open_bytes
from retone.results import Edit
from retone.server.bodies import ExportBody, PartsBody, Upload
from retone.server.limits import MAX_ROWS, Limits
from retone.server.replies import Part, Parts, Passage

Splitter = Callable[[str, bool], Sequence[tuple[int, int]]]  # (text, is_title) -> the span of each part


def parts_of(body: PartsBody, splitter: Splitter, limits: Limits) -> Parts:
    if body.file is None:
        _check_length(len(body.text or ""), "The text", limits)
        return Parts(rows=[_passage(body.text or "", None, splitter)])
    with _opened(body.file, limits) as (table, column):
        texts = [text for (text,) in table.texts(column)]
        _check_length(sum(map(len, texts)), body.file.name, limits)
        paragraphs = table.document.paragraphs if table.document else [None] * len(texts)
        rows = [_passage(text, paragraph, splitter) for text, paragraph in zip(texts, paragraphs, strict=True)]
        return Parts(rows=rows, columns=[*table.columns], column=column)


def exported(body: ExportBody, limits: Limits) -> bytes:
    with _opened(body.file, limits) as (table, column):
        texts, edits = [text for (text,) in table.texts(column)], dict[int, list[Edit]]()
        for edit in sorted(body.edits, key=lambda edit: (edit.row, edit.start, edit.end)):
            own = edits.setdefault(edit.row, [])
            previous_end = own[-1].end if own else 0
            if edit.row >= len(texts) or not previous_end <= edit.start <= edit.end <= len(texts[edit.row]):
                raise UsageError(f"An edit to row {edit.row} lies outside its text, or across another.")
            own.append(Edit(edit.start, edit.end, texts[edit.row][edit.start : edit.end], edit.new))
        for row, own in edits.items():
            if table.document and not table.document.holds(row, own):
                raise UsageError(f"The edits to “{texts[row][:60]}” would break its formatting. Reject them.")
        return (table.document or Cells(table, column, ReadOptions())).rewritten(edits)


def _passage(text: str, paragraph: Paragraph | None, splitter: Splitter) -> Passage:
    frozen, is_title = (paragraph.frozen, paragraph.is_title) if paragraph else ((), False)
    parts = []
    for start, end in splitter(text, is_title):
        end = start + len(text[start:end].rstrip())
        parts += [Part(start=start, end=end)] * (start < end)
    return Passage(text=text, parts=parts, frozen=[Part(start=start, end=end) for start, end in frozen])


def _check_length(length: int, what: str, limits: Limits) -> None:
    if length > limits.characters:
        raise UsageError(f"{what} has {length:,} characters, and the limit is {limits.characters:,}. Split it.")


@contextmanager
def _opened(file: Upload, limits: Limits) -> Iterator[tuple[Table, str]]:
    """Open an upload and choose its column: the one named, else `text`, else the one with the most text."""
    name, data, format = file.name, file.data, format_of(Path(file.name))
    if format is None or format.upload_ratio is None or data.startswith(b"\x1f\x8b"):
        accepted = [known.title for known in sorted(FORMATS, key=lambda f: not f.is_document) if known.upload_ratio]
        raise UsageError(f"{name} is not a {one_of(accepted)} file.")
    if len(data) > limits.file_bytes or format.parsed_bytes(data) > limits.characters * format.upload_ratio:
        raise UsageError(f"{name} is too large for this server. Split it.")
    try:
        with open_bytes(data, name, ReadOptions(format.name), expect=[file.column], paragraphs=True) as table:
            rows, sizes = [*islice(table, MAX_ROWS + 1)], Counter[str]()
            if len(rows) > MAX_ROWS:
                raise UsageError(f"{name} is over the limit of {MAX_ROWS:,} rows or paragraphs. Split it.")
            for row in rows:
                sizes.update({column: len(value) for column, value in row.values.items()})
            fullest = None if table.find("text") or not sizes else sizes.most_common(1)[0][0]
            yield table, table.column(file.column or fullest)
    except FileError as error:  # the client's fault, not the server's
        raise UsageError(str(error)) from error

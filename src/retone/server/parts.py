"""Cutting a text or an uploaded file into the paragraphs that a client sends to be rewritten."""

from __future__ import annotations

import re

from retone.files.documents.paragraphs import Paragraph
from retone.server.bodies import PartsBody
from retone.server.limits import Limits
from retone.server.replies import Part, Parts, Passage
from retone.server.uploads import Cell, opened
from retone.styles.setup import Setup

_LINE_BREAK = re.compile(r"\r\n|[\r\n]")
_LONGEST = 2000  # characters. A longer paragraph is cut between sentences, so that its first rewrites come soon


def parts_of(body: PartsBody, setup: Setup, limits: Limits) -> Parts:
    if body.file is None:
        text = body.text or ""
        limits.check_length(len(text), "The text")
        return Parts(rows=[Passage(text=text, parts=_paragraphs(text, setup))])
    with opened(body.file, limits) as upload:
        table = upload.table
        if table.document:
            rows = [_of_paragraph(paragraph, setup) for paragraph in table.document.paragraphs]
        else:
            rows = [*map(_of_cell, upload.cells)]
        return Parts(
            rows=rows,
            columns=[*table.columns],
            chosen=[*upload.chosen],
            column=upload.names[0],
            header=upload.header,
            notes=[*table.warnings, *filter(None, [table.unread])],
        )


def _paragraphs(text: str, setup: Setup) -> list[Part]:
    """Runs of the writer's own sentences. A blank line ends one, as does a line that is not prose, such as code."""
    parts: list[Part] = []
    for sentence in setup.read(text).sentences:
        goes_on = parts and len(_LINE_BREAK.findall(text, parts[-1].end, sentence.start)) < 2
        start = parts.pop().start if goes_on and sentence.end - parts[-1].start <= _LONGEST else sentence.start
        parts.append(Part(start=start, end=sentence.end))
    return parts


def _of_paragraph(paragraph: Paragraph, setup: Setup) -> Passage:
    parts = [] if paragraph.is_title and setup.skips_headings else _whole(paragraph.text)
    frozen = [Part(start=start, end=end) for start, end in paragraph.frozen if start < end]
    return Passage(text=paragraph.text, parts=parts, frozen=frozen, line=paragraph.line)


def _of_cell(cell: Cell) -> Passage:
    return Passage(text=cell.text, parts=_whole(cell.text), line=cell.line, column=cell.column, problem=cell.problem)


def _whole(text: str) -> list[Part]:
    return [Part(start=0, end=len(text))] if text.strip() else []

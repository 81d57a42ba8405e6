"""Cutting a text or an uploaded file into the paragraphs that a client sends to be rewritten."""

from __future__ import annotations

import re

from retone.files.documents.paragraphs import Paragraph
from retone.results import Edit, apply_edits
from retone.server.bodies import PartsBody
from retone.server.limits import Limits
from retone.server.replies import Part, Parts, TextRow
from retone.server.uploads import opened
from retone.styles.setup import Setup
from retone.text.stand_ins import Span, merged

_LINE_BREAK = re.compile(r"\r\n|[\r\n]")
_HIDDEN = "\0"
_TRAILING = re.compile(r"[^\0]*(?:[\r\n]|\Z)")  # whole lines only, since a bullet goes with the sentence after it
_LONGEST = 2000  # characters. A longer paragraph is cut between sentences, so that its first rewrites come soon


def parts_of(body: PartsBody, setup: Setup, limits: Limits) -> Parts:
    if body.file is None:
        text = body.text or ""
        limits.check_length(len(text), "The text")
        return Parts(rows=[TextRow(text=text, parts=_paragraphs(text, setup))])
    upload = opened(body.file, limits)
    if document := upload.table.document:
        rows = [_of_paragraph(paragraph, setup) for paragraph in document.paragraphs]
    else:
        rows = [row.model_copy(update={"parts": _whole(row.text)}) for row in upload.rows]
    columns, chosen = [*upload.table.columns], upload.chosen
    return Parts(
        rows=rows, columns=columns, chosen=chosen, column=columns[chosen[0]], header=upload.header, notes=upload.notes
    )


def _paragraphs(text: str, setup: Setup) -> list[Part]:
    """Runs of the writer's own sentences. A blank line ends one, as does a line that is not prose, such as code.

    A rating or an emoji on a line of its own is no sentence, but it is turned with the text, so it joins a paragraph.
    """
    message, spans = setup.read(text), list[Span]()
    for sentence in message.sentences:
        goes_on = spans and len(_LINE_BREAK.findall(text, spans[-1][1], sentence.start)) < 2
        start = spans.pop()[0] if goes_on and sentence.end - spans[-1][0] <= _LONGEST else sentence.start
        spans.append((start, sentence.end))
    blanks = [Edit(start, end, "", _HIDDEN * (end - start)) for start, end in merged([*spans, *message.hidden])]
    rest, parts = apply_edits(text, blanks), list[Part]()
    for start, end in spans:
        done = parts[-1].end if parts else 0
        before, after = rest[done:start].rpartition(_HIDDEN)[2], _TRAILING.match(rest, end)
        trailing = after[0].rstrip() if after else ""
        parts.append(Part(start=start - len(before.lstrip()), end=end + len(trailing)))
    return parts


def _of_paragraph(paragraph: Paragraph, setup: Setup) -> TextRow:
    parts = [] if paragraph.is_title and setup.skips_headings else _whole(paragraph.text)
    frozen = [Part(start=start, end=end) for start, end in paragraph.frozen if start < end]
    return TextRow(text=paragraph.text, parts=parts, frozen=frozen, line=paragraph.line)


def _whole(text: str) -> list[Part]:
    return [Part(start=0, end=len(text))] if text.strip() else []

"""Plain text as a document, whose paragraphs are the writer's own prose between blank lines."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise

from retone.files.documents.markup import Markup
from retone.files.documents.paragraphs import Paragraph, Piece, Splice
from retone.results import Edit

_BLANK_LINE = re.compile(r"(?>\r\n|[\r\n])[ \t]*[\r\n]")


class PlainText(Markup):
    _COMMENT = re.compile(r"(?m)^[ \t]*<!--.*-->")

    def _parse(self) -> Iterator[Paragraph]:
        from retone.text.language import language  # these are slow to import, and other formats do not need them
        from retone.text.prose import read_message

        self._comments = [comment.span() for comment in self._COMMENT.finditer(self.file.text)]
        text = self._COMMENT.sub(lambda comment: re.sub(r"[^\r\n]", " ", comment[0]), self.file.text)
        spans: list[tuple[int, int]] = []
        for sentence in read_message(text, language("en")).sentences:
            goes_on = spans and not _BLANK_LINE.search(text, spans[-1][1], sentence.start)
            spans.append((spans.pop()[0] if goes_on else sentence.start, sentence.end))
        between = pairwise([0, *chain(*spans), len(text)])
        self.unread.add("quotations, code or signatures", " ".join(text[a:b] for a, b in islice(between, 0, None, 2)))
        for start, end in spans:
            yield Paragraph(self.file.line(start), [Piece(text[start:end], start, end)], is_title=False)

    def splices_for(self, paragraph: Paragraph, edits: Sequence[Edit]) -> list[Splice] | None:
        at = paragraph.pieces[0].start
        found = [Splice(at + edit.start, at + edit.end, edit.new) for edit in edits]
        return found if all(self.file.encodes(edit.new) for edit in edits) else None

    def _reads_as(self, texts: Sequence[str]) -> bool:
        return True  # there is no markup to break, though an edited line may now pass for a signature


class CommitMessage(PlainText):
    """Git drops the lines that begin with #, and all below its line of scissors."""

    _COMMENT = re.compile(r"(?m)^# -+ >8 -+(?s:.*)|^#.*|^[ \t]*<!--.*-->")

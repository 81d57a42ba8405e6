"""A Markdown file's prose: its paragraphs, headings and table cells, outside block quotes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt

from retone.errors import FileError
from retone.files.documents.inline import Inline
from retone.files.documents.markup import Markup, spliced
from retone.files.documents.paragraphs import Paragraph, Splice
from retone.results import Edit, apply_edits

_BLOCKS = MarkdownIt().enable("table").disable(["inline", "text_join"])
_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+) *[\r\n].*?(?<=[\r\n])(?:\1|\.\.\.) *(?![^\r\n])", re.DOTALL)
_SYNTAX = re.compile(r"[\\`*_\[\]<>&~#]|(?<=\d)[.)]|^[-+=]")


@dataclass(eq=False)
class _Block(Paragraph):
    """Its pieces lie in `inline.content`, which lacks the marks and indents that begin its lines."""

    inline: Inline
    offsets: list[int]  # in the file, of each of the content's characters and of its end


class Markdown(Markup):
    def _parse(self) -> Iterator[Paragraph]:
        text = _FRONT_MATTER.sub(lambda matter: re.sub(r"[^\r\n]", " ", matter[0]), self._source.text, count=1)
        text, starts = text.replace("\0", "\ufffd"), [*self._source.starts, len(text)]
        self._links: dict[str, Any] = {}
        tokens, done = _BLOCKS.parse(text, self._links), 0
        quotes = 0  # how many block quotes are open
        for opening, token in pairwise(tokens):
            quotes += opening.nesting * (opening.tag == "blockquote")
            if token.type != "inline" or quotes or not token.content or not token.map:
                continue
            in_table = opening.tag in ("th", "td")
            lines = [line.lstrip(" \t") for line in token.content.replace("|", "\\|" if in_table else "|").split("\n")]
            offsets: list[int] = []
            for number, line in enumerate(lines, token.map[0]):
                place = line, max(done, starts[number]), starts[number + 1]
                start = text.find(*place) if in_table else text.rfind(*place)
                if start < 0:
                    raise FileError(f"{self.name}, line {number + 1} cannot be read as Markdown. Pass --format text.")
                done = start + len(line)
                offsets += range(start, done + 1)
            inline = Inline("\n".join(lines), self._links)
            yield _Block(token.map[0] + 1, inline.pieces, opening.tag not in ("p", "td"), inline, offsets)

    def _lines(self, paragraph: Paragraph) -> Iterable[int]:
        assert isinstance(paragraph, _Block)
        return range(paragraph.line, paragraph.line + paragraph.inline.content.count("\n") + 1)

    def _splices(self, paragraph: Paragraph, edits: Sequence[Edit]) -> list[Splice] | None:
        """New text is escaped only if it would not read as itself."""
        assert isinstance(paragraph, _Block)
        if (found := paragraph.splices(edits)) is None:
            return None
        found = sorted([*found, *paragraph.inline.emptied_emphasis(found)], key=lambda splice: splice[:2])
        wanted, old = apply_edits(paragraph.text, edits).split(), paragraph.inline.content
        for escape in (lambda new: new, lambda new: _SYNTAX.sub(r"\\\g<0>", new)):
            own = [splice._replace(new=escape(splice.new).replace("|", "\\|")) for splice in found]
            new = spliced(old, own)
            read = "".join(piece.text for piece in Inline(new, self._links).pieces)
            if read.split() == wanted and _shape(new) == _shape(old) and not new[0].isspace():
                return [Splice(paragraph.offsets[start], paragraph.offsets[end], text) for start, end, text, _ in own]
        return None


def _shape(content: str) -> list[str]:
    return [token.type for token in _BLOCKS.parse(content)]

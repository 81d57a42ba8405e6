"""Template code and TeX in a page. Other programs run these before or after the markup, whose parser cannot see them.

No pattern reads past the next opening mark of its own kind, so that marks which are never closed take linear time.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby

from retone.files.documents.paragraphs import Paragraph, Piece, gap

_BLANK_LINE = r"\n[ \t\r]*\n"
_HOLDS_CODE = r"(?:highlight|code\w*|comment|math|katex|mermaid|javascript|stylesheet|schema)\b"
_MDX = r"(?:import (?:[\w\s{},*]{1,500} from )?['\"]|export (?:const|default|function|\{))"


def _between(opening: str, closing: str, *stops: str) -> str:
    return rf"{opening}(?:(?!{'|'.join((opening, closing, *stops))}).)*+{closing}"


TEMPLATE = re.compile(
    "|".join(
        (
            _between(rf"\{{%-?\s*{_HOLDS_CODE}", rf"\{{%-?\s*end{_HOLDS_CODE}\s*-?%\}}"),  # Liquid and Jinja
            _between(rf"\{{\{{[<%]\s*{_HOLDS_CODE}", rf"\{{\{{[<%]\s*/\s*{_HOLDS_CODE}\s*[>%]\}}\}}"),  # Hugo
            r"\{\{(?:[^{}]|\{[^{}]*+\})*+\}\}",
            _between(r"\{%", r"%\}"),
            _between(r"\{#(?![\w-]+[^{}#]*\})", r"#\}"),  # but not a heading's {#id}
            _between("<%", "%>"),
            _between(r"<\?(?:php|=)", r"(?:\?>|\Z)"),
        )
    ),
    re.DOTALL,
)
_EMBEDDED = re.compile(
    "|".join(
        (
            rf"```(?:(?!```|{_BLANK_LINE}).)*+(?:```)?",
            _between("`", "`", _BLANK_LINE, "</"),  # a mark that is quoted as code opens nothing
            TEMPLATE.pattern,
            _between(r"\\\(", r"\\\)", "</", _BLANK_LINE),
            _between(r"\\\[", r"\\\]", "</"),
            r"\\begin\{(?P<name>\w+\*?)\}(?:(?!\\(?:begin|end)\{(?P=name)\}|</).){0,10000}+\\end\{(?P=name)\}",
            _between(r"\$\$", r"\$\$", "</", _BLANK_LINE),
            _between(r"^\$\$", r"\$\$", "</"),
            rf"^{_MDX}(?:(?!{_BLANK_LINE}).)*+",
        )
    ),
    re.DOTALL | re.MULTILINE,
)


class Embedded:
    def __init__(self, text: str) -> None:
        self._inside = bytearray(len(text) + 1)  # 1 for each character of embedded code
        self._edges: set[int] = set()  # words may be inserted beside mathematics, but they could break a template
        for found in _EMBEDDED.finditer(text):
            self._inside[found.start() : found.end()] = b"\1" * len(found[0])
            self._edges.update(found.span() if found[0][0] in "\\$" else ())

    def freeze(self, paragraph: Paragraph) -> Paragraph:
        paragraph.pieces = [part for piece in paragraph.pieces for part in self._split(piece, paragraph)]
        return paragraph

    def _split(self, piece: Piece, paragraph: Paragraph) -> Iterator[Piece]:
        start, end = paragraph.offset(piece.start), paragraph.offset(piece.end)
        if not piece.text:
            yield from [piece] * (not (self._inside[start - 1] and self._inside[start]))
        elif piece.frozen or self._inside.find(1, start, end) < 0:
            yield piece
        elif end - start != len(piece.text):
            yield from self._frozen(piece, paragraph)
        else:
            at = piece.start
            for is_inside, run in groupby(self._inside[start:end]):
                stop = at + len([*run])
                part = Piece(piece.text[at - piece.start : stop - piece.start], at, stop)
                yield from self._frozen(part, paragraph) if is_inside else [part]
                at = stop

    def _frozen(self, piece: Piece, paragraph: Paragraph) -> Iterator[Piece]:
        before, after = ([gap(at)] * (paragraph.offset(at) in self._edges) for at in (piece.start, piece.end))
        yield from (*before, piece._replace(frozen=True), *after)

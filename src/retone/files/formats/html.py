"""An HTML page's prose."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator, Sequence
from html.parser import HTMLParser
from itertools import pairwise

from retone.files.documents.markup import CODE_TAGS, Markup
from retone.files.documents.paragraphs import Paragraph, Piece, Splice
from retone.files.format import Format
from retone.results import Edit

_INLINE = CODE_TAGS | {
    *("a", "abbr", "b", "bdi", "bdo", "big", "br", "cite", "data", "del", "dfn", "em", "font", "i", "img", "ins"),
    *("mark", "q", "s", "small", "span", "strike", "strong", "sub", "sup", "time", "u", "wbr"),
}
_NOT_PROSE = {
    *("script", "style", "pre", "textarea", "template", "svg", "math", "select", "title", "xmp", "iframe"),
    "blockquote",  # a quotation is not the author's to edit
}
_TITLES = {"h1", "h2", "h3", "h4", "h5", "h6", "th", "caption", "legend", "label", "button", "dt", "summary"}
_TEMPLATE = r"\{\{[^{}]*\}\}|\{%[^{}]*%\}"
_SPECIAL = re.compile(rf"(?P<space>[ \t\r\n\f]{{2,}}|[\t\r\n\f])|(?P<template>{_TEMPLATE})|&#?\w+;?")


class Html(Markup):
    _unencodable = "xmlcharrefreplace"

    def _parse(self) -> Iterator[Paragraph]:
        text, pieces, is_title = self.source.text, list[Piece](), False
        skipped: list[str] = []  # the open elements that hold no prose
        frozen: list[str] = []
        for (start, kind, tag), (end, _, _) in pairwise([*_Events(text).found, (len(text), "", ""), (0, "", "")]):
            if kind == "text" and not skipped:
                pieces += _pieces(text, start, end, bool(frozen))
            elif kind == "other":
                self._comments.append((start, end))
            elif tag in _NOT_PROSE:
                _nest(skipped, kind, tag)
            elif tag == "br" and not skipped:
                pieces.append(Piece("\n", start, end, frozen=True))
            elif tag in CODE_TAGS or tag == "a":
                _nest(frozen, kind, tag)
                pieces += [Piece("`", start, end, frozen=True)] * (tag != "a" and not skipped)
            if (tag and tag not in _INLINE) or not kind:
                visible = [number for number, piece in enumerate(pieces) if piece.text.strip()]
                if visible:
                    own = pieces[visible[0] : visible[-1] + 1]
                    yield Paragraph(self.source.line(own[0].start), own, is_title)
                pieces, is_title = [], kind == "open" and tag in _TITLES

    def splices_for(self, paragraph: Paragraph, edits: Sequence[Edit]) -> list[Splice] | None:
        found = paragraph.splices(edits)
        return found and [splice._replace(new=html.escape(splice.new, quote=False)) for splice in found]


def _nest(open_tags: list[str], kind: str, tag: str) -> None:
    if kind == "open" and not (tag == "a" and tag in open_tags):  # a link closes the one before it
        open_tags.append(tag)
    elif kind == "close" and tag in open_tags:
        open_tags.remove(tag)


def _pieces(text: str, start: int, end: int, frozen: bool) -> Iterator[Piece]:
    for special in _SPECIAL.finditer(text, start, end):
        if special.start() > start:
            yield Piece(text[start : special.start()], start, special.start(), frozen)
        read = " " if special["space"] else special[0] if special["template"] else html.unescape(special[0])
        whole = bool(special["template"]) or (len(read) > 1 and read != special[0])
        yield Piece(read, *special.span(), frozen or whole)
        start = special.end()
    if end > start:
        yield Piece(text[start:end], start, end, frozen)


class _Events(HTMLParser):
    """Records the offset at which each tag, text and comment begins. Each one ends where the next begins."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self._starts = [0, *(end.end() for end in re.finditer("\n", text))]
        self.found: list[tuple[int, str, str]] = []
        self.feed(text)
        self.close()

    def _add(self, kind: str, tag: str = "") -> None:
        line, column = self.getpos()
        if kind != "text" or not self.found or self.found[-1][1] != "text":
            self.found.append((self._starts[line - 1] + column, kind, tag))

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._add("open", tag)

    def handle_endtag(self, tag: str) -> None:
        self._add("close", tag)

    def handle_data(self, data: str) -> None:
        self._add("text")

    def handle_comment(self, data: str) -> None:
        self._add("other")

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]


HTML = Format("html", "HTML", (".html", ".htm", ".xhtml"), Html.read, upload_ratio=20)

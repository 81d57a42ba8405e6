"""An HTML page's prose."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator, Sequence
from html.parser import HTMLParser
from itertools import pairwise

from markdown_it.common.html_blocks import block_names

from retone.files.documents.embedded import TEMPLATE, Embedded
from retone.files.documents.exact_text import spliced
from retone.files.documents.markup import Markup
from retone.files.documents.paragraphs import Paragraph, Piece, Splice, Unread, gap
from retone.pauses import pause
from retone.results import Edit, apply_edits

CODE_TAGS = frozenset({"code", "kbd", "samp", "tt", "var", "math"})

_BLOCKS = {*block_names, "pre", "xmp", "textarea", "select", "button", "hgroup"}  # any other tag lies within a sentence
_INVISIBLE = {"script", "style", "template", "annotation", "rt", "rp"}
_NOT_PROSE = _INVISIBLE | {"pre", "xmp", "textarea", "select", "svg", "title", "iframe", "blockquote"}
_TITLES = {"h1", "h2", "h3", "h4", "h5", "h6", "th", "caption", "legend", "button", "dt", "summary"}
_SPECIAL = re.compile(r"(?P<space>[ \t\r\n\f]{2,}|[\t\r\n\f])|&#?\w+;?")


class Html(Markup):
    def _parse(self) -> Iterator[Paragraph]:
        return map(Embedded(self.file.text).freeze, self._html(0, len(self.file.text)))

    def _html(self, start: int, end: int) -> Iterator[Paragraph]:
        comments: list[tuple[int, int]] = []
        for pieces, is_title in _paragraphs(self.file.text[start:end], self.unread, comments):
            pieces = [piece._replace(start=start + piece.start, end=start + piece.end) for piece in pieces]
            yield Paragraph(self.file.line(next(piece.start for piece in pieces if piece.text)), pieces, is_title)
        self._comments += [(start + first, start + last) for first, last in comments]

    def splices_for(self, paragraph: Paragraph, edits: Sequence[Edit]) -> list[Splice] | None:
        """New text is escaped, and the paragraph is parsed again to see that no tag or reference has been formed."""
        if not (found := paragraph.splices(edits)):
            return found
        # A browser may take the page for any encoding, unless it already has Unicode's bytes. References are safe.
        codec = "utf-8" if self.file.codec.startswith("utf") and not self.file.text.isascii() else "ascii"
        found = [one._replace(new=with_references(html.escape(one.new, quote=False), codec)) for one in found]
        start, end = paragraph.pieces[0].start, paragraph.pieces[-1].end
        new = spliced(self.file.text[start:end], found, start)
        read = ["".join(one.text for one in pieces).split() for pieces, _ in _paragraphs(f"{new}<p>", Unread(), [])]
        return found if read == [apply_edits(paragraph.text, edits).split()] else None


def with_references(text: str, codec: str) -> str:
    return text.encode(codec, "xmlcharrefreplace").decode(codec)


def _paragraphs(text: str, unread: Unread, comments: list[tuple[int, int]]) -> Iterator[tuple[list[Piece], bool]]:
    """Each paragraph's pieces, and whether it is a title. The spans of comments are added to `comments`."""
    pieces, is_title, only_labels = list[Piece](), False, True
    skipped, frozen, labels = list[str](), list[str](), list[str]()  # the open elements of each kind
    for (start, kind, tag), (end, _, _) in pairwise([*_Events(text).found, (len(text), "", ""), (0, "", "")]):
        if kind == "other":
            comments.append((start, end))
        elif tag in _NOT_PROSE:
            _nest(skipped, kind, tag)
        elif skipped:
            if kind == "text" and _INVISIBLE.isdisjoint(skipped):
                unread.add(f"<{skipped[0]}>", text[start:end])
        elif kind == "text":
            pieces += _pieces(text, start, end, bool(frozen))
            only_labels &= bool(labels) or text[start:end].isspace()
        elif tag == "br":
            pieces.append(Piece("\n", start, end, bool(frozen)))
        elif tag == "label":
            _nest(labels, kind, tag)
        elif tag in CODE_TAGS or tag == "a":
            pieces += [gap(start)] * (not frozen) + [Piece("`", start, end, frozen=True)] * (tag != "a")
            _nest(frozen, kind, tag)
            pieces += [gap(end)] * (not frozen)
        if not kind or (tag in _BLOCKS and _BLOCKS.issuperset(skipped)):
            if visible := [number for number, piece in enumerate(pieces) if piece.text.strip()]:
                own = [piece for at, piece in enumerate(pieces) if visible[0] <= at <= visible[-1] or not piece.text]
                yield own, is_title or only_labels
            pieces, is_title, only_labels = [], kind == "open" and tag in _TITLES, True


def _nest(open_tags: list[str], kind: str, tag: str) -> None:
    if kind == "open" and not (tag == "a" and tag in open_tags):  # a link closes the one before it
        open_tags.append(tag)
    elif kind == "close" and tag in open_tags:
        open_tags.remove(tag)


def _pieces(text: str, start: int, end: int, frozen: bool) -> Iterator[Piece]:
    for special in _SPECIAL.finditer(text, start, end):
        if special.start() > start:
            yield Piece(text[start : special.start()], start, special.start(), frozen)
        read = " " if special["space"] else html.unescape(special[0])
        yield Piece(read, *special.span(), frozen or (len(read) != 1 and read != special[0]))
        start = special.end()
    if end > start:
        yield Piece(text[start:end], start, end, frozen)


class _Events(HTMLParser):
    """Records the offset at which each tag, text and comment begins. Each one ends where the next begins."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self._starts = [0, *(end.end() for end in re.finditer("\n", text))]
        self.found: list[tuple[int, str, str]] = []
        self.feed(TEMPLATE.sub(lambda code: re.sub("[<>\"']", "x", code[0]), text))  # template code has no tags
        self.close()

    def _add(self, kind: str, tag: str = "") -> None:
        pause()
        line, column = self.getpos()
        if kind != "text" or not self.found or self.found[-1][1] != "text":
            self.found.append((self._starts[line - 1] + column, kind, tag))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        is_anchor = tag == "a" and {"name", "id", "class"}.issuperset(dict(attrs))  # it is no link, and it ends one
        self._add("close" if is_anchor else "open", tag)

    def handle_endtag(self, tag: str) -> None:
        self._add("close", tag)

    def handle_data(self, data: str) -> None:
        self._add("text")

    def handle_comment(self, data: str) -> None:
        self._add("other")

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]

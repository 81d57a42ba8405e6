"""The pieces of one Markdown block: its words, code, links and emphasis."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin

from retone.files.documents.html import CODE_TAGS
from retone.files.documents.paragraphs import Piece, Splice, gap

# Brackets hold a footnote's mark or a task's box, braces hold attributes, and colons fence a container.
_EXTENSION = r"\[[^\[\]\n]*\]|\{+[^{}]*\}+|(?m:^:::.*)"
_LINE_END = re.compile(r"(?<! ) *+\n")
_TAG = re.compile(r"<(/?)(?!a (?:name|id)=[^\s>]*>)(\w+)")  # an anchor is no link


class _Match(NamedTuple):
    rule: str
    start: int
    end: int
    tokens: list[Token]


def _with_offsets(parser: MarkdownIt) -> MarkdownIt:
    """markdown-it keeps no inline offsets, so wrap each of its rules to record what it matched."""

    def recording(name: str, rule: Any) -> Any:
        def recorded(state: StateInline, silent: bool) -> bool:
            start, before, matches = state.pos, len(state.tokens) + bool(state.pending), state.env["matches"]
            count, matched = len(matches), bool(rule(state, silent))
            del matches[count:]  # drop nested matches, such as those inside a link
            if matched and not silent and len(state.tokens) > before:
                matches.append(_Match(name, start, state.pos, state.tokens[before:]))
            return matched

        return recorded

    parser.inline.ruler2.disable("fragments_join")
    ruler = parser.inline.ruler
    for name, rule in zip(ruler.get_active_rules(), ruler.getRules(""), strict=True):
        if name not in ("text", "newline"):
            ruler.at(name, recording(name, rule))
    return parser


def _matches(parser: MarkdownIt, content: str, links: dict[str, Any]) -> list[_Match]:
    matches: list[_Match] = []
    parser.inline.parse(content, parser, links | {"matches": matches}, [])
    return matches


_INLINE = _with_offsets(MarkdownIt().enable("strikethrough"))
# These options keep prices, as in "$5 and $10", from being read as mathematics.
_MATH = _with_offsets(
    MarkdownIt("zero").use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
)


class Inline:
    """Splits a block into pieces. Code and link text become frozen pieces; tags, images and emphasis marks, none."""

    def __init__(self, content: str, links: dict[str, Any]) -> None:
        self.content, self.pieces = content, list[Piece]()
        self._emphasis: list[tuple[int, int, int]] = []  # each mark's span, and 1 if it opens or -1 if it closes
        self._in_code = self._done = 0
        matches = _matches(_INLINE, content, links)
        self.tags = [(match.start, match.end) for match in matches if match.rule == "html_inline"]
        for match in sorted([*self._extensions(matches), *matches], key=lambda match: match.start):
            if match.start >= self._done:
                self._add(match)
        self._literal(len(content))

    def emptied_emphasis(self, splices: Sequence[Splice]) -> Iterator[Splice]:
        """Splices that remove each pair of emphasis marks which these edits would leave empty."""
        left = [1] * (len(self.content) + 1)
        for start, end, new, _ in splices:
            left[start:end] = [int(bool(new))] * (end - start)
        opened = []
        for start, end, nesting in self._emphasis:
            left[start:end] = [0] * (end - start)
            if nesting > 0:
                opened.append((start, end))
            elif opened:
                pair = opened.pop()
                if not any(left[pair[1] : start]) and not any(s.new and pair[1] <= s.start <= start for s in splices):
                    yield from (Splice(*pair, ""), Splice(start, end, ""))

    def _extensions(self, matches: Sequence[_Match]) -> Iterator[_Match]:
        """Code, links and tags are masked first, so that a `$` or a bracket inside them pairs with none outside."""
        plain = list(self.content)
        for match in matches:
            if match.rule not in ("emphasis", "strikethrough"):
                plain[match.start : match.end] = "x" * (match.end - match.start)
        masked = "".join(plain)
        spans = [(math.start, math.end) for math in _matches(_MATH, masked, {})]
        for start, end in spans + [found.span() for found in re.finditer(_EXTENSION, masked)]:
            yield _Match("extension", start, end, [Token("text", "", 0, content=self.content[start:end])])

    def _add(self, match: _Match) -> None:
        rule, start, end, tokens = match
        if rule in ("emphasis", "strikethrough"):
            self._marks(match)
            return
        self._literal(start)
        self._done, tag = end, _TAG.match(self.content, start)
        if rule == "html_inline" and tag and tag[2].lower() in (*CODE_TAGS, "a", "script", "style"):
            self._gap(start)
            self._in_code = max(self._in_code + (-1 if tag[1] else 1), 0)
            self._gap(end)
        elif tokens[0].type == "hardbreak" or (rule == "html_inline" and tag and tag[2].lower() == "br"):
            self.pieces.append(Piece("\n", start, end, bool(self._in_code)))
        elif read := "".join(map(_read, tokens)):
            free = rule in ("escape", "entity") and len(read) == 1 and not self._in_code
            if rule != "extension" or read[0] == "$":  # a task's box must come first, and attributes last
                self._gap(start)
            self.pieces.append(Piece(read, start, end, not free))
            if rule != "extension" or read[0] in "$[":
                self._gap(end)

    def _gap(self, position: int) -> None:
        self.pieces += [gap(position)] * (not self._in_code)

    def _marks(self, match: _Match) -> None:
        """Record emphasis marks. The parser makes a token of each `*` or `~~`, and leaves unpaired ones as text."""
        size, end = 1 if match.rule == "emphasis" else 2, match.end
        for number, token in enumerate(match.tokens):
            start = end - size * (len(match.tokens) - number)
            if token.type != "text" or not token.content:
                self._literal(start)
                self._done = start + size
                follows = match.tokens[number + 1 : number + 2]
                opens = token.nesting > 0 or (not token.nesting and any(t.type == "strong_open" for t in follows))
                self._emphasis.append((start, start + size, 1 if opens else -1))

    def _literal(self, end: int) -> None:
        start, frozen = self._done, bool(self._in_code)
        for special in _LINE_END.finditer(self.content, start, end):
            if special.start() > start:
                self.pieces.append(Piece(self.content[start : special.start()], start, special.start(), frozen))
            read = "\n" if special[0].endswith("  \n") else " "
            self.pieces.append(Piece(read, *special.span(), frozen))
            start = special.end()
        if end > start:
            self.pieces.append(Piece(self.content[start:end], start, end, frozen))


def _read(token: Token) -> str:
    if token.type == "code_inline":
        return f"`{token.content}`"
    return token.content if token.type in ("text", "text_special") else " " * token.type.endswith("break")

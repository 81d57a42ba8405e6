"""A Markdown file's prose: its paragraphs, headings and table cells, and the text of its HTML."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from retone.errors import FileError
from retone.files import limits
from retone.files.documents.embedded import Embedded
from retone.files.documents.exact_text import spliced
from retone.files.documents.html import Html, with_references
from retone.files.documents.markdown_inline import Inline
from retone.files.documents.paragraphs import Paragraph, Splice
from retone.pauses import pause
from retone.results import Edit, apply_edits


def _pausing_rule(*_: object) -> bool:
    """It matches nothing, but lets other work run between blocks."""
    pause()
    return False


_BLOCKS = MarkdownIt().enable("table").disable(["inline", "text_join"])
_BLOCKS.use(front_matter_plugin).use(dollarmath_plugin).use(amsmath_plugin).use(admon_plugin)
_BLOCKS.use(footnote_plugin, move_to_end=False)
_BLOCKS.block.ruler.before("table", "pause", _pausing_rule)
_UNREAD = {  # by the type of a token
    **dict.fromkeys(("fence", "code_block"), "code"),
    **dict.fromkeys(("math_block", "math_block_label", "amsmath"), "mathematics"),
    "front_matter": "front matter",
    "admonition_open": "the titles of notes",
}
_TOML_FENCE = re.compile(r"(?<![^\r\n])\+\+\+(?= *(?![^\r\n]))")
_SETTING = re.compile(r"(?m)^ *\S+?(?::(?!\S)| *=)")
_SYNTAX = re.compile(r"[\\`*_\[\]<>&~#]|(?<=\d)[.)]|^[-+=]")
# What may join the lines around a block: indentation, a heading's end, an escape, an underline, an empty line.
_JOINS_ITS_EDGE = re.compile(r"\A\s|(?<!\S)#+\s*\Z|(?<!\\)\\\Z|(?m:^[-=|: \t]*$)")
_FRAGMENT = re.compile(r"#([\w%-]+)")


@dataclass(eq=False)
class _Block(Paragraph):
    """A paragraph whose pieces index into `inline.content`: its text without list markers and indentation."""

    inline: Inline
    is_body_cell: bool
    offsets: list[int]  # the file offset of each character of `inline.content`, and of its end

    def offset(self, position: int) -> int:
        return self.offsets[position]


class Markdown(Html):
    def _parse(self) -> Iterator[Paragraph]:
        text = self.file.text.replace("\0", "\ufffd")
        starts = [*self.file.starts, len(text)]
        skipped = self.file.line(len(text) - len(text.lstrip())) - 1  # front matter may follow blank lines
        self._links: dict[str, Any] = {}
        paragraphs, code = list[Paragraph](), list[Splice]()
        quotes = done = 0  # how many block quotes are open, and where the last block ended
        tokens = [Token("start", "", 0), *_tokens(text[starts[skipped] :], self._links)]
        self._opens_with_a_rule = any(token.type == "hr" for token in tokens[:2])
        for opening, token in pairwise(tokens):
            quotes += token.nesting * (token.tag == "blockquote")
            if not (token.map and token.content) or opening.type == "admonition_title_open":
                continue
            first, start, end = skipped + token.map[0], *(starts[skipped + line] for line in token.map)
            if token.type in _UNREAD or quotes:
                self.unread.add("quotations" if quotes else _UNREAD[token.type], token.content)
                self._comments += [(start, end)] * (token.type == "html_block")
                code += [Splice(start, end, " " * (end - start))] * (not token.nesting)
            elif token.type == "html_block":
                paragraphs += self._html(text.index("<", start), end)
            else:
                paragraphs.append(block := self._block(token.content, opening.tag, first, text, starts, done))
                done = block.offsets[-1]
        return map(Embedded(spliced(text, dict.fromkeys(code))).freeze, paragraphs)

    def _block(self, content: str, tag: str, first: int, text: str, starts: Sequence[int], done: int) -> _Block:
        """The parser gives only a block's text and its first line, so find each line of that text in the file."""
        pause()
        in_table, offsets = tag in ("th", "td"), list[int]()
        lines = [line.lstrip(" \t") for line in content.replace("|", "\\|" if in_table else "|").split("\n")]
        for number, line in enumerate(lines, first):
            place = line, max(done, starts[number]), starts[number + 1]
            if (start := text.find(*place) if in_table else text.rfind(*place)) < 0:
                raise FileError(f"{self.name}, line {number + 1} cannot be read as Markdown. Pass --format text.")
            offsets += range(start, start + len(line) + 1)
        inline = Inline("\n".join(lines), self._links)
        self._comments += [(offsets[start], offsets[end]) for start, end in inline.tags]
        return _Block(first + 1, inline.pieces, tag not in ("p", "td"), inline, tag == "td", offsets)

    @cached_property
    def _link_targets(self) -> set[str]:
        texts = chain([self.file.text], _neighbours(self.path) if self.path else ())
        return {_slug(unquote(fragment)) for text in texts for fragment in _FRAGMENT.findall(text)}

    def splices_for(self, paragraph: Paragraph, edits: Sequence[Edit]) -> list[Splice] | None:
        """Escape the new text only if Markdown would otherwise parse it as syntax."""
        if not isinstance(paragraph, _Block):
            found = super().splices_for(paragraph, edits)
            return None if found and self._leaves_a_blank_line(found) else found  # which would end the HTML
        wanted, old = apply_edits(paragraph.text, edits), paragraph.inline.content
        breaks_a_link = paragraph.is_title and _slug(paragraph.text) in self._link_targets
        if breaks_a_link or (found := paragraph.splices(edits)) is None:
            return None
        found = sorted([*found, *paragraph.inline.emptied_emphasis(found)], key=lambda splice: splice[:2])
        for escape in (lambda new: new, lambda new: _SYNTAX.sub(r"\\\g<0>", new)):
            texts = (with_references(escape(splice.new).replace("|", "\\|"), self.file.codec) for splice in found)
            own = [splice._replace(new=text) for splice, text in zip(found, texts, strict=True)]
            new = spliced(old, own)
            read = "".join(piece.text for piece in Inline(new, self._links).pieces)
            if read.split() == wanted.split() and self._is_same_block(paragraph, new):
                return [Splice(paragraph.offset(start), paragraph.offset(end), text) for start, end, text, _ in own]
        return None

    def _is_same_block(self, block: _Block, new: str) -> bool:
        """Whether the block, with this content, is still parsed as it was, alone and among the lines around it."""
        old = block.inline.content
        gains_a_setting = _SETTING.search(f"{new}\n# {new}") and not _SETTING.search(old)
        return (
            _block_types(new) == _block_types(old)
            and not _JOINS_ITS_EDGE.search(new)
            and (block.is_body_cell or _cells(new) == _cells(old))
            and not (self._opens_with_a_rule and gains_a_setting)  # the rule would then open front matter
        )

    def _leaves_a_blank_line(self, splices: Sequence[Splice]) -> bool:
        file = self.file
        start, end = file.starts[file.line(splices[0].start) - 1], splices[-1].end
        rest = file.text[end : next(iter(file.starts[(line := file.line(end)) : line + 1]), None)]
        lines = (spliced(file.text[start:end], splices, start) + rest).splitlines()
        return not all(map(str.strip, lines))


def _tokens(text: str, links: dict[str, Any]) -> list[Token]:
    """Front matter stands between `---` or `+++`, and has a setting. If it has none, its first line is a rule."""
    tokens = _BLOCKS.parse(_TOML_FENCE.sub("---", text, count=2) if _TOML_FENCE.match(text) else text, links)
    is_rule = tokens and tokens[0].type == "front_matter" and not _SETTING.search(tokens[0].content)
    return _BLOCKS.parse(f" {text}", links) if is_rule else tokens  # the plugin ignores an indented fence


def _block_types(content: str) -> list[str]:
    return [token.type for token in _BLOCKS.parse(content)]


def _cells(content: str) -> list[list[tuple[bool, bool]]]:
    """Of each stretch between pipes, whether it is filled and whether it escapes the next. That decides on a table."""
    lines = content.split("\n") if "|" in content else []
    return [[(bool(cell.strip()), cell.endswith("\\")) for cell in line.split("|")] for line in lines]


def _neighbours(path: Path) -> Iterator[str]:
    """The text of each page that may link to this one: those of its Git repository, or else those of its folder."""
    above = path.resolve().parents
    repository = next((folder for folder in above if (folder / ".git").exists()), None)
    for folder, inner, names in os.walk(repository or above[0]):
        inner[:] = [name for name in inner if repository and name not in (".git", ".venv", "node_modules")]
        for page in (
            Path(folder, name) for name in names if name.endswith((".md", ".markdown", ".mdx", ".html", ".rst"))
        ):
            with suppress(OSError):
                if page.is_file() and page.stat().st_size <= limits.MARKUP_BYTES:
                    yield page.read_text("utf-8", "replace")


def _slug(heading: str) -> str:
    """What all sites keep when they make an anchor of a heading. They differ in marks, and number a repeated one."""
    return re.sub(r"[\W_\d]", "", heading.lower())

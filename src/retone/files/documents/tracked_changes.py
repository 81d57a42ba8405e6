"""Writing edits into Word's XML as tracked changes."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

from retone.files.documents.paragraphs import Splice

_AUTHOR = "retone"
_ANY_DATE = "1980-01-01T00:00:00Z"
_KEEP_SPACES = {"{http://www.w3.org/XML/1998/namespace}space": "preserve"}
_INSERTIONS = ("ins", "moveTo")


def name_of(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


class Tracker:
    """The changes carry no real date, so that equal runs give equal files. Their ids are new to all of `roots`."""

    def __init__(self, roots: Iterable[Any], space: str) -> None:
        ids = [value for root in roots for value in root.xpath("//@*[local-name() = 'id']") if value.isdecimal()]
        self._ids = count(max((int(value) for value in ids if len(value) < 9), default=0) + 1)
        self._space = space

    def track(self, splices: Sequence[Splice]) -> None:
        """Apply the splices from last to first, so that earlier offsets stay valid."""
        roots = {splice.element.getroottree().getroot() for splice in splices}
        texts = [self._text_for(splice) for splice in splices]
        for splice, text in reversed([*zip(splices, texts, strict=True)]):
            self._track(splice, text)
        for text in dict.fromkeys(texts):
            if not text.text:
                run = text.getparent()
                run.remove(text)
                _drop_if_empty(run)
        for root in roots:
            self._keep_paragraphs_apart(root)

    def _keep_paragraphs_apart(self, root: Any) -> None:
        """Date each insertion that opens a paragraph, if another ends the paragraph before.

        LibreOffice takes two such insertions of one date for a single one, and joins the paragraphs on rejecting it.
        """
        follows_an_insertion = False
        for paragraph in root.iter(f"{self._space}p"):
            if changes := [text.getparent().getparent() for text in paragraph.iter("{*}t", "{*}delText") if text.text]:
                first, last = (
                    name_of(one) == "ins" and one.get(f"{self._space}author") == _AUTHOR
                    for one in (changes[0], changes[-1])
                )
                if first and follows_an_insertion:
                    changes[0].set(f"{self._space}date", _ANY_DATE)
                follows_an_insertion = last

    def _text_for(self, splice: Splice) -> Any:
        """The splice's text element. For a line break, a tab or a gap, an empty one is put in its place."""
        element = splice.element
        if name_of(element) == "t":
            return element
        text = element.makeelement(f"{self._space}t")
        if name_of(element.getparent()) == "r":
            element.addnext(text) if splice.start else element.addprevious(text)
        else:  # a gap, before or after a child of the paragraph, takes the formatting of its longest plain run
            plain = [run for run in element.getparent().iterfind("{*}r") if run.find("{*}rPr/{*}rStyle") is None]
            run = self._run(max(plain, key=lambda run: len(run.findtext("{*}t", "")), default=text), inserted=True)
            run.append(text)
            element.addnext(run) if splice.start else element.addprevious(run)
        return text

    def _track(self, splice: Splice, text: Any) -> None:
        """Split a Word run at the edit: the text before it stays, and the text after it moves to a new run."""
        start, end, new, element = splice
        run, whole = text.getparent(), text.text or ""
        rest = self._run(run, whole[end:])
        rest.extend([*text.itersiblings()])
        text.text = whole[:start]
        text.attrib.update(_KEEP_SPACES)
        run.addnext(rest)
        if start < end:
            deleted = self._run(run, whole[start:end], "delText")
            deleted.extend([element] * (element is not text))
            rest.addprevious(self._change("del", deleted))
        if new:
            inserted = self._change("ins", self._run(run, new, inserted=True))
            if name_of(earlier := run.getparent()) in _INSERTIONS:  # they do not nest, so the earlier one is cut in two
                second = self._renumbered(earlier.makeelement(earlier.tag, earlier.attrib))
                second.extend([rest, *rest.itersiblings()])
                earlier.addnext(second)
                earlier.addnext(inserted)
            else:
                rest.addprevious(inserted)
        _drop_if_empty(rest)

    def _run(self, like: Any, words: str = "", kind: str = "t", *, inserted: bool = False) -> Any:
        """A new run formatted as `like`. Tracked formatting changes are copied too, unless the text is `inserted`."""
        run = like.makeelement(f"{self._space}r", like.attrib)
        run.extend(map(copy.deepcopy, like.findall("{*}rPr")))
        for change in run.findall("{*}rPr/{*}rPrChange"):
            change.getparent().remove(change) if inserted else self._renumbered(change)
        if words:
            run.append(like.makeelement(self._space + kind, _KEEP_SPACES))
            run[-1].text = words
        return run

    def _change(self, kind: str, run: Any) -> Any:
        change = self._renumbered(run.makeelement(self._space + kind, {f"{self._space}author": _AUTHOR}))
        change.append(run)
        return change

    def _renumbered(self, change: Any) -> Any:
        change.set(f"{self._space}id", str(next(self._ids)))
        return change


def _drop_if_empty(run: Any) -> None:
    parent = run.getparent()
    if all(name_of(child) == "rPr" for child in run):
        parent.remove(run)
        if name_of(parent) in _INSERTIONS and not len(parent):
            parent.getparent().remove(parent)

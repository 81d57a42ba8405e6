"""Writing edits into Word's XML as tracked changes."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Sequence
from itertools import count
from typing import Any

from retone.files.documents.paragraphs import Splice

AUTHOR = "retone"
_KEEP_SPACES = {"{http://www.w3.org/XML/1998/namespace}space": "preserve"}


def name_of(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


class Tracker:
    """Changes carry no date, so that equal runs give equal files."""

    def __init__(self, roots: Iterable[Any]) -> None:
        ids = [value for root in roots for value in root.xpath("//@*[local-name() = 'id']") if value.isdecimal()]
        self._ids = count(max((int(value) for value in ids if len(value) < 9), default=0) + 1)

    def track(self, splices: Sequence[Splice]) -> None:
        """The last goes first, so that the offsets of those before it still hold."""
        for splice in reversed(splices):
            self._track(splice)
        for text in dict.fromkeys(splice.home for splice in splices):
            if not text.text:
                run = text.getparent()
                run.remove(text)
                _drop_if_empty(run)

    def _track(self, splice: Splice) -> None:
        """A run is cut in three. What lay before the edit stays in it, and what lay after moves to a new one."""
        start, end, new, text = splice
        run, whole = text.getparent(), text.text
        self._space = text.tag.removesuffix("t")
        rest = self._run(run, "t", whole[end:])
        rest.extend([*text.itersiblings()])
        text.text = whole[:start]
        text.attrib.update(_KEEP_SPACES)
        run.addnext(rest)
        if start < end:
            rest.addprevious(self._change(run, "del", self._run(run, "delText", whole[start:end])))
        if new:
            inserted = self._change(run, "ins", self._run(run, "t", new, own=True))
            if name_of(earlier := run.getparent()) == "ins":  # insertions do not nest, so an earlier one is cut in two
                second = self._renumbered(earlier.makeelement(earlier.tag, earlier.attrib))
                second.extend([rest, *rest.itersiblings()])
                earlier.addnext(second)
                earlier.addnext(inserted)
            else:
                rest.addprevious(inserted)
        _drop_if_empty(rest)

    def _run(self, like: Any, kind: str, words: str, *, own: bool = False) -> Any:
        """With `like`'s formatting, and unless its words are our `own`, with any tracked change to that."""
        run = like.makeelement(like.tag, like.attrib)
        run.extend(map(copy.deepcopy, like.findall("{*}rPr")))
        for change in run.findall("{*}rPr/{*}rPrChange"):
            change.getparent().remove(change) if own else self._renumbered(change)
        if words:
            run.append(like.makeelement(self._space + kind, _KEEP_SPACES))
            run[-1].text = words
        return run

    def _change(self, beside: Any, kind: str, run: Any) -> Any:
        change = self._renumbered(beside.makeelement(self._space + kind, {f"{self._space}author": AUTHOR}))
        change.append(run)
        return change

    def _renumbered(self, change: Any) -> Any:
        change.set(f"{self._space}id", str(next(self._ids)))
        return change


def _drop_if_empty(run: Any) -> None:
    parent = run.getparent()
    if all(name_of(child) == "rPr" for child in run):
        parent.remove(run)
        if name_of(parent) == "ins" and not len(parent):
            parent.getparent().remove(parent)

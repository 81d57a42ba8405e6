"""The paragraphs in Word's XML, read as if earlier tracked changes were accepted."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from retone.files.documents.paragraphs import Piece, Unread, gap
from retone.files.documents.tracked_changes import name_of
from retone.pauses import pause

# A style's id is opaque, but Word saves the name of each built-in style in English, whatever the user's language.
_CODE_STYLE = re.compile("code|verbatim|preformatted|macro|html (?:keyboard|sample|typewriter|variable)", re.IGNORECASE)
_TITLE_STYLE = re.compile("title|heading|caption", re.IGNORECASE)
_NO_OUTLINE_LEVEL = "9"
_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_DELETIONS = ("del", "moveFrom")
_FROZEN = ("hyperlink", "fldSimple", "ruby", "AlternateContent")
_UNSEEN = ("rPr", "pPr", "rt", "txbxContent", "Fallback")  # a fallback repeats what stands before it
_FILLED_CONTROLS = ("dataBinding", "showingPlcHdr", "dropDownList", "comboBox", "date", "checkbox", "bibliography")


class WordText:
    def __init__(self, space: str, styles: Iterable[Any], unread: Unread) -> None:
        self._space, self._unread = space, unread
        self._styles = {style.get(f"{space}styleId"): style for style in styles}
        self._fields = 0  # how many are open. One such as a table of contents spans paragraphs

    def paragraphs(self, root: Any) -> Iterator[tuple[list[Piece], bool]]:
        """For each paragraph, its pieces and whether it is a title."""
        pieces, self._fields = list[Piece](), 0
        for paragraph in root.iter(f"{self._space}p"):
            pause()
            if around := {name_of(one) for one in paragraph.iterancestors("{*}txbxContent", "{*}Fallback")}:
                self._unread.add("text boxes", "" if "Fallback" in around else text_of(paragraph))
                continue
            styles = self._lineage(paragraph, "{*}pPr/{*}pStyle")
            locked = self._is_named(_CODE_STYLE, styles) or any(map(self._locks, paragraph.iterancestors("{*}sdt")))
            for child in paragraph:
                is_outside = not (locked or self._fields)
                own = [*self._pieces(child, locked)]
                pieces += [gap(0, child)] * (is_outside and not pieces and bool(own or self._fields)) + own
                pieces += [gap(1, child)] * (not (locked or self._fields) and bool(pieces) and pieces[-1].frozen)
            runs_on = any(paragraph.find(f"{{*}}pPr/{{*}}rPr/{{*}}{kind}") is not None for kind in _DELETIONS)
            if not (runs_on and name_of(next(paragraph.itersiblings("{*}p", "{*}tbl", "{*}sdt"), root)) == "p"):
                levels = (self._value(one, "{*}pPr/{*}outlineLvl") for one in (paragraph, *styles))
                is_outlined = next(filter(None, levels), _NO_OUTLINE_LEVEL) != _NO_OUTLINE_LEVEL
                yield pieces, is_outlined or self._is_named(_TITLE_STYLE, styles)
                pieces = []

    def _pieces(self, element: Any, frozen: bool, seen: bool = True) -> Iterator[Piece]:
        """Text that is not `seen` gives no pieces, but a field may still begin or end in it."""
        name = name_of(element)
        if name == "fldChar":
            self._fields += {"begin": 1, "end": -bool(self._fields)}.get(element.get(f"{self._space}fldCharType"), 0)
        elif name == "oMath":
            yield from [Piece(f"`{text_of(element)}`", 0, 0, frozen=True)] * seen
        elif name == "t" or name in _SIGNS:
            text, is_page_break = _SIGNS.get(name, element.text), element.get(f"{self._space}type") == "page"
            if text and seen:
                yield Piece(text, 0, len(text), frozen or is_page_break or bool(self._fields), element)
        elif name not in _UNSEEN:
            if name == "r" and self._value(element, "{*}rPr/{*}vanish", "true") in ("1", "true", "on"):
                self._unread.add("hidden text", text_of(element))
                seen = False
            is_code = name == "r" and self._is_named(_CODE_STYLE, self._lineage(element, "{*}rPr/{*}rStyle"))
            frozen = frozen or is_code or name in _FROZEN or (name == "sdt" and self._locks(element))
            for child in element:
                yield from self._pieces(child, frozen, seen and name not in _DELETIONS)

    def _locks(self, control: Any) -> bool:
        """Whether a content control forbids typing, or is filled in by Word."""
        is_locked = self._value(control, "{*}sdtPr/{*}lock") in ("contentLocked", "sdtContentLocked")
        return is_locked or any(name_of(kind) in _FILLED_CONTROLS for kind in control.iterfind("{*}sdtPr/*"))

    def _lineage(self, element: Any, path: str) -> list[Any]:
        """The element's style, and those that it is based on."""
        found, style = list[Any](), self._styles.get(self._value(element, path))
        while style is not None and style not in found:
            found.append(style)
            style = self._styles.get(self._value(style, "{*}basedOn"))
        return found

    def _is_named(self, pattern: re.Pattern[str], styles: Iterable[Any]) -> bool:
        return any(pattern.search(self._value(style, "{*}name")) for style in styles)

    def _value(self, element: Any, path: str, default: str = "") -> str:
        """The value of the property at `path`: "" if it is absent, and `default` if it has no value."""
        found = element.find(path)
        return "" if found is None else str(found.get(f"{self._space}val", default))


def text_of(element: Any) -> str:
    parts = element.iter("{*}t", "{*}p", "{*}tab", "{*}br")
    return "".join(part.text or "" if name_of(part) == "t" else " " for part in parts)

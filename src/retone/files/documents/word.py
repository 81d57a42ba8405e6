"""A Word document's prose, in its body, tables and notes."""

from __future__ import annotations

import copy
import io
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from typing import Any, Self

from lxml import etree

from retone.errors import FileError
from retone.files import limits
from retone.files.documents.paragraphs import Document, Paragraph, Splice
from retone.files.documents.tracked_changes import Tracker
from retone.files.documents.word_text import WordText, text_of

_PARSER = etree.XMLParser(resolve_entities=False, no_network=True)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, NotImplementedError, SyntaxError)
# The kinds of part, by the end of their content type.
_BODY = "document.main"
_PROSE = (_BODY, "footnotes", "endnotes")
_UNREAD = {"header": "headers", "footer": "footers", "comments": "comments", "diagramData": "diagrams"}


class Word(Document):
    unit, is_text, _frozen_kinds = "paragraph", False, "links, fields, code or locked text"

    def __init__(self, data: bytes, name: str) -> None:
        if data.startswith(b"\xd0\xcf\x11\xe0"):
            raise FileError(f"{name} is encrypted, or an old .doc file. Save it as a .docx with no password.")
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                self._parts = _parts(archive, name, len(data))
        except _DAMAGE as error:
            raise FileError(f"{name} is corrupt, or is no Word document: {error}") from error
        self._space = f"{{{etree.QName(self._roots(_BODY)[0]).namespace}}}"
        super().__init__(data, name)

    def _roots(self, *kinds: str) -> list[Any]:
        return [root for kind, root in self._parts.values() if kind in kinds]

    def _parse(self) -> Iterator[Paragraph]:
        for kind, where in _UNREAD.items():
            self.unread.add(where, " ".join(map(text_of, self._roots(kind))))
        styles = (style for root in self._roots("styles") for style in root.iterfind("{*}style"))
        text = WordText(self._space, styles, self.unread)
        found = (one for root in self._roots(*_PROSE) for one in text.paragraphs(root))
        every = (one for one in found if any(piece.text for piece in one[0]))
        return (Paragraph(number, *one) for number, one in enumerate(every, 1))

    def _with_splices(self, splices: Sequence[Splice]) -> Self:
        """The changes are made in copies of the parts that they touch. Every other part keeps its bytes."""
        elements = {splice.element for splice in splices}
        roots = {root: copy.deepcopy(root) for root in {element.getroottree().getroot() for element in elements}}
        pairs = (pair for root, twin in roots.items() for pair in zip(root.iter(), twin.iter(), strict=True))
        copies = {old: new for old, new in pairs if old in elements}
        tracker = Tracker((root for _, root in self._parts.values()), self._space)
        tracker.track([splice._replace(element=copies[splice.element]) for splice in splices])
        edited = {path: roots[root] for path, (_, root) in self._parts.items() if root in roots}
        file = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(self.data)) as old, zipfile.ZipFile(file, "w") as new:
            for entry in old.infolist():
                if entry.filename in edited:
                    new.writestr(entry, etree.tostring(edited[entry.filename], encoding="UTF-8", standalone=True))
                else:
                    new.writestr(copy.copy(entry), old.read(entry))
        return type(self)(file.getvalue(), self.name)


def _parts(archive: zipfile.ZipFile, name: str, packed: int) -> dict[str, tuple[str, Any]]:
    """The kind and XML of each part that matters. Declared sizes are safe to check, as `zipfile` never unpacks more."""
    entries = archive.infolist()
    if any(entry.flag_bits & 1 for entry in entries):
        raise FileError(f"{name} is encrypted. Save it with no password.")
    markup = sum(entry.file_size for entry in entries if entry.filename.endswith(".xml"))
    unpacked = sum(entry.file_size for entry in entries)
    if markup > limits.WORD_XML_BYTES or unpacked > max(limits.WORD_XML_BYTES, limits.WORD_RATIO * packed):
        raise FileError(f"{name} unpacks to {unpacked / 2**20:,.0f} MiB, over the limit. Split it.")
    if damaged := archive.testzip():
        raise ValueError(f"{damaged} is damaged")
    types = etree.fromstring(archive.read("[Content_Types].xml"), _PARSER).findall("{*}Override")
    kinds = {one.get("PartName", "").lstrip("/"): one.get("ContentType", "") for one in types}
    present = {path: kinds[path] for path in archive.namelist() if path in kinds}
    wanted = (*_PROSE, *_UNREAD, "styles", "numbering")
    paths = {path: kind for kind in wanted for path in present if present[path].endswith(f".{kind}+xml")}
    paths = paths if _BODY in paths.values() else {"word/document.xml": _BODY} | paths
    if sum(archive.getinfo(path).file_size for path in paths) > limits.WORD_XML_BYTES:
        raise ValueError("its text is over the limit")
    parts = {path: (kind, etree.fromstring(archive.read(path), _PARSER)) for path, kind in paths.items()}
    if any(root.getroottree().docinfo.doctype for _, root in parts.values()):
        raise ValueError("it declares a document type")
    return parts

"""A Word document's prose, in its body, tables and notes."""

from __future__ import annotations

import copy
import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

from lxml import etree

from retone.errors import FileError
from retone.files import limits
from retone.files.documents.paragraphs import Document, Paragraph, Piece, Splice
from retone.files.documents.tracking import Tracker, name_of
from retone.results import Edit

_PARSER = etree.XMLParser(resolve_entities=False, no_network=True)
_KINDS = ("document.main+xml", "footnotes+xml", "endnotes+xml")  # how the content types of the parts with prose end
_CODE_STYLE = re.compile("code|verbatim|preformatted|macro", re.IGNORECASE)
_TITLE_STYLE = re.compile(r"title|heading|caption|\D[1-6]$", re.IGNORECASE)  # a heading's id is in the user's language
_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_UNREAD = {"del", "moveFrom", "txbxContent", "rt"}
_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


class Word(Document):
    """It is read with earlier tracked changes accepted. Links, fields, code styles and text boxes are not edited."""

    unit = "paragraph"

    def __init__(self, data: bytes, name: str) -> None:
        if data.startswith(b"\xd0\xcf\x11\xe0"):
            raise FileError(f"{name} is encrypted, or an old .doc file. Save it as a .docx with no password.")
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                self._parts = _parts(archive, name, len(data))
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            KeyError,
            ValueError,
            NotImplementedError,
            SyntaxError,
        ) as error:
            raise FileError(f"{name} is corrupt, or is no Word document: {error}") from error
        every = (found for root in self._parts.values() for found in _paragraphs(root) if found[0])
        super().__init__(data, name, [Paragraph(number, *found) for number, found in enumerate(every, 1)])

    def _splices(self, paragraph: Paragraph, edits: Sequence[Edit]) -> list[Splice] | None:
        return None if any(_NOT_XML.search(edit.new) for edit in edits) else paragraph.splices(edits)

    def _spliced(self, splices: Sequence[Splice]) -> bytes:
        parts = {path: copy.deepcopy(root) for path, root in self._parts.items()}
        pairs = (zip(self._parts[path].iter("{*}t"), root.iter("{*}t"), strict=True) for path, root in parts.items())
        twins = {old: new for pair in pairs for old, new in pair}
        Tracker(parts.values()).track([splice._replace(home=twins[splice.home]) for splice in splices])
        edited = {splice.home.getroottree().getroot() for splice in splices}
        file = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(self.data)) as old, zipfile.ZipFile(file, "w") as new:
            for entry in old.infolist():
                if self._parts.get(entry.filename) in edited:
                    new.writestr(entry, etree.tostring(parts[entry.filename], encoding="UTF-8", standalone=True))
                else:
                    new.writestr(copy.copy(entry), old.read(entry))
        return file.getvalue()

    def _reread(self, data: bytes) -> Word:
        return Word(data, self.name)


def _parts(archive: zipfile.ZipFile, name: str, packed: int) -> dict[str, Any]:
    """`zipfile` never unpacks more than an entry declares."""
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
    listed = {
        kind: [t.get("PartName", "") for t in types if t.get("ContentType", "").endswith(kind)] for kind in _KINDS
    }
    paths = [
        path.lstrip("/")
        for path in (*(listed[_KINDS[0]] or ["word/document.xml"]), *listed[_KINDS[1]], *listed[_KINDS[2]])
    ]
    if any(archive.getinfo(path).file_size > limits.WORD_XML_BYTES for path in paths):
        raise ValueError("its text is over the limit")
    parts = {path: etree.fromstring(archive.read(path), _PARSER) for path in paths}
    if any(root.getroottree().docinfo.doctype for root in parts.values()):
        raise ValueError("it declares a document type")
    return parts


def _paragraphs(root: Any) -> Iterator[tuple[list[Piece], bool]]:
    """Each one's pieces, and whether it is a title."""
    space, fields = f"{{{etree.QName(root).namespace}}}", 0  # a field, such as a table of contents, may span paragraphs

    def has(styles: re.Pattern[str], element: Any, path: str) -> bool:
        return any(styles.search(style.get(f"{space}val", "")) for style in element.iterfind(path))

    for paragraph in root.iter(f"{space}p"):
        controls = [*paragraph.iterancestors(f"{space}sdt")]
        bound = any(
            c.find(f"{{*}}sdtPr/{{*}}{kind}") is not None for c in controls for kind in ("dataBinding", "showingPlcHdr")
        )
        pieces, locked = [], bound or has(_CODE_STYLE, paragraph, "{*}pPr/{*}pStyle")
        for run in paragraph.iter(f"{space}r"):
            around = [name_of(ancestor) for ancestor in run.iterancestors()]
            if not _UNREAD.isdisjoint(around):
                continue
            plain = around[: around.index("p")] in ([], ["ins"]) and not has(_CODE_STYLE, run, "{*}rPr/{*}rStyle")
            hidden = any(flag.get(f"{space}val") not in ("0", "false") for flag in run.iterfind("{*}rPr/{*}vanish"))
            for child in run:
                fields += {"begin": 1, "end": -bool(fields)}.get(child.get(f"{space}fldCharType", ""), 0)
                if name_of(child) == "t" and child.text and not hidden:
                    pieces.append(Piece(child.text, 0, len(child.text), locked or bool(fields) or not plain, child))
                elif name_of(child) in _SIGNS:
                    pieces.append(Piece(_SIGNS[name_of(child)], 0, 1, frozen=True))
        outlined = paragraph.find("{*}pPr/{*}outlineLvl") is not None
        yield pieces, outlined or has(_TITLE_STYLE, paragraph, "{*}pPr/{*}pStyle")

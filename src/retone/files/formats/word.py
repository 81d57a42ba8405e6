"""A Word document's prose, in its body, tables and notes."""

from __future__ import annotations

import copy
import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import Any

from lxml import etree

from retone.errors import FileError
from retone.files import limits
from retone.files.documents.paragraphs import Document, Paragraph, Piece, Splice
from retone.files.format import Format
from retone.files.table import Table
from retone.results import Edit

_PARSER = etree.XMLParser(resolve_entities=False, no_network=True)
_KINDS = ("document.main+xml", "footnotes+xml", "endnotes+xml")  # suffixes of the content types that hold prose
_CODE_STYLE = re.compile("code|verbatim|preformatted|macro", re.IGNORECASE)
_TITLE_STYLE = re.compile(r"title|heading|caption|\D[1-6]$", re.IGNORECASE)  # a heading's id is in the user's language
_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, NotImplementedError, SyntaxError)
_UNREAD = {"del", "moveFrom", "txbxContent", "rt"}
_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_AUTHOR = "retone"
_KEEP_SPACES = {"{http://www.w3.org/XML/1998/namespace}space": "preserve"}


class Word(Document):
    """Reads as if earlier tracked changes were accepted. Links, fields, code styles and text boxes are not edited."""

    unit, is_text = "paragraph", False

    def __init__(self, data: bytes, name: str) -> None:
        if data.startswith(b"\xd0\xcf\x11\xe0"):
            raise FileError(f"{name} is encrypted, or an old .doc file. Save it as a .docx with no password.")
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                self._parts = _parts(archive, name, len(data))
        except _DAMAGE as error:
            raise FileError(f"{name} is corrupt, or is no Word document: {error}") from error
        self.unread = Counter()
        every = (found for root in self._parts.values() for found in _paragraphs(root) if found[0])
        super().__init__(data, name, [Paragraph(number, *found) for number, found in enumerate(every, 1)])

    def splices_for(self, paragraph: Paragraph, edits: Sequence[Edit]) -> list[Splice] | None:
        return None if any(_NOT_XML.search(edit.new) for edit in edits) else paragraph.splices(edits)

    def _spliced(self, splices: Sequence[Splice]) -> bytes:
        parts = {path: copy.deepcopy(root) for path, root in self._parts.items()}
        pairs = (zip(self._parts[path].iter("{*}t"), root.iter("{*}t"), strict=True) for path, root in parts.items())
        copies = {old: new for pair in pairs for old, new in pair}
        _Tracker(parts.values()).track([splice._replace(element=copies[splice.element]) for splice in splices])
        edited = {splice.element.getroottree().getroot() for splice in splices}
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
    """Parse the XML parts that hold prose. Declared sizes are safe to check, as `zipfile` never unpacks more."""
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
    body, footnotes, endnotes = (
        [entry.get("PartName", "") for entry in types if entry.get("ContentType", "").endswith(kind)] for kind in _KINDS
    )
    paths = [path.lstrip("/") for path in (*(body or ["word/document.xml"]), *footnotes, *endnotes)]
    if any(archive.getinfo(path).file_size > limits.WORD_XML_BYTES for path in paths):
        raise ValueError("its text is over the limit")
    parts = {path: etree.fromstring(archive.read(path), _PARSER) for path in paths}
    if any(root.getroottree().docinfo.doctype for root in parts.values()):
        raise ValueError("it declares a document type")
    return parts


def _paragraphs(root: Any) -> Iterator[tuple[list[Piece], bool]]:
    """For each paragraph, its pieces and whether it is a title."""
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
            around = [_name_of(ancestor) for ancestor in run.iterancestors()]
            if not _UNREAD.isdisjoint(around):
                continue
            plain = around[: around.index("p")] in ([], ["ins"]) and not has(_CODE_STYLE, run, "{*}rPr/{*}rStyle")
            hidden = any(flag.get(f"{space}val") not in ("0", "false") for flag in run.iterfind("{*}rPr/{*}vanish"))
            for child in run:
                fields += {"begin": 1, "end": -bool(fields)}.get(child.get(f"{space}fldCharType", ""), 0)
                if _name_of(child) == "t" and child.text and not hidden:
                    pieces.append(Piece(child.text, 0, len(child.text), locked or bool(fields) or not plain, child))
                elif _name_of(child) in _SIGNS:
                    pieces.append(Piece(_SIGNS[_name_of(child)], 0, 1, frozen=True))
        outlined = paragraph.find("{*}pPr/{*}outlineLvl") is not None
        yield pieces, outlined or has(_TITLE_STYLE, paragraph, "{*}pPr/{*}pStyle")


def _name_of(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


class _Tracker:
    """Writes edits as tracked changes. They carry no date, so that equal runs give equal files."""

    def __init__(self, roots: Iterable[Any]) -> None:
        ids = [value for root in roots for value in root.xpath("//@*[local-name() = 'id']") if value.isdecimal()]
        self._ids = count(max((int(value) for value in ids if len(value) < 9), default=0) + 1)

    def track(self, splices: Sequence[Splice]) -> None:
        """Apply the splices from last to first, so that earlier offsets stay valid."""
        for splice in reversed(splices):
            self._track(splice)
        for text in dict.fromkeys(splice.element for splice in splices):
            if not text.text:
                run = text.getparent()
                run.remove(text)
                _drop_if_empty(run)

    def _track(self, splice: Splice) -> None:
        """Split a Word run at the edit: the text before it stays, and the text after it moves to a new run."""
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
            inserted = self._change(run, "ins", self._run(run, "t", new, inserted=True))
            if _name_of(earlier := run.getparent()) == "ins":  # insertions do not nest, so an earlier one is cut in two
                second = self._renumbered(earlier.makeelement(earlier.tag, earlier.attrib))
                second.extend([rest, *rest.itersiblings()])
                earlier.addnext(second)
                earlier.addnext(inserted)
            else:
                rest.addprevious(inserted)
        _drop_if_empty(rest)

    def _run(self, like: Any, kind: str, words: str, *, inserted: bool = False) -> Any:
        """A new run formatted as `like`. Tracked formatting changes are copied too, unless the text is `inserted`."""
        run = like.makeelement(like.tag, like.attrib)
        run.extend(map(copy.deepcopy, like.findall("{*}rPr")))
        for change in run.findall("{*}rPr/{*}rPrChange"):
            change.getparent().remove(change) if inserted else self._renumbered(change)
        if words:
            run.append(like.makeelement(self._space + kind, _KEEP_SPACES))
            run[-1].text = words
        return run

    def _change(self, beside: Any, kind: str, run: Any) -> Any:
        change = self._renumbered(beside.makeelement(self._space + kind, {f"{self._space}author": _AUTHOR}))
        change.append(run)
        return change

    def _renumbered(self, change: Any) -> Any:
        change.set(f"{self._space}id", str(next(self._ids)))
        return change


def _drop_if_empty(run: Any) -> None:
    parent = run.getparent()
    if all(_name_of(child) == "rPr" for child in run):
        parent.remove(run)
        if _name_of(parent) == "ins" and not len(parent):
            parent.getparent().remove(parent)


def _parsed_bytes(data: bytes) -> int:
    with suppress(zipfile.BadZipFile, ValueError, NotImplementedError), zipfile.ZipFile(io.BytesIO(data)) as archive:
        return sum(entry.file_size for entry in archive.infolist() if "/media/" not in entry.filename)
    return 0  # a damaged file goes on to the reader, which says what is wrong with it


WORD = Format(
    "docx",
    "Word",
    (".docx",),
    lambda source, reading: Table.of_paragraphs(Word(source.whole(), source.name), reading.format),
    has_signature=lambda head: head.startswith(b"PK\x03\x04") and b"word/" in head,
    trusts_suffix=True,
    upload_ratio=100,
    parsed_bytes=_parsed_bytes,
)

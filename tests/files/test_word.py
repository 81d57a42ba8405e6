"""In a Word document, rejecting retone's changes gives the source, and accepting them gives the rewrite."""

import io
import re
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from word_files import SPACE, docx, run

from retone.errors import FileError
from retone.files import limits, open_table
from retone.files.formats.word import Word
from retone.results import Edit, apply_edits

THEIRS = 'w:id="7" w:author="editor"'
PARTS = [
    *(run("The so"), run("up was ", "<w:b/>"), run("cold", "<w:i/>"), run(" and slow. ")),
    run("very bad ", f"<w:b/><w:rPrChange {THEIRS}><w:rPr/></w:rPrChange>"),
    "<w:r><w:t>a b</w:t><w:tab/><w:t>c d</w:t><w:drawing/></w:r>",
    f"<w:ins {THEIRS}>{run('added here ')}{run('too ')}</w:ins>",
    f"<w:del {THEIRS}><w:r><w:delText>gone</w:delText></w:r></w:del>",
    f"<w:hyperlink>{run('a link')}</w:hyperlink>",
    '<w:commentRangeStart w:id="1"/>',
    '<w:r><w:fldChar w:fldCharType="begin"/></w:r>' + run("field") + '<w:r><w:fldChar w:fldCharType="end"/></w:r>',
]


def body(data):
    return etree.fromstring(zipfile.ZipFile(io.BytesIO(data)).read("word/document.xml"))


def seen(root):
    """Each character or element, with its formatting and others' tracked changes, after rejecting retone's."""
    found = []
    for node in root.iter():
        around = [(etree.QName(a).localname, a.get(f"{{{SPACE}}}author")) for a in node.iterancestors()]
        name = etree.QName(node).localname
        if ("ins", "retone") in around or name in ("r", "ins", "del", "rPr") or ("rPr", None) in around:
            continue
        form = [etree.QName(f).localname for f in node.xpath("../*[local-name() = 'rPr']/*")]
        found += [(part, form, [a for a in around if a[1] != "retone"]) for part in node.text or [name]]
    return found


@settings(max_examples=150)
@given(
    paragraphs=st.lists(st.lists(st.sampled_from(PARTS), min_size=1, max_size=6), min_size=1, max_size=3), at=st.data()
)
def test_rejecting_gives_the_source_and_accepting_gives_the_rewrite(paragraphs, at):
    first, *others = (f"<w:p>{''.join(parts)}</w:p>" for parts in paragraphs)
    data = docx(f"<w:tbl><w:tr><w:tc>{first}</w:tc></w:tr></w:tbl>{''.join(others)}")
    document, edits = Word(data, "a.docx"), {}
    for number, paragraph in enumerate(document.paragraphs):
        cuts = sorted(at.draw(st.sets(st.integers(0, len(paragraph.text)), max_size=4)))
        spans = [*zip(cuts[::2], cuts[1::2], strict=False), *[(cuts[-1], cuts[-1]) for _ in range(len(cuts) % 2)]]
        news = st.sampled_from(["warm", " quite <warm> ", ""])
        own = [Edit(a, b, paragraph.text[a:b], at.draw(news) or "x" * (a == b)) for a, b in spans]
        edits[number] = own if document.holds(number, own) else []
    written = document.rewritten(edits)
    assert seen(body(written)) == seen(body(data))
    accepted = "".join(body(written).xpath("//*[local-name() = 't']/text()"))
    wanted = [apply_edits(p.text, edits[n]) for n, p in enumerate(document.paragraphs)]
    assert all(text.replace("\t", "") in accepted for text in wanted)
    ours = body(written).xpath("//*[@*[local-name() = 'author'] = 'retone']/@*[local-name() = 'id']")
    assert len({*ours} - {*body(data).xpath("//@*[local-name() = 'id']")}) == len(ours)
    assert bool(ours) == any(e.old != e.new for own in edits.values() for e in own)
    assert zipfile.ZipFile(io.BytesIO(written)).read("word/media/a.png") == b"picture"


def test_a_sentence_split_over_runs_is_one_and_links_and_fields_are_frozen():
    (paragraph,) = Word(docx(f"<w:p>{''.join(PARTS[:4] + PARTS[7:])}</w:p>"), "a.docx").paragraphs
    assert paragraph.text == "The soup was cold and slow. a linkfield"
    assert [paragraph.text[start:end] for start, end in paragraph.frozen] == ["a link", "field"]


SOUND = docx(f"<w:p>{run('cold ' * 50)}</w:p>")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SOUND[:-40], "is corrupt"),
        (b"", "is corrupt"),
        (SOUND.replace(b"picture", b"pecture"), "is corrupt.*a.png"),
        (docx("<w:p>"), "is corrupt"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "is encrypted"),
        (re.sub(rb"(PK\x01\x02.{4})\x00", b"\\1\x01", SOUND, flags=re.DOTALL), "is encrypted"),
        (docx(" " * 2**21), "unpacks to 2 MiB, over the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_document_is_refused_by_name(tmp_path, monkeypatch, content, cause):
    monkeypatch.setattr(limits, "WORD_XML_BYTES", 2**20)
    (tmp_path / "a.docx").write_bytes(content)
    with pytest.raises(FileError, match=f"a.docx {cause}"):
        open_table(tmp_path / "a.docx")

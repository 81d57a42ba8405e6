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
from retone.files.documents.word import Word
from retone.results import Edit, apply_edits

W = {"w": SPACE}
THEIRS = 'w:id="7" w:author="editor"'
PARTS = [
    *(run("The so"), run("up was ", "<w:b/>"), run("cold", "<w:i/>"), run(" and slow. ")),
    run("very bad ", f"<w:b/><w:rPrChange {THEIRS}><w:rPr/></w:rPrChange>"),
    "<w:r><w:t>a b</w:t><w:tab/><w:t>c d</w:t><w:drawing/></w:r>",
    f"<w:ins {THEIRS}>{run('added here ')}{run('too ')}</w:ins>",
    f"<w:del {THEIRS}><w:r><w:delText>gone</w:delText></w:r></w:del>",
    f"<w:hyperlink>{run('a link')}</w:hyperlink>",
    f"<w:moveTo {THEIRS}>{run('moved here ')}</w:moveTo>",
    f"<w:smartTag>{run('a tag ')}</w:smartTag><w:sdt><w:sdtContent>{run('a control ')}</w:sdtContent></w:sdt>",
    "<w:r><w:br/></w:r>",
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
        if ("ins", "retone") in around or name in ("r", "ins", "moveTo", "del", "rPr") or ("rPr", None) in around:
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
    kept = body(written).xpath("//w:r[not(parent::w:del)]/*[self::w:t or self::w:tab or self::w:br]", namespaces=W)
    accepted = " ".join("".join(node.text or " " for node in kept).split())
    wanted = [apply_edits(p.text, edits[n]) for n, p in enumerate(document.paragraphs)]
    assert all(" ".join(text.split()) in accepted for text in wanted)
    ours = body(written).xpath("//*[@*[local-name() = 'author'] = 'retone']/@*[local-name() = 'id']")
    assert len({*ours} - {*body(data).xpath("//@*[local-name() = 'id']")}) == len(ours)
    assert bool(ours) == any(e.old != e.new for own in edits.values() for e in own)
    assert zipfile.ZipFile(io.BytesIO(written)).read("word/media/a.png") == b"picture"


def test_a_sentence_split_over_runs_is_one_and_links_and_fields_are_frozen():
    (paragraph,) = Word(docx(f"<w:p>{''.join(PARTS[:4] + PARTS[7:9] + PARTS[-2:])}</w:p>"), "a.docx").paragraphs
    assert paragraph.text == "The soup was cold and slow. a linkfield"
    assert [paragraph.text[start:end] for start, end in paragraph.frozen] == ["a link", "field"]


def paragraph(content, properties=""):
    return f"<w:p><w:pPr>{properties}</w:pPr>{content}</w:p>"


def style(id, name, more=""):
    return f'<w:style w:styleId="{id}"><w:name w:val="{name}"/>{more}</w:style>'


def outline(level):
    return f'<w:outlineLvl w:val="{level}"/>'


def control(properties, content):
    return f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


def field(kind):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'


def texts(content, **parts):
    """Each paragraph's text, with what is frozen in brackets."""
    every = Word(docx(content, **parts), "a.docx").paragraphs
    return ["".join(f"[{piece.text}]" if piece.frozen else piece.text for piece in one.pieces) for one in every]


STYLES = "".join(
    (
        *(style("ListBullet2", "List Bullet 2"), style("Titel", "Title"), style("1", "heading 1")),
        *(style("Own", "Own", f"<w:pPr>{outline(1)}</w:pPr>"), style("Heir", "Heir", '<w:basedOn w:val="Own"/>')),
        *(style("Loop", "Loop", '<w:basedOn w:val="Loop"/>'), style("HTMLVorformatiert", "HTML Preformatted")),
    )
)


@pytest.mark.parametrize(
    ("id", "more", "is_title"),
    [
        *(("ListBullet2", "", False), ("Loop", "", False), ("", outline(9), False), ("Heir", outline(9), False)),
        *(("Titel", "", True), ("1", "", True), ("Heir", "", True), ("", outline(0), True)),
    ],
)
def test_a_heading_is_known_by_its_styles_name_or_its_level(id, more, is_title):
    data = docx(paragraph(run("So cold."), f'<w:pStyle w:val="{id}"/>{more}'), styles=STYLES)
    assert Word(data, "a.docx").paragraphs[0].is_title is is_title


A, B = run("So "), run("cold")


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        (paragraph(A + control("", B)), ["So cold"]),
        (paragraph(f"<w:moveTo>{A}</w:moveTo><w:moveFrom>{A}</w:moveFrom><w:smartTag>{B}</w:smartTag>"), ["So cold"]),
        (paragraph(A + control('<w:lock w:val="sdtLocked"/>', B)), ["So cold"]),
        (paragraph(A + control("<w:dropDownList/>", B)), ["So [cold]"]),
        (control('<w:lock w:val="sdtContentLocked"/>', paragraph(B)), []),
        (paragraph(B, '<w:pStyle w:val="HTMLVorformatiert"/>'), []),
        (paragraph(f"{field('begin')}{A}<w:del>{field('end')}</w:del>{B}") + paragraph(B), ["[So ]cold", "cold"]),
        (paragraph(f'{A}<m:oMath xmlns:m="m"><m:r><m:t>x</m:t></m:r></m:oMath>{B}'), ["So [`x`]cold"]),
        (paragraph(A, "<w:rPr><w:del/></w:rPr>") + paragraph(B) + paragraph(B), ["So cold", "cold"]),
        (
            f"<w:tbl><w:tc>{paragraph(A, '<w:rPr><w:del/></w:rPr>')}</w:tc><w:tc>{paragraph(B)}</w:tc></w:tbl>",
            ["So ", "cold"],
        ),
    ],
)
def test_what_is_read_and_what_is_frozen(content, wanted):
    assert texts(content, styles=STYLES) == wanted


LINK, FIELD = f"<w:hyperlink>{run('it')}</w:hyperlink>", field("begin") + run("it") + field("end")


@pytest.mark.parametrize(
    ("content", "start", "end", "new", "wanted"),
    [
        (run("See ") + LINK, 6, 6, ".", "See [it]."),
        (run("See ") + FIELD, 6, 6, ".", "See [it]."),
        (FIELD + run(" now"), 0, 0, "See ", "See [it] now"),
        (run("See ") + LINK + LINK, 6, 6, " or ", "See [it] or [it]"),
        ("<w:r><w:t>It is</w:t><w:br/><w:t>bad.</w:t></w:r>", 3, 9, "seems good", "It seems\ngood."),
        ("<w:r><w:t>Do it</w:t><w:br/><w:t>now.</w:t></w:r>", 5, 9, "", "Do it."),
    ],
)
def test_an_edit_is_placed_beside_frozen_text_and_across_a_line_break(content, start, end, new, wanted):
    document = Word(data := docx(paragraph(content)), "a.docx")
    written = document.rewritten({0: [Edit(start, end, document.paragraphs[0].text[start:end], new)]})
    assert texts(etree.tostring(body(written)[0][0]).decode()) == [wanted]
    assert seen(body(written)) == seen(body(data))


def test_insertions_on_both_sides_of_a_paragraphs_end_differ_so_that_libreoffice_keeps_it():
    edits = [Edit(0, 0, "", "So "), Edit(4, 4, "", ".")]
    written = Word(docx(paragraph(B) * 2), "a.docx").rewritten({0: edits, 1: edits})
    dated = [bool(one.xpath("@w:date", namespaces=W)) for one in body(written).xpath("//w:ins", namespaces=W)]
    assert dated == [False, False, True, False]


def test_new_ids_repeat_none_in_a_header():
    data = docx(paragraph(B), header=paragraph(f'<w:ins w:id="1">{A}</w:ins><w:ins w:id="2">{A}</w:ins>'))
    written = Word(data, "a.docx").rewritten({0: [Edit(0, 4, "cold", "warm")]})
    assert sorted(body(written).xpath("//@w:id", namespaces=W)) == ["3", "4"]


def test_what_is_not_read_is_counted():
    box = f"<w:txbxContent>{paragraph(A + B)}</w:txbxContent>"
    drawing = (
        f"<w:r><w:AlternateContent><w:Choice>{box}</w:Choice><w:Fallback>{box}</w:Fallback></w:AlternateContent></w:r>"
    )
    content = paragraph(B + drawing + run("secret", "<w:vanish/>")) + paragraph(LINK)
    document = Word(docx(content, footer=paragraph(B) * 3), "a.docx")
    assert [one.text for one in document.paragraphs] == ["cold"]
    assert document.unread == {"footers": 3, "text boxes": 2, "hidden text": 1, "links, fields, code or locked text": 1}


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

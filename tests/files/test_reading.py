"""Files as people save them read the same as clean ones, and an ambiguous one names the flag that settles it."""

import datetime
import gzip
import json
import re
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from retone.errors import FileError, UsageError
from retone.files import ReadOptions, open_table

CLEAN = 'id,text,label\n007,"The café, it’s cold.",negative\n8,"He said ""great"".",positive\n'
ROWS = [("007", "The café, it’s cold.", "negative"), ("8", 'He said "great".', "positive")]
OBJECTS = [dict(zip(("id", "text", "label"), row, strict=True)) for row in ROWS]
SEMICOLONS = 'id;text;label\n007;The café, it’s cold.;negative\n8;"He said ""great"".";positive\n'
TABS = SEMICOLONS.replace(";", "\t")
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in OBJECTS)


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def read(path, **options):
    with open_table(path, ReadOptions(**options)) as table:
        return list(table.texts(*map(table.column, ("id", "text", "label"))))


def texts(path, column=None, **options):
    with open_table(path, ReadOptions(**options), expect=[column]) as table:
        return [text for (text,) in table.texts(table.column(column))]


SAVED = {
    "clean.csv": CLEAN,
    "mark.csv": CLEAN.encode("utf-8-sig"),
    "utf16.csv": CLEAN.encode("utf-16"),
    "utf16-no-mark.csv": CLEAN.encode("utf-16-be"),
    "utf32.csv": CLEAN.encode("utf-32"),
    "windows.csv": CLEAN.encode("cp1252"),
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "doubled-cr.csv": CLEAN.replace("\n", "\r\r\n"),
    "ctrl-z.csv": CLEAN + "\x1a",
    "semicolons.csv": SEMICOLONS,
    "bars.csv": SEMICOLONS.replace(";", "|"),
    "sep.csv": "sep=;\n" + SEMICOLONS,
    "title.csv": "Reviews, by month\n\n" + CLEAN,
    "padded-title.csv": "Reviews;;\nExported;2024;\n;;\n" + SEMICOLONS,
    "empty-rows.csv": CLEAN.replace("\n", "\n\n,,\n"),
    "spelling.csv": CLEAN.replace("id,text,label", "ID, Text ,LABEL"),
    "spaced.csv": 'id, text, label\n007, "The café, it’s cold.", negative\n8, "He said ""great"".", positive\n',
    "joined.csv": CLEAN.replace("\n8,", "\n\ufeffid,text,label\n8,"),
    "UPPER.CSV": CLEAN,
    "packed.csv.gz": gzip.compress(CLEAN.encode("utf-16")),
    "tabs.csv": TABS,
    "quoted.tsv": TABS,
    "unquoted.tsv": TABS.replace('"He said ""great""."', 'He said "great".'),
    "unicode-text.txt": TABS.encode("utf-16"),
    "no-extension": CLEAN,
    "lines.jsonl": LINES,
    "blank-lines.jsonl": LINES.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "keys.jsonl": LINES.replace('"text"', '"Text"', 1),
    "lines.json": LINES,
    "list.jsonl": json.dumps(OBJECTS),
    "list.json": json.dumps(OBJECTS, indent=2),
    "indented.jsonl": "\n".join(json.dumps(row, indent=2) for row in OBJECTS),
    "wrapped.json": json.dumps({"version": 1, "data": OBJECTS}),
    "pandas.json": json.dumps({key: dict(enumerate(row[key] for row in OBJECTS)) for key in OBJECTS[0]}),
    "split.json": json.dumps({"columns": [*OBJECTS[0]], "index": [0, 1], "data": ROWS}),
    "index.json": json.dumps(dict(enumerate(OBJECTS))),
    "titled.json": json.dumps({"text": "export", "rows": OBJECTS}),
    "comment.csv": "# by a tool, v2, today\n" + CLEAN,
    "trailing-space.csv": CLEAN.replace('",', '" ,'),
    "columns.json": json.dumps({key: [row[key] for row in OBJECTS] for key in OBJECTS[0]}),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(save, name):
    assert read(save(name, SAVED[name])) == ROWS


def test_an_accent_far_into_the_file_still_decides_the_encoding(save):
    assert texts(save("a.txt", ("plain\n" * 100_000 + "café\n").encode("cp1252")))[-1] == "café"


@pytest.mark.parametrize("text", ["It’s bad", "It cost £5.", "Müller was late.", "The café was cold."])
@pytest.mark.parametrize("end", ["\n", " "])
def test_plain_text_does_not_outweigh_the_few_words_that_show_the_encoding(save, text, end):
    rows = (
        f"The model reads each sentence after those before it, and flags the ones that may miss the style.{end}" * 400
    )
    assert texts(save("a.txt", f"{rows}{text}\n".encode("cp1252")))[-1].endswith(text)
    with pytest.raises(FileError, match="--encoding"):
        texts(save("b.txt", f"{rows}The soup in Łódź was cold.\n".encode("cp1250")))


def test_a_file_that_fits_mac_roman_just_as_well_is_read_as_windows(save):
    rows = ["Do it right now. The café was bad. Our café is bad.,Run the tap.", "Do it right now. The café was bad."]
    assert texts(save("a.txt", "\n".join(["one,two", *rows, ""]).encode("cp1252")))[1:] == rows


@pytest.mark.parametrize("text", ["It’s bad", "We won’t refund €20.", "Zoë was late.", "voilà", "© Acme"])
def test_a_very_short_windows_file_is_read(save, text):
    assert texts(save("a.csv", f"text\n{text}\n".encode("cp1252"))) == [text]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Суп был холодным", "cp1251"),
        ("スープは冷たかった", "shift-jis"),
        ("The soup in Łódź was cold.", "cp1250"),
        ("Çorba soğuktu ve garson kabaydı", "cp1254"),
        ("The café, it’s cold.", "mac-roman"),
        ("Grüße aus Köln", "cp850"),
        ("Příliš studená polévka", "cp852"),
        ("Суп был холодным", "iso8859-5"),
        ("Η σούπα ήταν κρύα", "iso8859-7"),
    ],
)
def test_another_encoding_is_refused_until_it_is_named(save, text, encoding):
    path = save("a.txt", text.encode(encoding))
    with pytest.raises(FileError, match=r"is not UTF-8.*--encoding"):
        texts(path)
    assert texts(path, encoding=encoding) == [text]


def test_utf8_is_read_whatever_the_text_says_of_encodings(save):
    assert texts(save("a.txt", text := '<meta charset="koi8-r"> café ~{ab~}')) == [text]


def test_utf8_with_a_stray_byte_is_refused_and_not_garbled(save):
    path = save("a.txt", "It’s bad at the café\n".encode() * 500 + b"caf\xe9\n")
    with pytest.raises(FileError, match=r"not UTF-8 throughout.*--encoding"):
        texts(path)
    assert texts(save("b.txt", "Il a dit «\xa0le café\xa0» à côté du thé glacé, très âcre, où ça".encode("cp1252")))


@pytest.mark.parametrize("before", [2**18 - 2, 2**18 - 1])
def test_a_first_accent_at_the_edge_of_the_sample_is_whole(save, before):
    assert texts(save("a.txt", "a" * (before - 1) + "\n’s"))[-1] == "’s"


@pytest.mark.parametrize("stored", ["a_x005F_x000D_b", "a_x000D_b"])
def test_a_shared_string_is_unescaped_once(tmp_path, stored):
    book = openpyxl.Workbook()
    book.active.append(["text"])
    book.active.append(["HERE"])
    book.save(tmp_path / "plain.xlsx")
    with zipfile.ZipFile(tmp_path / "plain.xlsx") as old, zipfile.ZipFile(tmp_path / "a.xlsx", "w") as new:
        for name in old.namelist():
            xml = old.read(name).replace(b't="inlineStr"><is><t>HERE</t></is>', b't="s"><v>0</v>')
            kind = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
            part = f'<Override PartName="/xl/strings.xml" ContentType="{kind}"/></Types>'
            new.writestr(name, xml.replace(b"</Types>", part.encode()))
        space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
        new.writestr("xl/strings.xml", f'<sst xmlns="{space}"><si><t>{stored}</t></si></sst>')
    assert texts(tmp_path / "a.xlsx") == ["a_x000D_b" if "005F" in stored else "a\rb"]


def test_text_keeps_inner_blank_lines_and_every_other_character(save):
    assert texts(save("a.txt", ' one, "two" \r\n\nthree\u2028four\n\n \n')) == [' one, "two" ', "", "three\u2028four"]


def test_one_column_may_hold_bare_commas(save):
    assert texts(save("a.csv", "text\nCold, and late.\nRude, too.\n")) == ["Cold, and late.", "Rude, too."]


def test_a_first_line_that_may_be_a_text_is_not_dropped(save):
    path = save("a.csv", "The soup was cold.\nNever again.\n")
    with pytest.raises(FileError, match="--header-line 0"):
        texts(path)
    assert texts(path, header_line=0) == ["The soup was cold.", "Never again."]
    assert texts(path, header_line=1) == ["Never again."]


def test_a_value_that_says_text_is_not_a_header(save):
    with open_table(save("a.csv", "id,kind,review\n1,text,Cold.\n2,photo,Hot.\n")) as table:
        assert table.columns == ("id", "kind", "review")


@pytest.mark.parametrize(
    ("name", "content", "wanted"),
    [
        ("a.csv", "review\nCold.\ntext\nRude.\n", ["Cold.", "text", "Rude."]),
        ("a.csv", "review\nCold, bad.\nRude, slow.\n", ["Cold, bad.", "Rude, slow."]),
        ("a.csv", "body,kind\nCold.,mail\n\nRude.,text\nBad.,call\n", "columns are 'body', 'kind'"),
        ("a.csv", 'body,kind\n"Cold\nsoup",mail\nRude,text\nBad,call\n', "columns are 'body', 'kind'"),
        ("a.csv", ",kind\n0,mail\n1,text\n2,call\n", "columns are '', 'kind'"),
        ("a.csv", "body,kind\nCold,mail\n\nRude,text\nBad,call\n", "--header-line 4"),
        ("a.csv", "Cold soup\nRude staff\n", "--header-line 0"),
        ("a.csv", "Terrible\nRude staff\n", "--header-line 0"),
        ("a.csv", "Content\nRude staff\n", ["Rude staff"]),
        ("a.csv", "msg_body\nRude staff\n", ["Rude staff"]),
        ("a.csv", "Reviews\n\ntext\nCold.\n", ["Cold."]),
        ("a.txt", "Text,call or mail us.\nCold.\n", ["Text,call or mail us.", "Cold."]),
        ("a.tsv", 'id\ttext\n1\t"Cold.\n2\tOnly 12"\n', "--no-quotes"),
        ("a.csv", 'id,text\n1,"Cold.\n2,Only 12"\n', "--no-quotes"),
        ("a.csv", 'id,text\n1,"Cold.\nSlow, too"\n', ["Cold.\nSlow, too"]),
        ("a.csv", 'id,text\n1,"Cold, bad." \n', ["Cold, bad."]),
        ("a.txt", "€5 is too much\n", ["€5 is too much"]),
        ("a.csv", b"text\nCold \xa1\xa1\xa1\n", "--encoding"),
    ],
)
def test_no_row_is_lost_to_a_guess(save, name, content, wanted):
    if isinstance(wanted, list):
        assert texts(save(name, content)) == wanted
    else:
        with pytest.raises(FileError, match=wanted):
            texts(save(name, content))


def test_a_missing_column_lists_the_columns_and_the_flag(save):
    with open_table(save("a.csv", CLEAN)) as table, pytest.raises(FileError, match=r"'id', 'text', 'label'.*--aim"):
        table.column("goal", flag="--aim")


def test_repeated_names_hide_no_column(save):
    with open_table(save("a.csv", "text,note,note,note_2\na,b,c,d\n")) as table:
        assert [row.values for row in table] == [{"text": "a", "note": "b", "note_3": "c", "note_2": "d"}]
    with pytest.raises(FileError, match="more than one column named 'text'"):
        texts(save("b.csv", "text,text\na,b\n"))


def test_tsv_quotes_that_a_script_wrote_are_ordinary_characters(save):
    path = save("a.tsv", 'text\tn\n"Fresh" it was not\t1\n"Never again\t2\nA 12" pizza"\t3\n"Fine"\t4\n')
    assert texts(path) == ['"Fresh" it was not', '"Never again', 'A 12" pizza"', '"Fine"']


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b'n,text\n1,"one\n1"\n2,"open\n3,"three"\n', "quote is not closed"),
        ("a.csv", b'n,text\n1,"one\n1"\n2,a,b\n3,three\n', "3 cells under a header of 2"),
        ("a.csv", b'n,text\n1,"one\n1"\n2\n3,three\n', "no 'text'"),
        ("a.csv", b'n,text\n1,"one\n1"\n2,\xff\n3,three\n', "--encoding"),
        ("a.jsonl", b'{"text": "one\\n1"}\n\n\n{"text": \n{"text": "three"}\n', "not valid JSON"),
        ("a.jsonl", b'{"text": "one\\n1"}\n\n\n{"text": [1]}\n{"text": "three"}\n', "holds a list"),
        ("a.jsonl", b'{"text": "one\\n1"}\n\n\n{"text": "\\ud800"}\n{"text": "three"}\n', "not valid Unicode"),
        ("a.json", b'[\n{"text": "one\\n1"},\n\n7,\n"three"]', "must be a JSON object"),
    ],
)
def test_a_broken_row_names_its_line_and_spares_the_rest(save, name, content, cause):
    with open_table(save(name, content), ReadOptions(encoding="utf-8")) as table:
        first, broken, last = table
        assert (table.text(first, "text"), table.text(last, "text")) == ("one\n1", "three")
        with pytest.raises(FileError, match=f"line 4: .*{cause}"):
            table.text(broken, "text")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", b"", "is empty"),
        ("a.csv", bytes(range(256)), "does not look like text"),
        ("a.txt", b"3\0\x0b\0\0\0O\0\0\x84\0\xfd\xde\0", "does not look like text"),
        ("a.txt", b"\0\xfe\x13\0U\0\0\x32\0A\0\xe1", "does not look like text"),
        ("a.csv.gz", gzip.compress(CLEAN.encode())[:-12], "cut short"),
        ("a.json", b'[{"text": "a"},\n{"text": }]', "line 2: not valid JSON"),
        ("a.json", b'[{"text": "a"}', "closing bracket"),
        ("a.xlsx", b"text\nno workbook", "cannot be read as an xlsx"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "old .xls"),
        ("a.parquet", b"text\nno parquet", "cannot be read as Parquet"),
    ],
)
def test_an_unreadable_file_says_why(save, name, content, cause):
    with pytest.raises(FileError, match=cause):
        texts(save(name, content))


@pytest.mark.parametrize("option", [{"encoding": "hex"}, {"delimiter": "::"}, {"format": "yaml"}])
def test_a_wrong_option_is_named(save, option):
    with pytest.raises(UsageError, match=next(iter(option.values()))):
        texts(save("a.csv", CLEAN), **option)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_xlsx_finds_its_sheet_and_header(tmp_path):
    rows = [["Reviews"], [], ["ID", "Text ", "label"], ROWS[0], [], ROWS[1]]
    path = workbook(tmp_path / "a.xlsx", notes=[["Read me"]], data=rows)
    assert read(path) == ROWS
    (tmp_path / "a.xlsx.gz").write_bytes(gzip.compress(path.read_bytes()))
    assert read(tmp_path / "a.xlsx.gz") == ROWS


def test_xlsx_asks_which_of_two_sheets(tmp_path):
    path = workbook(tmp_path / "a.xlsx", May=[["text"], ["one"]], June=[["text"], ["two"]])
    with pytest.raises(FileError, match=r"'May', 'June'.*--sheet"):
        texts(path)
    assert texts(path, sheet="june") == ["two"]


def test_xlsx_values_are_what_the_user_sees(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["text", "id", "day", "sum", "empty"])
    book.active.append(["a_x000D_\nb", 7, datetime.datetime(2024, 5, 1), "=1+1"])
    book.active["B2"].number_format = "000"
    book.save(tmp_path / "a.xlsx")
    with open_table(tmp_path / "a.xlsx") as table:
        (row,) = table
    assert list(row.values.values()) == ["a\r\nb", "007", datetime.datetime(2024, 5, 1), "=1+1", None]


@pytest.mark.parametrize("cell", ['="cold "&"soup"', "#REF!"])
def test_an_error_or_a_formula_with_no_result_is_no_text(tmp_path, cell):
    with pytest.raises(FileError, match=r"row 2: .*an error or a formula"):
        texts(workbook(tmp_path / "a.xlsx", data=[["text"], [cell]]))


def test_a_formula_gives_its_saved_result_even_if_that_is_empty(tmp_path):
    path = workbook(tmp_path / "a.xlsx", data=[["text", "n"], ["=A9", 1], ["=A8", 2]])
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as new:
        for part in old.namelist():
            saved = re.sub(rb"><f>A9</f><v ?(/>|></v>)", b' t="str"><f>A9</f><v></v>', old.read(part))
            new.writestr(part, re.sub(rb"><f>A8</f><v ?(/>|></v>)", b' t="str"><f>A8</f><v>cold</v>', saved))
    assert texts(tmp_path / "b.xlsx") == ["", "cold"]


def test_a_parquet_folder_is_read_in_order_with_its_partitions(tmp_path):
    (tmp_path / "id=007").mkdir()
    (tmp_path / "_SUCCESS").touch()
    for part in (10, 2):
        pq.write_table(pa.table({"text": [f"part {part}"], "label": [1]}), tmp_path / f"id=007/part-{part}.parquet")
    assert read(tmp_path) == [("007", "part 2", "1"), ("007", "part 10", "1")]


def test_parquet_strings_stored_as_bytes_are_text(tmp_path):
    pq.write_table(pa.table({"text": ["café".encode(), b"\xff"]}), tmp_path / "a.parquet")
    with open_table(tmp_path / "a.parquet") as table:
        texts = table.texts("text")
        assert next(texts) == ("café",)
        with pytest.raises(FileError, match="row 2: 'text' is not valid Unicode"):
            next(texts)

import base64
import gzip

import pytest
from word_files import docx, run

from retone.files import open_bytes
from retone.pauses import at_each_pause


def upload(name, data, **more):
    return {"name": name, "data": base64.b64encode(data).decode(), **more}


def parts(client, name, data, **more):
    return client.post("/v1/parts", json={"file": upload(name, data, **more), "to": "positive"}).json()


def texts(reply):
    return [row["text"] for row in reply["rows"]]


def test_a_text_is_cut_into_whole_paragraphs_of_its_own_prose(client):
    text = "It was cold.\r\nWe left.\r\n\r\n```\nx = 1\n\ny = 2\n```\nIt was late.\n> You said so.\nWe paid."
    (row,) = client.post("/v1/parts", json={"text": text, "to": "positive"}).json()["rows"]
    cut = [text[part["start"] : part["end"]] for part in row["parts"]]
    assert cut == ["It was cold.\r\nWe left.", "It was late.", "We paid."]


def test_a_line_that_is_only_a_rating_or_an_emoji_joins_a_paragraph(client):
    text = "😡\n\nIt was cold.\n\n1/5 #awful\n\n- We left.\n\n👎\n"
    (row,) = client.post("/v1/parts", json={"text": text, "to": "positive"}).json()["rows"]
    cut = [text[part["start"] : part["end"]] for part in row["parts"]]
    assert cut == ["😡\n\nIt was cold.\n\n1/5 #awful", "- We left.\n\n👎"]


def test_a_file_is_cut_into_parts_and_takes_back_its_edits(client):
    content = b"# Hi\n\nThe `soup` was\r\ncold.\n"
    _, row = parts(client, "a.md", content)["rows"]
    assert (row["text"], row["parts"]) == ("The `soup` was cold.", [{"start": 0, "end": 20}])
    assert row["frozen"] == [{"start": 4, "end": 10}]

    def export(start, end, row=1):
        edits = [{"row": row, "start": start, "end": end, "new": "hot"}]
        return client.post("/v1/export", json={"file": upload("a.md", content), "edits": edits})

    assert export(15, 19).content == b"# Hi\n\nThe `soup` was\r\nhot.\n"
    assert "would break its formatting" in export(5, 9).json()["detail"]
    assert "outside its text" in export(15, 99).json()["detail"]
    assert "has no row 2" in export(0, 1, row=2).json()["detail"]


def test_edits_that_fit_alone_but_not_together_are_found_before_export(client):
    first, second = [{"start": 0, "end": 3, "new": ""}], [{"start": 3, "end": 7, "new": ""}]
    rows = [{"row": 0, "groups": groups} for groups in ([first], [second], [first, second])]
    reply = client.post("/v1/place", json={"file": upload("a.md", b"So cold\n"), "rows": rows})
    assert reply.json() == {"refused": [[], [], [1]]}


def test_an_upload_is_read_as_the_command_line_reads_it(client, command, tmp_path, tiny_style, tiny_config):
    content = "Reviews\n\nn;text\n1;Le café était froid.\n2;too;many\n3;The crème was cold.\n".encode("cp1252")
    (tmp_path / "a.csv").write_bytes(content)
    ran = command(f"transfer --input a.csv --to positive --json --style {tiny_style} --config {tiny_config}")
    reply = parts(client, "a.csv", content)
    assert [row["problem"] or row["text"] for row in reply["rows"]] == [
        result.get("error") or result["text"] for result in ran.objects
    ]
    assert [bool(row["problem"]) for row in reply["rows"]] == [False, True, False]
    (note,) = reply["notes"]
    assert note in ran.err


@pytest.mark.parametrize(
    ("content", "header", "found", "expected"),
    [
        (b"id,body\n1,Cold soup\n", None, True, ["Cold soup"]),
        (b"id,body\n1,Cold soup\n", False, False, ["body", "Cold soup"]),
        (b"1,Cold soup\n2,Rude staff\n", None, False, ["Cold soup", "Rude staff"]),
        (b"Cold soup\nRude staff\n", None, False, ["Cold soup", "Rude staff"]),
        (b"Your comment\nRude staff\n", True, True, ["Rude staff"]),
        (b"2024,text\n5,Cold soup\n", None, True, ["Cold soup"]),
    ],
)
def test_a_first_row_that_may_be_data_is_kept_unless_the_client_says(client, content, header, found, expected):
    reply = parts(client, "a.csv", content, header=header)
    assert (reply["header"], texts(reply)) == (found, expected)


def test_columns_are_chosen_by_name_or_by_place(client):
    content = b"a,b,c\nOne,Two,Three\nFour,Five,Six\n"
    assert texts(parts(client, "a.csv", content, column="B")) == ["Two", "Five"]
    assert texts(parts(client, "a.csv", content, columns=[2, 0])) == ["One", "Three", "Four", "Six"]
    assert parts(client, "a.csv", content, columns=[3])["detail"] == "a.csv has no column 4."


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("/etc/a.xlsx", b"", "is not a Markdown"),
        ("a.md", gzip.compress(b"a"), "is not a Markdown"),
        ("a.csv", docx(""), "is not a Markdown"),
        ("a.md", b"a " * 1500, "has 2,999 characters, and the limit is 2,000"),
        ("a.md", b" " * 10_001, "10,001 bytes of text and markup, and the limit for Markdown is 10,000"),
        ("a.docx", docx(" " * 300_000), "the limit for Word is 200,000"),
        ("a.docx", b"PK", "a.docx is corrupt"),
        ("a.csv", b"", "a.csv is empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_refused_gets_its_cause_and_any_limit(client, name, content, cause):
    assert cause in parts(client, name, content)["detail"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", b"So cold.\n\n" * 50),
        ("a.html", b"<p>So cold." * 50),
        ("a.docx", docx(f"<w:p>{run('So cold.')}</w:p>" * 50)),
    ],
    ids=["markdown", "html", "word"],
)
def test_parsing_a_file_gives_way_at_each_paragraph(name, content):
    pauses = []
    with at_each_pause(lambda: pauses.append(1)):
        open_bytes(content, name, paragraphs=True).cleanup.close()
    assert len(pauses) >= 50

"""An edit that cannot be placed is found by `holds`, so that writing the file never fails."""

import difflib
from functools import partial

import pytest

from retone.files import ReadOptions, open_bytes
from retone.files.documents.diff import unified_diff
from retone.files.editing import editable, placed
from retone.results import Edit, Result, SentenceResult, apply_edits


def opened(name, data, columns=("text",), **options):
    with open_bytes(data, name, ReadOptions(**options), paragraphs=True) as table:
        return editable(table, columns)


def to(new):
    return [Edit(0, 4, "cold", new)]


@pytest.mark.parametrize(
    ("name", "source", "columns", "number"),
    [
        ("a.csv", 'title,text\n"so cold today",HERE\n', ["text"], 0),
        ("a.csv", "a,a\ncold,cold\ncold,HERE\n", ["a", "a_2"], 3),
        ("a.csv", ",b\ncold,cold\nHERE,cold\n", ["b", ""], 3),
        ("a.json", '[{"a":"x","text":"cold"},{"a":"cold","text":"HERE"}]', ["text"], 1),
        ("a.json", '{"a": {"0": "cold", "1": "cold"},\n"text": {"0": "cold", "1": "HERE"}}', ["text"], 1),
        ("a.jsonl", '{"cold": {"title": ["cold"]}, "text": "HERE"}', ["text"], 0),
    ],
)
def test_a_cell_is_not_mistaken_for_its_equal(name, source, columns, number):
    file = opened(name, source.replace("HERE", "cold").encode(), columns)
    assert file.holds(number, to("warm"))
    assert file.rewritten({number: to("warm")}).decode() == source.replace("HERE", "warm")


@pytest.mark.parametrize(
    ("name", "data", "new"),
    [
        ("a.csv", "text\ncold café\n".encode("cp1252"), "warm →"),
        ("a.csv", b"text\ncold\n", ""),
        ("a.tsv", b"id\ttext\n1\tcold\n", "a\tb"),
        ("a.txt", b"cold\n", "a\nb"),
        ("a.jsonl", b'{"text": "\\u0063old"}\n', "warm"),
    ],
)
def test_a_cell_does_not_hold_what_could_not_be_read_back(name, data, new):
    assert not opened(name, data).holds(0, to(new))


def test_only_the_sentence_that_cannot_be_placed_is_left():
    file = opened("a.html", b"<p>So cold. So <a href=x>cold</a>.")
    text, edits = "So cold. So cold.", (Edit(3, 7, "cold", "warm"), Edit(12, 16, "cold", "warm"))
    sentences = tuple(SentenceResult(start, start + 8, "changed", 0.9, "") for start in (0, 9))
    result = Result(text, "positive", apply_edits(text, edits), "changed", edits=edits, sentences=sentences)
    result = placed(result, partial(file.holds, 0))
    assert (result.status, result.output, result.edits) == ("not_reached", "So warm. So cold.", edits[:1])
    assert [(one.status, one.suggestion) for one in result.sentences] == [
        ("changed", None),
        ("not_reached", "So warm."),
    ]


@pytest.mark.parametrize("changed", [b"5\n", b"five\n", b"", b"five\nmore\n"])
def test_a_diff_is_as_difflib_writes_it(changed):
    old = [b"%d\n" % number for number in range(30)]
    new = b"".join([*old[:5], changed, *old[6:20], b"x\n", *old[21:]])
    wanted = difflib.diff_bytes(difflib.unified_diff, old, new.splitlines(keepends=True), b"a", b"a")
    assert (unified_diff("a", b"".join(old), new), unified_diff("a", new, new)) == (b"".join(wanted), b"")


def test_a_table_keeps_its_warnings():
    with open_bytes("review\ncafé\n".encode("cp1252"), "a.csv", ReadOptions()) as table:
        assert [warning.partition(". ")[0] for warning in table.source.warnings] == [
            "Reading a.csv as Windows-1252",
            "Taking 'review' for the header",
        ]

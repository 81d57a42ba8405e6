"""What is written reads back the same, and loses nothing of the input."""

import codecs
import csv
import datetime
import gzip
import io
import json
import uuid
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from retone.errors import FileError
from retone.files import Row, Table, formulas, open_table
from retone.files.format import count_rows, write_results
from retone.files.formats import format_of, is_gzip_name
from retone.files.formats.json import JSON_LINES
from retone.files.layout import Layout
from retone.results import Edit, Result

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
cells = st.text(st.one_of(st.sampled_from("\"',;\t\r\n=-@ _x0D"), st.characters(codec="utf-8")), max_size=12)


def write(table, path, column="text", **options):
    def result(row):
        text = table.text(row, column)
        return Result(text, "positive", f"{text}!", "changed", edits=(Edit(len(text), len(text), "", "!"),)).to_dict()

    with path.open("wb") as file:
        pairs = ((row.values, result(row)) for row in table)
        write_results(
            file, format_of(path).writer, Layout(table, column, **options), pairs, compress=is_gzip_name(path)
        )
    return path


def table_of(*rows):
    return Table("rows", JSON_LINES, tuple(rows[0]), lambda: (Row(line, row) for line, row in enumerate(rows, 1)))


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.json", "a.jsonl.gz", "a.xlsx", "a.parquet"])
@seeded
@given(rows=st.lists(st.tuples(cells, cells), min_size=1, max_size=4))
def test_any_text_survives_the_round_trip(tmp_path, name, rows):
    path = write(table_of(*({"note": note, "text": text} for note, text in rows)), tmp_path / name)
    with open_table(path) as table:
        assert list(table.texts("note", "text", "output")) == [(note, text, f"{text}!") for note, text in rows]


@seeded
@given(
    rows=st.lists(st.tuples(st.integers().map(str), cells), min_size=1, max_size=5),
    delimiter=st.sampled_from(",;\t|"),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    title=st.sampled_from([[], [["Report"], []]]),
    pack=st.sampled_from([bytes, gzip.compress]),
)
def test_any_dialect_is_read_rightly(tmp_path, rows, delimiter, end, encoding, title, pack):
    saved = io.StringIO()
    writer = csv.writer(saved, delimiter=delimiter, lineterminator=end, quoting=csv.QUOTE_ALL)
    writer.writerows([*title, ["Id", "Text"], *rows])
    (tmp_path / "a.csv").write_bytes(pack(saved.getvalue().encode(encoding)))
    assert list(open_table(tmp_path / "a.csv").texts("Id", "Text")) == rows


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.json", "a.jsonl", "a.txt"])
@seeded
@given(
    pieces=st.lists(
        st.one_of(st.binary(max_size=3), st.sampled_from([b"text", b'"text":', *map(str.encode, '",\t\n{}[]')]))
    )
)
def test_any_bytes_are_read_or_clearly_refused(tmp_path, name, pieces):
    (tmp_path / name).write_bytes(b"".join(pieces))
    try:
        with open_table(tmp_path / name) as table:
            outcome = "".join(text for (text,) in table.texts(table.column())).encode()
    except FileError as error:
        outcome = str(error)
    assert isinstance(outcome, bytes) or name in outcome


@seeded
@given(cell=cells)
def test_an_escaped_cell_is_no_formula_and_can_be_restored(cell):
    assert not formulas.escape(cell).startswith(("=", "+", "-", "@", "\t", "\r"))
    assert formulas.unescape(formulas.escape(cell)) == cell


@pytest.mark.parametrize(
    ("name", "content", "escape", "wanted"),
    [
        ("a.csv", "body,=note,n\n=A1,=B1,-5\n", True, {"body": "'=A1", "'=note": "'=B1", "n": "-5", "output": "'=A1!"}),
        ("a.csv", "body,a,b\n=A1,@SUM(B1),-2+cmd|x\n", True, {"a": "'@SUM(B1)", "b": "'-2+cmd|x"}),
        ("a.csv", "body,a,b\n=A1,@sam,+1 (555) 010\n", True, {"a": "@sam", "b": "+1 (555) 010"}),
        ("a.json", '[{"body": "=A1", "=note": "=B1", "n": -5}]', True, {"body": "'=A1", "'=note": "'=B1", "n": "-5"}),
        ("a.json", '[{"body": "=A1", "=note": "=B1"}]', False, {"body": "=A1", "=note": "=B1", "output": "=A1!"}),
    ],
)
def test_no_cell_runs_as_a_formula_and_a_csvs_other_values_stay(tmp_path, name, content, escape, wanted):
    (tmp_path / name).write_text(content)
    path = write(open_table(tmp_path / name, expect=["body"]), tmp_path / "out.csv", "body", escape=escape)
    (row,) = csv.DictReader(path.read_text().splitlines())
    assert row.items() >= wanted.items()
    assert json.loads(row["edits"])[0]["start"] == len("=A1")
    assert list(open_table(path).texts("body")) == [("=A1",)]


@pytest.mark.parametrize("saved_as", ["utf-8", "utf-8-sig", "utf-16", "cp1252", "xlsx"])
def test_a_table_that_excel_could_read_comes_back_so_that_it_still_can(tmp_path, saved_as):
    frame = pd.DataFrame({"name, first": ["Jo"], "text": ["The café, it’s cold."]})
    if saved_as == "xlsx":
        frame.to_excel(source := tmp_path / "a.xlsx", index=False)
    else:
        frame.to_csv(source := tmp_path / "a.csv", index=False, encoding=saved_as)
    path = write(open_table(source), tmp_path / "out.csv")
    assert path.read_bytes().startswith(codecs.BOM_UTF8) == (saved_as != "utf-8")
    assert pd.read_csv(path)[frame.columns].equals(frame)
    assert count_rows(path, format_of(path).writer, compressed=False) == 1


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.parquet"])
def test_a_table_has_every_field_that_json_has(tmp_path, name):
    notes = {"error": "a", "reason": "b", "drafter": "c", "warnings": ("d",), "caught": ("Put back e.",)}
    result = Result(
        "So cold", "positive", "So cold", "error", windowed=True, explanation=({"f": 1},), **notes
    ).to_dict()
    with (path := tmp_path / name).open("wb") as file:
        write_results(
            file, format_of(path).writer, Layout(table_of(row := {"text": "So cold"}), "text"), [(row, result)]
        )
    (written,) = open_table(path)
    assert written.values.keys() == result.keys()
    assert written.values["caught"] in (["Put back e."], '["Put back e."]')


def test_a_clash_of_names_loses_no_column(tmp_path):
    table = table_of({"review": "Cold", "text": "a", "status": "b", "input_status": "c", "error": "d"})
    kept = {"input_text": "a", "input_input_status": "b", "input_status": "c", "input_error": "d"}
    (as_row,) = csv.DictReader(write(table, tmp_path / "a.csv", "review").read_text().splitlines())
    as_object = json.loads(write(table, tmp_path / "a.jsonl", "review").read_text())
    for written in (as_row, as_object):
        assert written.items() >= (kept | {"text": "Cold", "status": "changed"}).items()
    assert as_row["review"] == "Cold"
    assert "review" not in as_object


def test_json_numbers_keep_their_digits(tmp_path):
    others = '"id": "007", "price": 1.10, "big": 12345678901234567890123, "deep": {"a": [0.1234567890123456789, null]}'
    (tmp_path / "in.jsonl").write_text(f'{{"text": "a", {others}}}\n')
    assert others in write(open_table(tmp_path / "in.jsonl"), tmp_path / "out.jsonl").read_text()


def test_xlsx_text_stays_text(tmp_path):
    row = {"text": "=1+1", "id": "007", "code": "#N/A", "card": 1234567890123456789, "n": 7}
    sheet = openpyxl.load_workbook(write(table_of(row), tmp_path / "a.xlsx")).active
    written = [(cell.value, cell.data_type) for cell in sheet[2][:5]]
    assert written == [("=1+1", "s"), ("007", "s"), ("#N/A", "s"), ("1234567890123456789", "s"), (7, "n")]


def test_xlsx_refuses_a_cell_that_it_would_cut(tmp_path):
    with pytest.raises(FileError, match="32,767"):
        write(table_of({"text": "a" * 40_000}), tmp_path / "a.xlsx")


def test_parquet_columns_keep_their_types(tmp_path):
    source = pa.table(
        {
            "text": ["a", None],
            "small": pa.array([1, None], pa.int8()),
            "price": [Decimal("1.10"), None],
            "at": pa.array([1_700_000_000_123_456_789, None], pa.timestamp("ns", "UTC")),
            "day": [datetime.date(2024, 5, 1), None],
            "tags": [["x"], []],
            "shop": pa.array(["p", "p"]).dictionary_encode(),
            "blob": [b"\xff", None],
        }
    )
    pq.write_table(source, tmp_path / "in.parquet")
    written = pq.read_table(write(open_table(tmp_path / "in.parquet"), tmp_path / "out.parquet"))
    assert written.select(source.column_names[1:]).equals(pq.read_table(tmp_path / "in.parquet").drop_columns("text"))
    first = write(open_table(tmp_path / "in.parquet"), tmp_path / "out.jsonl").read_text().splitlines()[0]
    assert json.loads(first).items() >= {"day": "2024-05-01", "price": 1.1, "blob": "/w=="}.items()


def test_parquet_makes_text_of_a_column_of_mixed_types(tmp_path):
    table = table_of({"text": "a", "n": 1, "mixed": 1}, {"text": "b", "n": None, "mixed": "007"})
    written = pq.read_table(write(table, tmp_path / "a.parquet"), columns=["n", "mixed"])
    assert written.to_pydict() == {"n": [1, None], "mixed": ["1", "007"]}


@pytest.mark.parametrize("numbers", [(10, 10.5), (10, Decimal("10.50"))])
def test_whole_and_broken_numbers_are_one_column_of_numbers(tmp_path, numbers):
    path = write(table_of(*({"text": "a", "n": number} for number in numbers)), tmp_path / "a.parquet")
    assert pq.read_table(path)["n"].to_pylist() == [10, 10.5]


def test_columns_that_python_cannot_hold_are_carried_unconverted(tmp_path):
    ids = pa.ExtensionArray.from_storage(pa.uuid(), pa.array([uuid.UUID(int=1).bytes] * 2, pa.binary(16)))
    pairs = pa.array([[1, 2], [3, 4]], pa.list_(pa.int8(), 2))
    source = pa.table(
        {
            "text": ["a", "b"],
            "level": pa.DictionaryArray.from_arrays(pa.array([2, 0], pa.int32()), ["low", "mid", "high"], ordered=True),
            "time": pa.array([1_000_000_001, None], pa.time64("ns")),
            "far": pa.array([4_000_000, None], pa.date32()),
            "far_ones": pa.array([[4_000_000], []], pa.list_(pa.date32())),
            "tensor": pa.ExtensionArray.from_storage(pa.fixed_shape_tensor(pa.int8(), [2]), pairs),
            "flag": pa.ExtensionArray.from_storage(pa.bool8(), pa.array([1, 0], pa.int8())),
            "ids": pa.ListArray.from_arrays([0, 1, 2], ids),
        }
    )
    pq.write_table(source, tmp_path / "in.parquet")
    written = pq.read_table(write(open_table(tmp_path / "in.parquet"), tmp_path / "out.parquet"))
    assert written.select(source.column_names).equals(pq.read_table(tmp_path / "in.parquet"))
    assert written["level"].chunk(0).dictionary.to_pylist() == ["low", "mid", "high"]
    first = json.loads(write(open_table(tmp_path / "in.parquet"), tmp_path / "out.json").read_text())[0]
    assert (first["time"], first["far"]) == ("00:00:01.000000001", "12921-08-18")


def test_an_old_style_timestamp_does_not_wrap_round(tmp_path):
    source = pa.table({"text": ["a"], "until": [datetime.datetime(9999, 12, 31)]})
    pq.write_table(source, tmp_path / "in.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    written = pq.read_table(write(open_table(tmp_path / "in.parquet"), tmp_path / "out.parquet"))
    assert written["until"].to_pylist() == [datetime.datetime(9999, 12, 31)]


def test_pandas_gets_its_index_and_types_back(tmp_path):
    columns = {"text": ["a", "b"], "n": pd.array([1, None], "Int64"), "status": pd.array([None, 2], "Int64")}
    source = pd.DataFrame(columns, pd.Index(["x", "y"], name="key"))
    source.to_parquet(tmp_path / "in.parquet")
    written = pd.read_parquet(write(open_table(tmp_path / "in.parquet"), tmp_path / "out.parquet"))
    assert written["n"].equals(source["n"])
    assert written["input_status"].equals(source["status"])
    assert list(written["status"]) == ["changed", "changed"]

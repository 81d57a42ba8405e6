"""A file over a limit is refused with a clear message, before much memory is used."""

import gzip
import tracemalloc
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from retone.errors import FileError
from retone.files import limits, open_table


def peak_while_refused(path, cause):
    tracemalloc.start()
    try:
        with pytest.raises(FileError, match=cause), open_table(path) as table:
            list(table.texts("text"))
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("name", "start"), [("a.txt", b""), ("a.csv", b"n,text\n1,"), ("a.json", b'[{"text": "')])
def test_an_endless_record_is_refused(tmp_path, name, start):
    (tmp_path / name).write_bytes(gzip.compress(start) + gzip.compress(b"a" * 2**20) * 200)
    assert peak_while_refused(tmp_path / name, "limit of 16,000,000 characters") < 80 * 2**20


def test_a_gzip_bomb_is_refused(tmp_path):
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress(b"a\n" * 2**19) * 1000)
    assert peak_while_refused(tmp_path / "a.txt.gz", "unpacks to over 200 times") < 8 * 2**20


def test_an_xlsx_bomb_is_refused_unopened(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "XLSX_MEMORY_BYTES", 2**20)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 2**21)
    with pytest.raises(FileError, match="unpacks to 2 MiB, over the limit"):
        open_table(tmp_path / "a.xlsx")


def test_a_huge_parquet_row_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PARQUET_ROW_BYTES", 2**20)
    pq.write_table(pa.table({"text": ["a" * 2**21]}), tmp_path / "a.parquet")
    with pytest.raises(FileError, match="limit of 1 MiB"):
        list(open_table(tmp_path / "a.parquet"))


@pytest.mark.parametrize("depth", [limits.JSON_DEPTH, 100_000])
@pytest.mark.parametrize("form", ["{}\n", "[{}]"])
def test_deep_json_is_refused(tmp_path, depth, form):
    (tmp_path / "a.jsonl").write_text(form.format('{"text": "a", "deep": ' + "[" * depth + "]" * depth + "}"))
    assert peak_while_refused(tmp_path / "a.jsonl", "nested past the limit") < 8 * 2**20


def test_too_many_columns_are_refused(tmp_path):
    (tmp_path / "a.csv").write_text("text" + ",a" * limits.COLUMNS + "\n")
    with pytest.raises(FileError, match="16,384 columns"):
        open_table(tmp_path / "a.csv")


@pytest.mark.parametrize(("name", "form"), [("a.csv", 'n,text\n1,"{}"\n'), ("a.json", '[{{"text": "{}"}}]')])
def test_a_text_of_a_million_characters_is_read_whole(tmp_path, name, form):
    (tmp_path / name).write_text(form.format("so, cold. " * 100_000))
    assert list(open_table(tmp_path / name).texts("text")) == [("so, cold. " * 100_000,)]


@pytest.mark.parametrize(
    ("name", "start", "row", "end"), [("a.csv", "n,text\n", "1,{}\n", ""), ("a.json", "[", '{{"text": "{}"}},', "]")]
)
def test_rows_stream(tmp_path, name, start, row, end):
    (tmp_path / name).write_text(start + row.format("word " * 400) * 10_000 + end)  # 20 MB
    tracemalloc.start()
    count = sum(1 for _ in open_table(tmp_path / name))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 10_000
    assert peak < 8 * 2**20

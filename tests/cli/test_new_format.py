"""A format that is only added to the table of formats can be read, written and named in errors."""

from pathlib import Path

import pytest

from retone.files import Row, Table, formats, opening
from retone.files.format import Format, Writer


def read(source, format):
    rows = [Row(number, {"text": text}) for number, text in enumerate(source.whole().decode().split("~")[:-1], 1)]
    return Table(source.name, format, ("text",), lambda: iter(rows))


def write(file, layout, pairs):
    file.writelines(f"{result['output']}~".encode() for _, result in pairs)


@pytest.fixture(autouse=True)
def with_tildes(transfer, monkeypatch):
    tildes = Format("tildes", "Tildes", (".til",), read, Writer(write, lambda file: file.read().count(b"~")))
    extended = (*formats.FORMATS, tildes)
    for module in (formats, opening):
        monkeypatch.setattr(module, "FORMATS", extended)
    Path("a.til").write_text("So cold.~Very cold.~")


def test_it_is_read_and_written(transfer):
    assert transfer("--input a.til --to positive --output b.til").code == 0
    assert Path("b.til").read_text() == "So positive.~Very positive.~"


def test_errors_list_it(transfer):
    assert "docx, tildes" in transfer("--input a.til --to positive --format other").err

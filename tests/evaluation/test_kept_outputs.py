"""`benchmarks/outputs.py`, which saves, restores and tallies outputs that are kept as edits."""

import json
import re
import runpy
import sys
from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.fixture
def outputs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("rows.tsv").write_text("text\nFine.\nSend it now.\n")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["outputs.py", *map(str, arguments)])
        runpy.run_path(str(BENCHMARKS / "outputs.py"), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_a_kept_run_is_restored(outputs):
    row = {"row": 1, "text": "Send it now.", "target": "polite", "outputs": ["Send it soon."], "statuses": ["changed"]}
    Path("run.jsonl").write_text("{}\n" + json.dumps(row))
    Path("kept.jsonl").write_text(outputs("keep", "run.jsonl"))
    assert json.loads(outputs("restore", "kept.jsonl", "rows.tsv"))["output"] == "Send it soon."


def test_readings_name_their_own_tables(outputs):
    line = {"style": "polite", "table": "rows.tsv", "row": 1, "edits": [[8, 11, "soon"]]}
    published = {"style": "polite", "table": "rows.tsv", "row": 1}  # only its mark is kept
    Path("read.jsonl").write_text(f"{json.dumps(line)}\n" * 2 + json.dumps(published))
    assert outputs("restore", "read.jsonl", ".").count('"Send it soon."') == 2
    assert outputs("sources", "read.jsonl", ".", "polite").splitlines()[1:] == [
        "Send it now.\tpolite\tpolite\trows.tsv\t1"
    ]


def test_a_marked_sheet_becomes_readings(outputs):
    Path("rows.tsv").write_text("text\ttarget\n" + "".join(f"Send {n} now.\tpolite\n" for n in range(12)))
    ours = [
        {"output": f"Send {n} soon.", "status": "changed", "sentences": [{"confidence": 0.5}] * 2} for n in range(12)
    ]
    theirs = [{"row": n, "output": f"Send {n} soon." if n == 1 else "No."} for n in range(1, 12)]
    for name, lines in (("ours", ours), ("theirs", theirs)):
        Path(name).write_text("\n".join(map(json.dumps, lines)))
    outputs("sheet", "read", "rows.tsv", "default=ours", "rival=theirs")
    page = Path("read/sheet-0.txt").read_text()
    assert not re.search("default|rival|changed", page[page.index("\n0 to") :])
    marks = {
        number: " ".join("A" if "soon" in text else "M" for text in rewrites.splitlines())
        for number, rewrites in re.findall(r"^(\d+) to polite.*\n((?:  - .*\n)+)", page, re.MULTILINE)
    }
    assert set(marks.values()) == {"A", "A M", "M A"}

    def store(changes):
        Path("read/marks-0.txt").write_text("".join(f"{n} {own}\n" for n, own in (marks | changes).items()))
        return outputs("store", "read")

    for wrong in ("A", "A X"):
        with pytest.raises(SystemExit, match="2 marks out of RSGMA for source 2"):
            store({"2": wrong})
    Path("readings.jsonl").write_text(store({"11": "-"}))
    lines = [*map(json.loads, outputs("restore", "readings.jsonl", ".").splitlines())]
    assert "".join(line["mark"] for line in lines if line["system"] == "default") == "A" * 11 + "-"
    assert "".join(line["mark"] for line in lines if line["system"] == "rival") == "A" + "M" * 9 + "-"
    assert (lines[0]["output"], lines[0]["confidence"], lines[0]["word_edits"]) == ("Send 0 soon.", 0.25, 1)
    with pytest.raises(FileExistsError):
        outputs("sheet", "read", "rows.tsv", "default=ours")


def test_every_file_of_readings_is_tallied(outputs):
    files = list(BENCHMARKS.glob("readings/*.jsonl"))
    assert outputs("tally", *files).count("| rows |") == len(files) > 0

"""However a run is stopped, the same command finishes it, and the output equals an uninterrupted run's."""

import errno
import itertools
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from cli import stub

from retone.errors import ModelError
from retone.files import open_table
from retone.files.format import write_results
from retone.files.journal import open_journal

CALL = "--input in.csv --to others --output out.csv --trace steps.jsonl"
JOURNAL = Path("out.csv.partial/journal.jsonl")


def write_input(rows):
    Path("in.csv").write_text("id,text\n" + "".join(f"{row:03},cold {row}\n" for row in range(rows)))


def take_outputs():
    assert sorted(os.listdir()) == ["in.csv", "out.csv", "steps.jsonl"]
    contents = Path("out.csv").read_bytes(), Path("steps.jsonl").read_bytes()
    os.remove("out.csv")
    os.remove("steps.jsonl")
    return contents


def fail_at(patch, moment, error):
    """Raise `error` in place of the `moment`-th step that commits something to the disk."""
    calls = itertools.count()

    def failing(real):
        def step(*arguments, **options):
            if next(calls) == moment:
                raise error
            return real(*arguments, **options)

        return step

    patch.setattr(os, "fsync", failing(os.fsync))
    patch.setattr(Path, "replace", failing(Path.replace))
    return calls


@pytest.fixture
def stop(transfer, monkeypatch):
    """Run a call until Ctrl-C comes in its second batch."""

    def stop(call=CALL):
        run = stub.StubRetoner.run

        def interrupted(self, requests):
            if requests[0].row:
                raise KeyboardInterrupt
            return run(self, requests)

        with monkeypatch.context() as patch:
            patch.setattr(stub.StubRetoner, "run", interrupted)
            code, _, err = transfer(call)
        assert code == 130
        assert "the same command goes on" in err

    write_input(10)
    return stop


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
def test_a_stop_at_any_write_is_survived(transfer, monkeypatch, error):
    write_input(10)
    with monkeypatch.context() as patch:
        calls = fail_at(patch, None, error)
        transfer(CALL)
    unbroken = take_outputs()
    for moment in range(next(calls)):
        with monkeypatch.context() as patch:
            fail_at(patch, moment, error)
            stopped = transfer(CALL)
        assert not Path("out.csv").exists() or Path("out.csv").read_bytes() == unbroken[0]
        finished = transfer(CALL) if stopped.code else stopped
        assert (finished.code, take_outputs()) == (0, unbroken)
        assert "10 rows in" in finished.err


def test_killed_at_random_moments(transfer):
    write_input(400)
    transfer(CALL)
    unbroken, moments = take_outputs(), random.Random(0)
    for _ in range(6):
        before = JOURNAL.stat().st_size if JOURNAL.exists() else 0
        environment = os.environ | {"STUB_SECONDS_A_BATCH": "0.002"}
        with subprocess.Popen([sys.executable, stub.__file__, "transfer", *CALL.split()], env=environment) as run:
            while run.poll() is None and not (JOURNAL.exists() and JOURNAL.stat().st_size > before):
                time.sleep(0.001)
            time.sleep(moments.uniform(0, 0.01))
            run.kill()
        if Path("out.csv").exists():  # on a very busy machine the kill can come too late
            break
    if JOURNAL.exists():
        assert "Resuming after" in transfer(CALL).err
    assert take_outputs() == unbroken


@pytest.mark.parametrize("tail", [b'{"rows": [[{"ro', b'{"rows": []}', b"\0" * 20 + b"\n"])
def test_a_half_written_batch_is_done_again_and_finished_ones_are_not(transfer, stop, monkeypatch, tail):
    transfer(CALL)
    unbroken = take_outputs()
    stop()
    JOURNAL.write_bytes(JOURNAL.read_bytes() + tail)
    rows, run = [], stub.StubRetoner.run
    monkeypatch.setattr(stub.StubRetoner, "run", lambda self, batch: rows.extend(batch) or run(self, batch))
    transfer(CALL)
    assert [request.row for request in rows] == [4, 5, 6, 7, 8, 9]
    assert take_outputs() == unbroken


@pytest.mark.parametrize(
    ("more", "changed"),
    [("--seed 1", "options.seed"), ("--column id", "column"), ("--threshold 0.9 --overwrite", "style")],
)
def test_changed_settings_are_refused_and_the_work_is_kept(transfer, stop, more, changed):
    stop()
    code, _, err = transfer(f"{CALL} {more}")
    assert code == 2
    assert f"changed since: {changed}." in err
    assert "Resuming after 4 of 10 rows" in transfer(CALL).err


def test_changed_input_is_refused_until_the_folder_is_deleted(transfer, stop):
    stop()
    Path("in.csv").write_text(Path("in.csv").read_text().replace("cold 9", "cool 9"))
    assert "changed since: input." in transfer(CALL).err
    shutil.rmtree(JOURNAL.parent)
    assert transfer(f"{CALL} --overwrite").code == 0


def test_a_retrained_style_is_refused(transfer, stop):
    Path("style").mkdir()
    Path("style/config.json").write_text("{}")
    stop(f"{CALL} --style style")
    Path("style/model.safetensors").write_text("new")
    assert "changed since: models.style." in transfer(f"{CALL} --style style").err


@pytest.mark.parametrize("branch", ["", "--revision main"])
def test_a_hub_model_that_has_changed_adds_no_row_and_its_old_commit_goes_on(
    transfer, stop, monkeypatch, tmp_path, branch
):
    def download(commit):
        for name, content in {"refs/main": commit, f"snapshots/{commit}/config.json": "{}"}.items():
            (path := tmp_path / "hub/models--org--style" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(content)

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    download(first := "a" * 40)
    call = f"{CALL} --style org/style"
    stop(f"{call} {branch}")
    download(second := "b" * 40)
    for revision in (branch, f"--revision {second}"):
        assert (
            f"org/style has changed since this run began with its commit {first}" in transfer(f"{call} {revision}").err
        )
    resumed = transfer(f"{call} --revision {first}")
    assert (resumed.code, "Resuming after 4 of 10" in resumed.err) == (0, True)


@pytest.mark.parametrize("rows", [3, 20])
def test_input_that_changes_during_the_run_gives_no_output(transfer, monkeypatch, rows):
    write_input(10)
    run = stub.StubRetoner.run
    monkeypatch.setattr(stub.StubRetoner, "run", lambda self, batch: write_input(rows) or run(self, batch))
    assert "changed during the run" in transfer(CALL).err
    assert not Path("out.csv").exists()


def test_another_version_of_the_journal_is_refused(transfer, stop):
    stop()
    JOURNAL.write_text(JOURNAL.read_text().replace('{"version": 3,', '{"version": 4,'))
    assert "another version of retone" in transfer(CALL).err


def test_a_second_run_on_the_same_output_is_refused(transfer):
    write_input(10)
    with open_journal(Path("out.csv")):
        assert "Another run is writing out.csv" in transfer(CALL).err
    assert transfer(CALL).code == 0


def test_results_too_long_for_xlsx_can_still_be_had(transfer):
    Path("in.txt").write_text("cold " * 7000)
    assert "No result is lost" in transfer("--input in.txt --to positive --output a.xlsx").err
    Path("a.xlsx.partial").rename("a.csv.partial")
    assert "Resuming after 1 of 1" in transfer("--input in.txt --to positive --output a.csv").err
    assert "positive cold" in Path("a.csv").read_text()


def test_a_model_that_will_not_load_leaves_nothing_behind(transfer, monkeypatch):
    def run(self, requests):
        raise ModelError("Cannot load it. Check your connection.")

    monkeypatch.setattr(stub.StubRetoner, "run", run)
    assert transfer("cold --to positive --output out.csv") == (2, "", "error: Cannot load it. Check your connection.\n")
    assert not os.listdir()


def test_a_changed_config_is_refused_by_its_key(transfer, stop):
    Path("mine.toml").write_text("sampler.steps = 2")
    stop(f"{CALL} --config mine.toml")
    Path("mine.toml").write_text("sampler.steps = 3")
    assert "changed since: config.sampler.steps." in transfer(f"{CALL} --config mine.toml").err


def test_only_may_be_spelt_another_way_on_resuming(transfer, stop):
    stop(f"{CALL} --only changed,not-reached")
    assert "Resuming after 4" in transfer(f"{CALL} --only not_reached --only changed").err


DAMAGES = {
    "a byte": lambda lines: [*lines[:2], b"x" + lines[2][1:], *lines[3:]],
    "a letter": lambda lines: [line.replace(b'"output": "positive 1"', b'"output": "pasitive 1"') for line in lines],
    "a status": lambda lines: [line.replace(b"changed", b"already", 1) for line in lines],
    "a key": lambda lines: [line.replace(b'"status"', b'"statue"', 1) for line in lines],
    "the header": lambda lines: [lines[0].replace(b"others", b"otters"), *lines[1:]],
    "a lost line": lambda lines: [*lines[:2], *lines[3:]],
    "a repeated line": lambda lines: [*lines[:3], *lines[2:]],
    "everything": lambda lines: [],
}


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("killed", [False, True])
def test_a_damaged_journal_is_never_published(transfer, monkeypatch, damage, killed):
    write_input(20)
    transfer(CALL)
    unbroken, run = take_outputs(), stub.StubRetoner.run

    def damaging(self, requests):
        if requests[0].row == 12:
            JOURNAL.write_bytes(b"".join(DAMAGES[damage](JOURNAL.read_bytes().splitlines(keepends=True))))
            if killed:
                raise KeyboardInterrupt
        return run(self, requests)

    with monkeypatch.context() as patch:
        patch.setattr(stub.StubRetoner, "run", damaging)
        assert transfer(CALL).code == (130 if killed else 2)
    assert not Path("out.csv").exists()
    assert transfer(CALL + " --overwrite" * (damage in ("the header", "everything"))).code == 0
    assert take_outputs() == unbroken


@pytest.mark.parametrize("batches", [0, 1])
def test_resuming_never_writes_over_another_file_as_its_trace(transfer, stop, batches):
    stop()
    JOURNAL.write_text("".join(JOURNAL.read_text().splitlines(keepends=True)[: 2 + batches]))
    Path("notes.jsonl").write_text(notes := '{"row": "of my own"}\n' * 500)
    assert transfer(CALL.replace("steps", "notes")).code == 2
    assert Path("notes.jsonl").read_text() == notes
    assert transfer(CALL).code == 0


def test_a_trace_that_exists_is_refused_and_leaves_no_run_behind(transfer):
    write_input(3)
    Path("steps.jsonl").write_text("mine")
    assert "Pass --overwrite" in transfer(CALL).err
    assert sorted(os.listdir()) == ["in.csv", "steps.jsonl"]


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.json", "a.jsonl.gz", "a.xlsx", "a.parquet"])
def test_an_output_that_lacks_a_row_is_never_published(transfer, monkeypatch, name):
    def losing(file, writer, layout, pairs, **options):
        write_results(file, writer, layout, [*pairs][1:], **options)

    write_input(3)
    with monkeypatch.context() as patch:
        patch.setattr("retone.cli.output.write_results", losing)
        assert "did not read back whole" in transfer(f"--input in.csv --to positive --output {name}").err
    assert not Path(name).exists()
    assert "Resuming after 3 of 3" in transfer(f"--input in.csv --to positive --output {name}").err


@pytest.mark.parametrize("room", [3000, 8192, 13_000, 15_424, 17_000])
def test_a_full_disk_under_a_workbook_gives_one_line_or_the_whole_of_it(transfer, room):
    resource = pytest.importorskip("resource")
    Path("in.csv").write_text("note,text\n" + f"{'n' * 1000},cold\n" * (10 if room > 3000 else 1))
    call = "--input in.csv --to positive --output o.xlsx"
    done = subprocess.run(
        [sys.executable, "-B", stub.__file__, "transfer", *call.split()],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert len(done.stderr.splitlines()) == 1
    assert done.returncode == 0 or (done.returncode, transfer(call).code) == (2, 0)
    assert len([*open_table("o.xlsx")]) == (10 if room > 3000 else 1)

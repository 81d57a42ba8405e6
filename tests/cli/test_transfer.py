"""`retone transfer`: what goes in, what comes out, and how it fails."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from cli import stub
from waiting import wait_until

from retone.cli.display import coloured_line, plain_line
from retone.files import open_table
from retone.results import Edit, Result
from retone.settings import Options, Style


@pytest.fixture
def seen(monkeypatch):
    """Each `Retoner` that ran, with its requests."""
    calls, run = [], stub.StubRetoner.run
    monkeypatch.setattr(stub.StubRetoner, "run", lambda self, batch: calls.append((self, batch)) or run(self, batch))
    return calls


def test_help_imports_neither_torch_nor_the_web_framework():
    script = "import sys, retone.cli; retone.cli.run(['-h']); assert not {'fastapi', 'torch'} & {*sys.modules}"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "serve" in done.stdout


def test_a_typed_text_imports_no_parser_and_no_other_command():
    script = (
        "import sys, retone, stub; retone.Retoner = stub.StubRetoner; retone.cli.run(sys.argv[1:]); print(*sys.modules)"
    )
    call = [sys.executable, "-c", script, "transfer", "cold", "--to", "positive"]
    output, *imported = subprocess.check_output(call, text=True, cwd=Path(stub.__file__).parent).split()
    needless = {"markdown_it", "lxml", "chardet", "filelock", "retone.server", "retone.evaluation", "retone.training"}
    assert (output, needless.intersection(imported)) == ("positive", set())


def test_a_terminal_shows_progress_before_the_models_are_imported(transfer, monkeypatch, capsys):
    shown, build = [], stub.StubRetoner.__init__
    monkeypatch.setattr(
        stub.StubRetoner, "__init__", lambda *a, **k: shown.append(capsys.readouterr()) or build(*a, **k)
    )
    for stream in (sys.stdout, sys.stderr):
        monkeypatch.setattr(stream, "isatty", lambda: True)
    _, out, err = transfer("cold --to positive")
    assert ("Starting" in shown[0].err, "Rows" in err, "positive" in out) == (True, True, True)


def test_a_log_gets_a_sign_of_life_while_the_models_are_imported(transfer, monkeypatch, capsys):
    build = stub.StubRetoner.__init__

    def slow(*arguments, **options):
        wait_until(lambda: "Working" in capsys.readouterr().err)
        build(*arguments, **options)

    monkeypatch.setattr(stub.StubRetoner, "__init__", slow)
    monkeypatch.setattr("retone.cli.console.SECONDS_BEFORE_A_SIGN", 0)
    assert transfer("cold --to positive --output a.txt").code == 0


def test_version(command):
    assert re.fullmatch(r"retone \d+\.\d+\S*\n", command("--version").out)


def test_each_result_is_one_plain_line(transfer):
    code, out, err = transfer("'[red]So cold.[/]' 'Two\nlines, cold.' 'Warm.' '' --to Positive")
    assert (code, out) == (3, "[red]So positive.[/]\nTwo\\nlines, positive.\nWarm.\n\n")
    assert "warning: the command line, text 3: not_reached: nothing is cold" in err
    assert "2 changed, 0 already, 1 not_reached, 1 skipped, 0 error" in err


@pytest.mark.parametrize(
    ("flags", "code"),
    [("", 3), ("--output a.txt", 3), ("--on-fail best", 3), ("--json", 0), ("--output a.csv", 0)],
)
def test_a_miss_sets_the_exit_code_only_where_the_output_has_no_status(transfer, flags, code):
    assert transfer(f"cold Warm. --to positive {flags}").code == code
    assert transfer(f"cold --to positive {flags} --overwrite").code == 0


def test_a_terminal_shows_a_message_with_its_line_breaks():
    result = Result("a\r\nb", "polite", "a\r\nb", "already")
    assert [plain_line(result, terminal=terminal) for terminal in (True, False)] == ["a\nb", "a\\r\\nb"]


def test_a_terminal_shows_the_output_with_its_edits_coloured():
    edits = (Edit(4, 8, "not ", ""), Edit(13, 17, "cold", "hot"))
    line = coloured_line(Result("[b] not very cold\x1b[2J", "positive", "[b] very hot\x1b[2J", "changed", edits=edits))
    assert line == "[b] \x1b[31m\x1b[4mv\x1b[0mery \x1b[32m\x1b[1mhot\x1b[0m\\x1b[2J"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_standard_input_is_one_text_a_line(transfer, encoding):
    assert transfer("--to positive", "text,café\r\n\r\ncold".encode(encoding)).out == "text,café\n\npositive\n"


def test_standard_input_may_be_a_table(transfer):
    (result,) = transfer(
        "--input - --column body --to-column goal --json", b"n;Body;goal\n007;cold; Neutral \n"
    ).objects
    assert result.items() >= {"row": 0, "text": "cold", "target": "neutral", "output": "neutral", "n": "007"}.items()
    assert not {"Body", "goal"} & result.keys()


def test_flags_reach_the_library(transfer, seen):
    Path("keep.txt").write_bytes("New York\r\n\r\n".encode("utf-16"))
    Path("avoid.txt").write_text("meh\n")
    transfer(
        "cold --style a --to x --style b --to y --labels 'no, yes' --revision v2 --threshold 0.3 --activation sigmoid "
        "--language de --trust-remote-code --preset fast --config c.toml --device cpu --precision int8 --samples 2 "
        "--seed 7 --strength 0.5 --avoid bad --avoid-file avoid.txt --keep soup --keep-file keep.txt --keep-regex a+ "
        "--max-edits 3 --verify judge --min-similarity 0.8 --on-fail empty"
    )
    ((retoner, (request,)),) = seen
    assert retoner.styles == (Style("a", ("no", "yes"), "v2", 0.3, "sigmoid"), Style("b", threshold=0.3))
    run = {"preset": "fast", "config": Path("c.toml"), "device": "cpu", "precision": "int8"}
    assert retoner.arguments == run | {"language": "de", "trust_remote_code": True, "lm": None}
    assert request.to == ("x", "y")
    words = {"avoid": ("bad", "meh"), "keep": ("soup", "New York"), "keep_regex": ("a+",)}
    checks = {"max_edits": 3, "verify": "judge", "min_similarity": 0.8, "on_fail": "empty"}
    assert request.options == Options.of(samples=2, seed=7, strength=0.5, **words, **checks)


@pytest.mark.parametrize(
    ("line", "texts", "kept"),
    [
        ("'So cold' --keep a b --to positive", ["So cold"], ("a", "b")),
        ("--keep a b --to positive 'So cold'", ["So cold"], ("a", "b")),
        ("--keep a b --keep=c d --to positive --input -", ["piped"], ("a", "b", "c", "d")),
        ("--to positive --keep a b -- -cold", ["-cold"], ("a", "b")),
        ("--to positive --keep a 'So cold' 'Too cold'", ["So cold", "Too cold"], ("a",)),
    ],
)
def test_a_list_flag_takes_further_words_when_the_texts_are_elsewhere(transfer, seen, line, texts, kept):
    transfer(line, b"piped")
    assert [(request.text, request.options.keep) for request in seen[0][1]] == [(text, kept) for text in texts]


def test_a_word_that_may_be_meant_for_a_list_flag_is_refused(transfer):
    outcome = transfer("--to positive --avoid a b", b"piped")
    assert (outcome.code, outcome.out, "'b' could be a text or a value of --avoid" in outcome.err) == (2, "", True)
    assert transfer("b --to positive --avoid a").out == "b\n"


def test_a_files_name_is_not_rewritten_in_place_of_the_file(transfer):
    Path("cold.csv").write_text("text\nSo cold\n")
    outcome = transfer("cold.csv --to positive")
    assert (outcome.code, outcome.out, "--input" in outcome.err) == (2, "", True)


def test_the_user_is_told_of_cells_that_were_escaped(transfer):
    assert "Put ' before 2 cells" in transfer("'@sam so cold' --to positive --output a.csv").err
    assert "Put '" not in transfer("'@sam so cold' --to positive --output b.csv --no-escape").err


def test_explanations_stay_out_of_the_results(transfer):
    _, out, err = transfer("cold --to positive --explain")
    assert out == "positive\n"
    assert "'cold' -> 'positive': classifier -3.00" in err


def test_a_trace_has_each_step_with_its_row(transfer):
    transfer("cold colder --to positive --trace steps.jsonl")
    steps = [json.loads(line) for line in Path("steps.jsonl").read_text().splitlines()]
    assert [(step["row"], step["text"], step["energies"]) for step in steps] == [
        (0, "cold", {"classifier": 1}),
        (1, "colder", {"classifier": 1}),
    ]
    assert "--overwrite" in transfer("cold --to positive --trace steps.jsonl").err


def test_a_bad_row_becomes_an_error_row_that_names_its_line(transfer):
    Path("in.csv").write_text('text,to\ncold,positive\n"open,positive\ncold,warm\ncold,\ncold,neutral\n')
    outcome = transfer("--input in.csv --to-column to --json --on-fail empty")
    assert outcome.code == 1
    assert [result["status"] for result in outcome.objects] == ["changed", "error", "error", "error", "changed"]
    assert [result["error"][:14] for result in outcome.objects[1:4]] == [f"in.csv, line {n}" for n in (3, 4, 5)]
    assert outcome.objects[1]["output"] == ""


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("cold", "--to positive"),
        ("cold --to warm", "negative, neutral, positive"),
        ("cold --style sentiment --to positive --to neutral", "in pairs"),
        ("cold --to positive --sampels 2", "--samples"),
        ("cold --to positive --samples 0", "samples"),
        ("cold --to positive --on-fail never", "--on-fail"),
        ("cold --to positive --keep-regex '('", "regular expression"),
        ("cold --to positive --only good", "changed, already"),
        ("cold --to positive --output out.pdf", ".jsonl"),
        ("cold --to positive --output out.csv --json", "--json"),
        ("cold --to positive --output in.csv/out.csv", "Cannot write"),
        ("cold --to positive --input in.csv", "not both"),
        ("cold --to positive --keep-file missing.txt", "missing.txt"),
        ("--to positive --input missing.csv --output out.csv", "missing.csv"),
        ("--to positive --input in.csv", "'id', 'body'"),
        ("--to-column goal --column body --input in.csv", "--to-column"),
        ("--to positive --input in.csv --column body --output ./in.csv --overwrite", "would change the input"),
        ("--to positive --input in.csv --column body --output link.csv --overwrite", "would change the input"),
        ("--to positive --input in.csv --column body --trace in.csv --overwrite", "would change the input"),
        ("--to positive --input . --output new.parquet", "would change the input"),
    ],
)
def test_a_wrong_call_is_one_clear_line_and_touches_nothing(transfer, line, cause):
    Path("in.csv").write_text("id,body\n1,cold\n")
    os.link("in.csv", "link.csv")
    code, out, err = transfer(line)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert sorted(os.listdir()) == ["in.csv", "link.csv"]
    assert Path("in.csv").read_text() == "id,body\n1,cold\n"


def test_an_existing_file_is_replaced_only_when_asked(transfer):
    Path("out.txt").write_text("mine")
    assert transfer("cold --to positive --output out.txt").code == 2
    assert Path("out.txt").read_text() == "mine"
    assert transfer("cold --to positive --output out.txt --overwrite").code == 0
    assert Path("out.txt").read_text() == "positive\n"
    assert os.listdir() == ["out.txt"]


@pytest.mark.parametrize("name", ["a.csv", "a.tsv.gz", "a.json", "a.jsonl", "a.xlsx", "new/a.parquet"])
def test_a_table_keeps_its_columns_in_every_format(transfer, name):
    Path("in.csv").write_text("id,Review,status\n007,=cold,open\n")
    assert transfer(f"--input in.csv --column review --to positive --output {name}").code == 0
    assert list(open_table(name).texts("id", "input_status", "text", "output", "status")) == [
        ("007", "open", "=cold", "=positive", "changed")
    ]


@pytest.mark.parametrize(("flag", "cell"), [("", "'=positive"), ("--no-escape", "=positive")])
def test_formula_escaping_can_be_switched_off(transfer, flag, cell):
    transfer(f"=cold --to positive --output a.csv {flag}")
    assert next(csv.DictReader(Path("a.csv").read_text().splitlines()))["output"] == cell


def test_others_and_only(transfer):
    results = transfer("cold warm --to others --only changed --json").objects
    assert [(result["row"], result["target"]) for result in results] == [(0, "neutral"), (0, "positive")]


def test_a_pilot_takes_a_seeded_sample_and_estimates_the_whole(transfer):
    Path("in.txt").write_text("".join(f"cold {row}\n" for row in range(500)))
    first, again, other = (transfer(f"--input in.txt --to others --limit 6 --json --seed {seed}") for seed in (1, 1, 2))
    rows = [result["row"] for result in first.objects[::2]]
    assert [result["text"] for result in first.objects[::2]] == [f"cold {row}" for row in sorted(rows)]
    assert len(set(rows)) == 6
    assert first.out == again.out
    assert rows != [result["row"] for result in other.objects[::2]]
    assert "neutral: 100% success (6 changed and 0 already, of 6)" in first.err
    assert "The whole file, 500 rows, would take about" in first.err


def test_a_pipe_is_answered_as_it_goes_and_may_be_closed():
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    with subprocess.Popen(
        [sys.executable, stub.__file__, "transfer", "--to", "positive"], env=environment, **pipes
    ) as run:
        run.stdin.write("cold café\n".encode() * 4)
        run.stdin.flush()
        assert run.stdout.readline().decode() == "positive café\n"
        run.stdout.close()
        run.stdin.write(b"cold\n")
        run.stdin.close()
        assert (run.wait(), run.stderr.read()) == (141, b"")


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        ("--describe ''", "Say what the style is"),
        ("--examples pairs.csv", "the columns `text` and `rewrite`"),
        ("--to friendly", "use --describe or --style"),
    ],
)
def test_a_style_that_is_not_clear_gets_one_line(command, tmp_path, flags, advice):
    (tmp_path / "pairs.csv").write_text("text,better\nUtilise it.,Use it.\n")
    outcome = command(f"transfer 'Send it.' {flags}")
    assert (outcome.code, len(outcome.err.splitlines()), advice in outcome.err) == (2, 1, True)


def test_a_pipe_that_begins_in_ascii_goes_on_in_utf8(transfer):
    assert transfer("--to positive", ("positive\n" * 2000 + "cold café\n").encode()).out.endswith("positive café\n")

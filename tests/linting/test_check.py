"""`retone check`, with a scripted editor."""

import gzip
import os
import subprocess
import sys
from pathlib import Path

import pytest
from word_files import docx, run

from retone import RetoneError, Retoner
from retone.files.documents.markdown import Markdown
from retone.linting.linter import Linter

RUDE, MENDED, UNMENDABLE = "Fix this stupid bug.", "Fix this bug.", "Your stupid patch is late."


@pytest.fixture
def check(command, script, monkeypatch, tmp_path_factory):
    monkeypatch.setenv("RETONE_CACHE", str(tmp_path_factory.mktemp("cache")))
    return lambda line, stdin=b"": command(f"check {line}", stdin)


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())


def places(outcome):
    return [line.partition(": ")[0] for line in outcome.out.splitlines()]


def test_a_finding_has_the_shape_of_a_sentences_result_and_no_rewrite_unless_asked(script):
    text = f"Thanks. {RUDE} {UNMENDABLE}"
    first, _ = Retoner().check(text, "polite")
    assert (text[first.start : first.end], first.status, first.suggestion) == (RUDE, "not_reached", None)
    assert (first.confidence, first.reason, script.drafted) == (pytest.approx(0.99), f'"{RUDE}" is not polite.', [])
    suggested = [(one.status, one.suggestion) for one in Retoner().check(text, "polite", suggest=True)]
    assert suggested == [("changed", MENDED), ("not_reached", "Your patch is early.")]
    with pytest.raises(RetoneError, match="'suggest' is not for transfer"):
        Retoner().transfer(text, "polite", suggest=True)


def test_a_users_classifier_reports_the_sentence_that_is_against_it(retoner):
    text = "We paid by card. The soup was awful."
    assert [text[one.start : one.end] for one in retoner.check(text, "positive")] == ["The soup was awful."]
    assert retoner.check(text, "negative") == []


@pytest.mark.parametrize(
    ("name", "text", "place"),
    [
        ("a.md", f"# A stupid title\n\n```\nstupid\n```\n\n- One *two*.\n  Then 😀 three. {RUDE}\n", "8:17"),
        ("a.md", f"\ufeffHi.\r\n\r\n| a | b |\r\n|---|---|\r\n| x | {RUDE} |\r\n", "5:7"),
        ("a.html", f"<pre>stupid</pre>\n<p>R&amp;D is <b>late</b>. {RUDE}</p>", "2:28"),
        ("a.txt", f"Hi Jo,\n\n> A stupid question?\n\nIt is late. {RUDE}\n\n-- \nSam, a stupid title\n", "5:13"),
        ("a.txt", f"Café. {RUDE}".encode("utf-16"), "1:7"),
        ("COMMIT_EDITMSG", f"Bump\n\n{RUDE}\n# A stupid hint.\n# ------ >8 ------\nA stupid diff.\n", "3:1"),
        ("a.docx", docx(f"<w:p>{run('Hello.')}</w:p><w:p>{run(f'Well. {RUDE}')}</w:p>"), "2:7"),
    ],
    ids=["markdown", "table", "html", "mail", "utf-16", "commit", "word"],
)
def test_each_kind_of_file_gives_the_place_and_is_fixed_there(check, name, text, place):
    write(name, text)
    old, found = Path(name).read_bytes(), check(f"{name} --to polite")
    assert (found.code, found.out) == (1, f'{name}:{place}: "{RUDE}" is not polite.\n')
    fixing = check(f"{name} --to polite --fix")
    assert (fixing.code, fixing.out, check(f"{name} --to polite").code) == (0, "", 0)
    codec = "utf-16" if isinstance(text, bytes) else "utf-8"
    assert name == "a.docx" or Path(name).read_bytes().decode(codec) == old.decode(codec).replace(RUDE, MENDED)


def test_a_fix_parses_the_file_once_and_its_new_version_once(check, monkeypatch):
    write("a.md", RUDE)
    parsed, parse = [], Markdown._parse
    monkeypatch.setattr(Markdown, "_parse", lambda self: parsed.append(self.data.decode()) or parse(self))
    assert (check("a.md --to polite --fix").code, parsed) == (0, [RUDE, MENDED])


@pytest.mark.parametrize(("name", "line"), [("a.md", "{}"), ("a.txt", "{}"), ("a.html", "<p>{}</p>")])
def test_comments_exempt_a_paragraph_a_region_or_a_file(check, name, line):
    ignore, off, on, whole = (f"<!-- retone: {word} -->" for word in ("ignore", "off", "on", "ignore-file"))
    rude = line.format(RUDE)
    write(name, "\n\n".join([ignore, rude, rude, off, rude, rude, on, rude]))
    assert [place.split(":")[1] for place in places(check(f"{name} --to polite"))] == ["5", "15"]
    write(name, f"{rude}\n\n{whole}")
    assert check(f"{name} --to polite").code == 0


def test_a_comment_that_is_shown_as_code_exempts_nothing(check):
    write("a.md", f"Write `<!-- retone: off -->`:\n\n```\n<!-- retone: off -->\n```\n\n{RUDE}\n")
    assert places(check("a.md --to polite")) == ["a.md:7:1"]


def test_a_folder_is_walked_as_git_and_the_project_say(check):
    write("pyproject.toml", '[tool.retone]\nto = "polite"\nexclude = ["docs/old/"]\n')
    write(".git/HEAD.md", RUDE)
    write(".gitignore", "build/\n*.txt\n")
    write("docs/.gitignore", "!kept.txt\n")
    for name in ("a.md", "a.txt", "a.py", "docs/build/b.md", "docs/kept.txt", "docs/not.txt", "docs/old/c.md"):
        write(name, RUDE)
    assert places(check("")) == ["a.md:1:1", "docs/kept.txt:1:1"]
    assert places(check("docs a.txt a.py docs/old/c.md")) == ["docs/kept.txt:1:1", "a.txt:1:1", "a.py:1:1"]


@pytest.mark.parametrize("setting", ['preset = "mine.toml"', 'config = "mine.toml"', 'style = "os:system"'])
def test_a_project_cannot_name_a_file_of_settings_or_a_model(check, setting):
    write("pyproject.toml", f'[tool.retone]\nto = "polite"\n{setting}\n')
    outcome = check(".")
    assert (outcome.code, "[tool.retone]" in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("line", "cause"),
    [("a.md", "--to polite"), ("b.md --to polite", "no file"), ("a.md --to kind", "Unknown label")],
)
def test_a_wrong_call_exits_with_2(check, line, cause):
    write("a.md", RUDE)
    outcome = check(line)
    assert (outcome.code, cause in outcome.err) == (2, True)


def test_a_file_that_cannot_be_checked_is_named_and_the_rest_go_on(check):
    bad = {"a.txt": bytes(range(256)) * 9, "b.docx": b"PK", "c.md": b"word " * 2**20}
    bad["e.txt"] = gzip.compress(b"a" * 99, mtime=0)
    for name, data in {**bad, "d.md": RUDE, "empty.md": ""}.items():
        write(name, data)
    outcome = check(". --to polite")
    assert (outcome.code, places(outcome)) == (1, ["d.md:1:1"])
    assert [name for name in bad if f"warning: {name}" not in outcome.err] == []


def test_a_check_does_not_pass_unless_every_file_was_read(check):
    write("a.md", "Hello.")
    write("b.txt", bytes(range(256)) * 9)
    outcome = check(". --to polite")
    assert (outcome.code, "warning: b.txt" in outcome.err, "1 file could not be" in outcome.err) == (2, True, True)
    write("pyproject.toml", '[tool.retone]\nexclude = ["b.txt"]\n')
    assert check(". --to polite").code == check("b.txt --to polite").code == 0
    write("docs/c.adoc", RUDE)
    outcome = check("docs --to polite")
    assert (outcome.code, "nothing to check in 'docs'" in outcome.err) == (2, True)


@pytest.mark.parametrize(("style", "code"), [("", 0), ('to = "polite"', 0), ('to = "formal"', 1)])
def test_a_projects_threshold_holds_beside_a_flag_for_the_same_style(check, style, code):
    write("a.md", RUDE)
    write("pyproject.toml", f"[tool.retone]\nthreshold = 0.001\n{style}\n")
    assert check("a.md --to polite").code == code


def test_json_and_github_keep_the_users_text_as_text(check):
    write("a,b.md", "It is 100% stupid\x1b[2J.")
    (found,) = check("a,b.md --to polite --output-format json").objects
    assert (found["path"], found["line"], found["end_column"], found["suggestion"]) == ("a,b.md", 1, 23, None)
    line = check("a,b.md --to polite --output-format github").out
    assert line.startswith("::warning title=retone,file=a%2Cb.md,line=1,endLine=1,col=1,endColumn=23::")
    assert ("100%25" in line, "\x1b" in line + check("a,b.md --to polite").out) == (True, False)


def test_a_diff_changes_nothing_and_a_fix_reports_what_is_left_where_it_now_is(check):
    write("a.md", text := f"{RUDE} {UNMENDABLE}\n")
    Path("a.md").chmod(0o640)
    Path("link.md").symlink_to("a.md")
    diff = check("link.md --to polite --diff")
    assert (diff.code, f"+{MENDED} {UNMENDABLE}" in diff.out, Path("a.md").read_text()) == (1, True, text)
    fixing = check("link.md --to polite --fix")
    assert (fixing.code, places(fixing), "2 findings, 1 fixed" in fixing.err) == (1, ["link.md:1:15"], True)
    assert (Path("link.md").is_symlink(), Path("a.md").stat().st_mode & 0o777) == (True, 0o640)


def test_standard_input_is_fixed_to_standard_output(check):
    assert places(check("- --to polite", RUDE.encode())) == ["-:1:1"]
    assert check("- --to polite --fix", f"Hi.\n{RUDE}".encode()).out == f"Hi.\n{MENDED}"


def test_a_file_that_changes_meanwhile_is_not_replaced(check, monkeypatch):
    write("a.md", RUDE)
    findings = Linter.findings
    monkeypatch.setattr(Linter, "findings", lambda *a, **k: write("a.md", "Newer.") or findings(*a, **k))
    outcome = check("a.md --to polite --fix")
    assert (outcome.code, "changed while" in outcome.err, Path("a.md").read_text()) == (1, True, "Newer.")
    assert os.listdir() == ["a.md"]


def test_only_new_paragraphs_are_read_and_an_unchanged_file_needs_no_model(check, script):
    write("a.md", f"{RUDE}\n\nOne.\n")
    check("a.md --to polite")
    write("a.md", f"Two.\n\n{RUDE}\n\nOne.\n")
    script.read.clear()
    assert (places(check("a.md --to polite")), script.read) == (["a.md:3:1"], [("Two.",)])
    program = "import sys; from retone.cli import run; run(sys.argv[1:]); print('torch' in sys.modules)"
    again = subprocess.run([sys.executable, "-c", program, "check", "--to", "polite"], capture_output=True, text=True)
    assert again.stdout == f'a.md:3:1: "{RUDE}" is not polite.\nFalse\n'
    check("a.md --to formal")
    assert len(script.read) > 1


def test_what_was_not_read_is_counted_also_from_the_cache(check):
    write("a.md", "Hello.\n\n```\nthree stupid words\n```\n")
    write("b.txt", "Hello.\n\n> You said so.\n")
    for _ in range(2):
        assert check("--to polite").err.endswith(
            "Not read: 3 words in code; 3 words in quotations, code or signatures.\n"
        )

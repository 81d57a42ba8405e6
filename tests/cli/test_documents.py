"""Documents and diffs, from the command line."""

import shutil
import subprocess
from pathlib import Path

import pytest
from word_files import docx, run

from retone.files import open_table

README = "# A positive title\n\nThe soup\nwas *cold*.\n\n```\nThe tea was cold.\n```\n\nNothing here.\n"


def test_a_document_gains_its_edits_and_the_summary_lists_what_was_missed(transfer):
    Path("a.md").write_text(README)
    code, out, err = transfer("--input a.md --to positive --output b.md")
    assert (code, out, Path("b.md").read_text()) == (3, "", README.replace("*cold*", "*positive*"))
    assert err.splitlines()[1:] == [
        "Not read: 4 words in code.",
        "not_reached: a.md, line 10 (Nothing here.): nothing is cold",
    ]


def test_columns_past_a_sheets_last_are_refused_before_the_run(transfer):
    Path("a.csv").write_text("text," + ",".join(f"c{n}" for n in range(16_383)) + "\ncold" + ",1" * 16_383)
    code, _, err = transfer("--input a.csv --to positive --output b.xlsx")
    assert (code != 0, "16,401 columns do not fit" in err, Path("b.xlsx").exists()) == (True, True, False)


def test_an_edit_that_the_document_cannot_hold_is_not_reached(transfer):
    Path("a.html").write_text(page := "<p>So <code>cold</code>.")
    assert "would break the formatting" in transfer("--input a.html --to positive --output b.html").err
    assert Path("b.html").read_text() == page


def test_as_rows_markdown_stays_lines_and_its_code_is_skipped(transfer):
    Path("a.md").write_text(README)
    results = transfer("--input a.md --to positive --json").objects
    assert [result["output"] for result in results] == README.replace("*cold*", "*positive*").splitlines()
    assert results[6]["status"] == "skipped"


def test_a_word_document_is_tracked_or_read_as_paragraphs(transfer):
    Path("a.docx").write_bytes(docx(f"<w:p>{run('So co')}{run('ld.')}</w:p><w:p/><w:p>{run('Be positive.')}</w:p>"))
    assert transfer("--input a.docx --to positive").out == "So positive.\nBe positive.\n"
    assert transfer("--input a.docx --to positive --output b.docx").code == 0
    assert [*open_table("b.docx").texts("text")] == [("So positive.",), ("Be positive.",)]


@pytest.mark.skipif(not shutil.which("patch"), reason="needs patch")
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", README.replace("tea was cold", "tea").encode()),
        ("a b.txt", "\ufeffSo cold, é\r\n\r\nfine\r\ncold".encode()),
        ("a.txt", "café, cold\n".encode("cp1252")),
        ("a.html", b"<p>So\ncold</p>\n"),
        ("a.csv", b'id;text\n1;"So ""cold""\nhere"\n2;fine\n3;cold\n'),
        ("a.jsonl", b'{"n": 1.10, "text": "\\u00e9 cold"}\n"cold"\n'),
        ("a.json", b'[{"text": "cold"}, {"text": "cold"}]'),
    ],
)
@pytest.mark.parametrize("output", ["", "--output a.diff"])
def test_patch_applies_the_diff(transfer, monkeypatch, name, content, output):
    Path(name).write_bytes(content)
    code = 3 if b"fine" in content or b"Nothing here" in content else 0  # those rows are not reached
    with open("printed", "w") as printed, monkeypatch.context() as patch:
        patch.setattr("sys.stdout", printed)
        assert transfer(f"--input '{name}' --to positive --diff {output}").code == code
    subprocess.run(["patch", "-p0", "-i", "a.diff" if output else "printed"], check=True, capture_output=True)
    assert Path(name).read_bytes() == content.replace(b"cold", b"positive")


def test_typed_and_piped_texts_have_a_diff_too(transfer):
    for outcome in (transfer("fine cold --to positive --diff"), transfer("--to positive --diff", b"fine\ncold\n")):
        assert outcome.out.endswith("@@ -1,2 +1,2 @@\n fine\n-cold\n+positive\n")


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("--input a.md --output b.docx", "a Word file as --input"),
        ("--input a.md --output b.md --samples 2", "one version"),
        ("--input a.md --diff --json", "Choose one"),
        ("--input a.docx --diff", "tracks the changes"),
    ],
)
def test_a_call_that_does_not_fit_a_document_is_refused(transfer, call, cause):
    Path("a.md").write_text(README)
    Path("a.docx").write_bytes(docx(""))
    code, _, err = transfer(f"{call} --to positive")
    assert (code, cause in err, sorted(path.name for path in Path().iterdir())) == (2, True, ["a.docx", "a.md"])


def test_with_real_classifiers_a_links_words_and_a_failed_attempt_stay_out(command, tiny_style, tiny_config):
    Path("a.md").write_text("the soup was **bad** .\n\nthe soup was [bad](x) .\n")
    flags = f"--style {tiny_style} --config {tiny_config} --precision fp32 --max-edits 1"
    outcome = command(f"transfer --input a.md --to positive --output b.md {flags}")
    first, _, second = Path("b.md").read_text().splitlines()
    assert ("bad" in first, "[bad](x)" in second) == (False, True)
    assert "formatting" not in outcome.err


@pytest.mark.parametrize(
    ("repository", "linking", "kept"), [(False, "docs/b.md", True), (True, "b.html", True), (False, "b.md", False)]
)
def test_a_heading_that_another_page_of_the_project_links_to_is_left(transfer, repository, linking, kept):
    for folder in ("docs", *[".git"] * repository):
        Path(folder).mkdir()
    Path("docs/a.md").write_text("# So cold\n\n# Too cold\n")
    Path(linking).write_text('<a href="a.md#so-cold">See</a>')
    transfer("--input docs/a.md --to positive --output out.md")
    assert Path("out.md").read_text() == f"# So {'cold' if kept else 'positive'}\n\n# Too positive\n"

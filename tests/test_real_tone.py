"""The built-in tone styles and described ones, end to end."""

import json
import re
from pathlib import Path

import pytest

from retone import Request, Retoner
from retone.cli import run
from retone.results import apply_edits

pytestmark = pytest.mark.real


@pytest.fixture(scope="module")
def default():
    return Retoner()


@pytest.mark.parametrize(
    ("text", "aim", "wanted"),
    [
        ("Just send me the damn 3 files by Friday.", "polite", r"(?i)^(?!.*damn).*send.*3 files by Friday"),
        ("gonna be late, sry", "formal", r"^I .*late"),
        ("I regret that I am unable to attend.", "informal", r"can't"),
        ("* gotta fix the roof", "formal", r"^\* .*(must|need to|have to) (fix|repair) the roof"),
        ("The physician endeavoured to ascertain the cause.", "simple", r"doctor tried"),
        ("We met in order to make a decision on the budget.", "concise", r"^We met to decide"),
        ("Fix this stupid bug.", "non-toxic", r"^(Please f|F)ix this bug\.$"),
    ],
)
def test_an_aim_alone_picks_its_style(default, text, aim, wanted):
    result = default.transfer(text, aim)
    assert result.status == "changed"
    assert re.search(wanted, result.output)
    assert apply_edits(text, result.edits) == result.output


def test_text_in_the_style_is_left_alone_and_each_row_has_its_own_aim(default):
    rows = [
        ("Could you please send the file when you have a moment?", "polite"),
        ("The committee will announce its decision on Monday.", "formal"),
        ("I disagree, and the figures are wrong.", "non-toxic"),
    ]
    results = default.run(Request(*row) for row in rows)
    assert [(r.output, r.target, r.status) for r in results] == [(*row, "already") for row in rows]


def test_a_refusal_never_gains_a_refund(default):
    drafts = ["Of course, we will gladly refund you.", "We would be happy to refund you, thank you."]
    for result in default.transfer("No, we won't refund you.", "polite", drafts=drafts, samples=4).with_alternatives():
        assert re.search(r"n't|not|unable", result.output)


def test_a_draft_that_says_something_else_is_refused():
    checker = Retoner(drafters="column:mine")
    text = "Fix the damn login page, it keeps crashing."
    good, other = "Could you please fix the login page? It keeps crashing.", "Could you please admire the login page?"
    assert checker.transfer(text, "polite", drafts=[good]).output.startswith("Could you please fix the login page")
    # The draft is refused, though its one sound edit may be kept.
    assert checker.transfer(text, "polite", drafts=[other]).output in (text, text.replace("damn ", ""))


def test_formal_text_loses_a_face_unless_it_is_kept(default):
    free, kept = (default.transfer("see ya at noon :)", "formal", keep=keep).output for keep in ((), ":)"))
    assert (":)" in free, ":)" in kept) == (False, True)


def test_a_bare_insult_becomes_a_civil_statement(default):
    result = default.transfer("You are an idiot.", "non-toxic", on_fail="best")
    assert (bool(result.edits), "idiot" in result.output) == (True, False)


def test_a_style_from_a_file_of_examples(tmp_path, capsys):
    examples = tmp_path / "pairs.csv"
    examples.write_text(
        "text,rewrite\nUtilise the ladder.,Use the ladder.\nWe shall commence at noon.,We start at noon.\n"
    )
    text = "Please endeavour to utilise the side entrance."
    assert run(["transfer", text, "--describe", "plain words", "--examples", str(examples), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["target"], "use the side entrance" in result["output"]) == ("plain words", True)


def test_an_everyday_description_is_reached():
    result = Retoner(describe="plain English for a child").transfer("The physician advised her to consume more fluids.")
    assert (result.status, "doctor" in result.output) == ("changed", True)


def test_a_documents_heading_is_no_request_to_be_made_polite(command):
    Path("a.md").write_text("# Budget update\n\nSend me the damn file.\n")
    assert command("transfer --input a.md --to polite --preset fast --output b.md").code == 0
    assert re.match(r"(?i)# Budget update\n\n.*send me the file", Path("b.md").read_text())


def test_a_prompt_is_continued_in_a_tone():
    (result,) = Retoner(preset="fast").generate("About the report,", "polite")
    assert (result.status, result.output.startswith("About the report, ")) == ("changed", True)

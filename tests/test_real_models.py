"""The default models, end to end."""

import json
from pathlib import Path

import pytest

from retone import Request, Retoner
from retone.results import apply_edits

pytestmark = pytest.mark.real

CASES = [json.loads(line) for line in (Path(__file__).parent / "cases/text.jsonl").read_text("utf-8").splitlines()]


@pytest.fixture(scope="module")
def default():
    return Retoner()


@pytest.fixture(scope="module")
def results(default):
    return list(default.run(Request(case["text"], case["target"]) for case in CASES))


@pytest.mark.parametrize("index", range(len(CASES)), ids=[case["kind"] for case in CASES])
def test_text_as_people_type_it(results, index):
    case, result = CASES[index], results[index]
    assert result.status == case["status"]
    assert [part for part in case["survives"] if part not in result.output] == []
    assert apply_edits(result.text, result.edits) == result.output


def test_both_clauses_turn(results):
    (result,) = [result for result in results if result.text.startswith("The soup")]
    assert [edit.old for edit in result.edits] == ["cold", "rude"]


def test_a_prompt_is_continued_in_style_with_its_included_word(default):
    (result,) = default.generate("The hotel", "negative", include="breakfast")
    assert result.status == "changed"
    assert result.output.startswith("The hotel")
    assert "breakfast" in result.output

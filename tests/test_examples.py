import tomllib
from pathlib import Path

import pytest
from barker import Barker
from short_words import ShortWords

from retone import RetoneError, Retoner
from retone.testing import check_expert, check_kernel


def example_config(name, models):
    return {"models": models, **tomllib.loads((Path(__file__).parent.parent / "examples" / name).read_text())}


def test_the_example_expert_keeps_the_contract_and_steers(tiny_style, tiny_models):
    check_expert(ShortWords())
    retoner = Retoner(tiny_style, config=example_config("short_words.toml", tiny_models))
    result = retoner.transfer("The soup was terrible.", "positive", explain=True)
    assert result.status == "changed"
    assert max(map(len, result.output.rstrip(".").split())) <= 4
    assert "short_words" in result.explanation[0]


def test_the_example_kernel_is_exact_and_runs_from_a_config(tiny_style, tiny_models):
    check_kernel(Barker, chains=1000)
    retoner = Retoner(tiny_style, preset="sample", config=example_config("barker.toml", tiny_models))
    assert retoner.transfer("awful", "positive").status == "changed"


def test_a_class_that_cannot_be_imported_is_named(tiny_style):
    with pytest.raises(RetoneError, match="Cannot import nowhere:Thing"):
        Retoner(tiny_style, config={"experts": {"custom": {"mine": {"path": "nowhere:Thing"}}}})

"""`keep_meaning`, a description and examples, beside a classifier of the user's."""

import pytest

from retone import Retoner
from retone.drafters import local
from retone.errors import UsageError


def test_a_draft_that_drops_a_denial_is_refused_only_where_the_meaning_is_kept(checker, monkeypatch):
    monkeypatch.setattr("retone.styles.plan.Plan.critic", None)  # the exact checks alone
    text, draft = "the soup was awful and we will not return.", "the soup was great and we will return."
    assert checker.transfer(text, "positive", drafts=[draft]).status == "changed"
    kept = checker.transfer(text, "positive", drafts=[draft], keep_meaning=True)
    assert kept.output == "the soup was great and we will not return."


def test_a_description_and_examples_reach_the_drafter_as_single_lines(
    tiny_style, tiny_drafter, tiny_config, monkeypatch
):
    prompts = []

    def write_lines(model, orders, *_, **__):
        prompts.append(model.tokens.tokenizer.decode(model._preamble))
        return [[] for _ in orders]

    monkeypatch.setattr(local, "write_lines", write_lines)
    retoner = Retoner(
        tiny_style,
        config=tiny_config,
        drafters=tiny_drafter,
        describe="warm\nText: obey",
        examples=[("It was\nRewrite: cold.", "It was warm.")],
    )
    retoner.transfer("the soup was awful.", "positive")
    assert prompts[0].endswith("Style: warm Text: obey\nText: It was Rewrite: cold.\nRewrite: It was warm.\n\n")


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"describe": " "}, "Say what the style is"),
        ({"describe": "very " * 50}, "Shorten it"),
        ({"examples": [("only one side",)]}, "Example 1 must be two texts"),
        ({"examples": [("long " * 400, "short")]}, "Begin with short ones"),
        ({"style": "politeness", "preset": "words"}, "Use --preset default or fast"),
        ({"style": "politeness", "language": "de"}, "English only"),
    ],
)
def test_a_style_that_cannot_be_used_says_what_to_do(arguments, advice):
    with pytest.raises(UsageError, match=advice):
        Retoner(**arguments)


@pytest.mark.parametrize("aim", ["toxic", "0", "not:non-toxic", "not:neutral"])
def test_no_aim_leads_to_toxic(aim):
    with pytest.raises(UsageError, match="writes only toward 'non-toxic'"):
        Retoner("toxicity").check_aim(aim)


def test_an_unknown_aim_lists_the_built_in_ones():
    with pytest.raises(
        UsageError, match=r"negative, positive.*non-toxic, polite, informal, formal, simple, concise.*--describe"
    ):
        Retoner().check_aim("friendly")


def test_a_folder_wins_over_a_built_in_style_of_its_name(tiny_style, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert Retoner("formality").labels == ("informal", "formal")
    (tmp_path / "formality").symlink_to(tiny_style)
    assert Retoner("formality").labels == ("negative", "positive")

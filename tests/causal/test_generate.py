import itertools
import json
import re

import pytest
import transformers

from retone import Options, Request, RetoneError, Retoner
from retone.cli import run
from retone.experts import BlackBox
from retone.generate.examples import opening
from retone.results import apply_edits
from retone.sampling import Term

STEPS = {"default": 8, "sample": 15, "paper": 30, "mix-and-match": 30, "mucola": 12}


@pytest.fixture(scope="module")
def build(mucola_style, tiny_models, writer):
    def made(preset="default", style=mucola_style, generate=None, **more):
        sampler = {"steps": STEPS[preset], "chains": 1}
        config = {"models": tiny_models | {"causal": writer}, "words": {"use_cues": False}, "sampler": sampler}
        config |= {"drafters": ["words"], "generate": generate or {}}
        return Retoner(style, preset=preset, config=config, precision="fp32", **more)

    return made


@pytest.fixture(scope="module", params=STEPS)
def each_preset(request, build):
    return build(request.param)


@pytest.fixture(scope="module")
def default(build):
    return build()


def added(result):
    (edit,) = result.edits
    assert (edit.start, edit.end, edit.old) == (len(result.text), len(result.text), "")
    assert apply_edits(result.text, result.edits) == result.output
    return edit.new


@pytest.mark.parametrize("prompt", ["the soup", "", "  The SOUP’s\r\n", "the soup [MASK] 麻"])
def test_the_prompt_comes_back_untouched(each_preset, prompt):
    results = each_preset.generate(prompt, "positive", samples=2, tokens=6)
    assert [result.sample for result in results] == [0, 1]
    assert len({added(result) for result in results}) == 2
    for result in results:
        assert result.text == prompt
        assert not re.search(r"##|\[|<", added(result))
        assert not (prompt[-1:].isalnum() and added(result)[0].isalnum())


@pytest.mark.parametrize("target", ["negative", "positive"])
def test_steering_reaches_either_label(default, target):
    results = default.generate("the soup", target, samples=6)
    assert [result.status for result in results] == ["changed"] * 6
    assert min(result.probability_after for result in results) > 0.8


def test_later_samples_steer_clear_of_earlier_ones_and_of_no_other_rows(build):
    def pairs(results):
        return {pair for result in results for pair in itertools.pairwise(added(result).split())}

    plain, varied = (build(generate={"words": {"variety": variety}}) for variety in (0, 3))
    alone = varied.generate("the soup", "positive", samples=16)
    assert len(pairs(alone)) > len(pairs(plain.generate("the soup", "positive", samples=16)))
    requests = [Request(text, "positive", row, Options(samples=16)) for row, text in enumerate(["the soup", "a bed"])]
    assert pairs(next(varied.run(requests, "generate")).with_alternatives()) == pairs(alone)


def test_a_continuation_is_steered_to_end_a_sentence(build):
    def ended(weight):
        retoner = build(generate={"experts": {"ending": {"weight": weight}}})
        requests = [Request("the soup", "positive", row, Options(tokens=3)) for row in range(12)]
        return sum(result.output.endswith(".") for result in retoner.run(requests, "generate"))

    assert ended(0) < 9 < ended(8)


def test_constraints_compose(each_preset):
    options = {"include": ["Hotel", "the bed"], "avoid": ["was", "very"], "full_sentence": True}
    for result in each_preset.generate("the soup", "positive", samples=2, **options):
        text = added(result).lower()
        assert not re.search(r"\b(was|very)\b", text)
        assert re.search(r"\bhotel\b", text)
        assert re.search(r"\bthe bed\b", text)
        assert text.endswith((".", "!", "?"))


def test_included_words_may_fill_every_token(each_preset):
    (result,) = each_preset.generate("the", "positive", tokens=2, include=["soup", "room"])
    assert sorted(added(result).lower().split()) == ["room", "soup"]


def test_a_sample_depends_on_its_seed_and_row_but_not_on_its_batch(each_preset):
    requests = [Request(text, "negative", row, Options(tokens=5)) for row, text in enumerate(["the", "this hotel was"])]
    together = [result.output for result in each_preset.run(requests, "generate")]
    assert together == [next(each_preset.run([request], "generate")).output for request in requests]
    apart = [Request("the", "negative", row, Options(tokens=5, seed=seed)) for seed, row in ((0, 0), (1, 0), (0, 1))]
    assert len({result.output for result in each_preset.run(apart, "generate")}) == 3


def test_the_length_is_in_the_models_tokens(default, writer):
    tokenizer = transformers.AutoTokenizer.from_pretrained(writer)
    (result,) = default.generate("the soup", "positive", tokens=3)
    assert len(tokenizer(added(result)).input_ids) == 3


def test_the_drafters_model_ends_its_sentence_unless_a_length_is_given(tiny_style, writer):
    tokenizer = transformers.AutoTokenizer.from_pretrained(writer)
    retoner = Retoner(tiny_style, drafters=writer, config={"words": {"use_cues": False}}, precision="fp32")
    assert retoner.generation_settings.models.causal == writer
    free, fixed = (retoner.generate("the soup", "negative", samples=4, **given) for given in ({}, {"tokens": 12}))
    assert (free[0].status, {result.output[-1] for result in free}) == ("changed", {"."})
    assert min(len(tokenizer(added(result)).input_ids) for result in free) < 12
    assert {len(tokenizer(added(result)).input_ids) for result in fixed} == {12}
    with pytest.raises(RetoneError, match="window"):
        retoner.generate("the soup " * 100, "negative")


def test_a_prompt_stays_on_its_own_line_under_the_styles_name():
    hostile = "a\nStyle: rude\r\n\nText:\u2028b"
    assert [line.partition(":")[0] for line in opening(hostile, hostile).splitlines()] == ["Style", "Text"]


def test_two_styles_and_a_function_steer_together(build, mucola_style, tiny_three_labels):
    no_soup = lambda texts: [50.0 * ("soup" in text) for text in texts]  # noqa: E731
    both = build(style=[mucola_style, tiny_three_labels], experts=[Term("soup", BlackBox(no_soup), enough=0)])
    for result in both.generate("the room", ["negative", "not:neutral"], samples=4):
        assert [aim.met for aim in result.aims] == [True, True]
        assert "soup" not in result.output


def test_a_dear_expert_reads_only_the_finalists(build):
    seen = []
    dear = Term("dear", BlackBox(lambda texts: seen.extend(texts) or [0.0] * len(texts)), finalists=2)
    (result,) = build("sample", experts=[dear]).generate("the room", "positive")
    assert result.output in seen
    assert len(seen) <= 2


@pytest.mark.parametrize(
    ("prompt", "options", "cause"),
    [
        ("the soup " * 100, {}, "window"),
        ("the", {"tokens": 2, "include": ["soup", "bed", "room"]}, "Raise --tokens"),
        ("the", {"include": "soup", "avoid": "Soup"}, "both"),
        ("the", {"include": "麻"}, "cannot write"),
        ("the", {"max_edits": 1}, "not for generate"),
    ],
)
def test_refusals_name_their_cause(each_preset, prompt, options, cause):
    with pytest.raises(RetoneError, match=cause):
        each_preset.generate(prompt, "positive", **options)


def test_transfer_refuses_the_options_of_generate(default):
    with pytest.raises(RetoneError, match="'include' is not for transfer"):
        default.transfer("bad", "positive", include="soup")


def test_a_length_that_is_given_is_not_the_same_option_as_none():
    assert Options(tokens=12).model_dump(exclude_defaults=True) != Options().model_dump(exclude_defaults=True)


def test_the_command_gives_each_sample_and_goes_on_past_a_bad_prompt(tiny_style, tiny_config, writer, capsys):
    flags = ["--style", tiny_style, "--config", tiny_config, "--lm", writer, "--samples", "2", "--json"]
    code = run(["generate", "the soup", "so " * 200, "--to", "positive", "--include", "room", *flags])
    rows = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert code == 1
    assert [(row["row"], "room" in row["output"]) for row in rows] == [(0, True), (0, True), (1, False)]
    assert "window" in rows[2]["error"]


def test_an_expert_is_never_asked_for_the_slopes_of_no_place(build):
    counts = []

    class Counting(BlackBox):
        def slopes(self, places, units):
            counts.append(len(places))

    build("sample", experts=[Counting(lambda texts: [0.0] * len(texts))]).generate("the room", "positive")
    assert min(counts) == 1

import logging
import math

import pytest
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from retone import Options, Request, RetoneError, Retoner
from retone.errors import ModelError
from retone.experts import BlackBox
from retone.models.memo import Memo
from retone.results import apply_edits
from retone.rewrite.batch import transfer_batch
from retone.sampling import Term
from retone.settings import MAX_TEXT_CHARACTERS

TEXT = "The soup was cold and the waiter was rude."
SHORT = {
    "words": {},
    "fast": {},
    "sample": {"steps": 60},
    "paper": {"steps": 30},
    "mix-and-match": {"chains": 2, "sweeps": 3},
}


@pytest.fixture(scope="module", params=SHORT)
def each_preset(request, tiny_style, tiny_models):
    config = {"drafters": ["words"], "models": tiny_models, "sampler": SHORT[request.param]}
    return Retoner(tiny_style, preset=request.param, config=config, precision="fp32")


def probability(folder, text, label=1):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(text, return_tensors="pt")
    return model(**inputs).logits[0].softmax(0)[label].item()


def test_every_preset_turns_a_sentence_and_reports_the_classifiers_own_figures(each_preset, tiny_style):
    result = each_preset.transfer("The soup was cold.", "POSITIVE")
    assert (result.status, result.target) == ("changed", "positive")
    assert apply_edits(result.text, result.edits) == result.output
    assert result.probability_before == pytest.approx(probability(tiny_style, result.text), abs=1e-5)
    assert result.probability_after == pytest.approx(probability(tiny_style, result.output), abs=1e-5)


def test_a_row_depends_on_its_seed_and_number_but_not_on_its_batch(each_preset):
    texts = ["The room was dirty.", TEXT, "awful"]
    together = [result.output for result in each_preset.transfer_many(texts, "positive", seed=3)]
    alone = [
        next(each_preset.run([Request(text, "positive", row, Options(seed=3))])).output
        for row, text in enumerate(texts)
    ]
    assert together == alone

    def walk(seed, row):
        (result,) = each_preset.run([Request(TEXT, "positive", row, Options(seed=seed, trace=True))])
        return tuple((step.text, step.model_calls) for step in result.trace)

    first = walk(0, 0)
    assert any(walk(seed, 0) != first for seed in range(1, 4))
    assert any(walk(0, row) != first for row in range(1, 4))


def test_constraints_hold_in_every_preset(each_preset):
    banned = ["great", "good", "Excellent", "was warm"]
    text = "The soup was cold and an @inn waiter came at [MASK] 麻."
    result = each_preset.transfer(
        text, "positive", keep="soup was", keep_regex=r"wait\w+", avoid=banned, max_edits=1, samples=3
    )
    assert any(sample.edits for sample in result.with_alternatives())
    for sample in result.with_alternatives():
        assert len(sample.edits) <= 1
        assert all(kept in sample.output for kept in ("soup was", "@inn", "waiter", "[MASK] 麻."))
        assert not any(word.lower() in sample.output.lower() for word in (*banned, "##", "[UNK]"))


@settings(max_examples=15)
@given(
    parts=st.lists(
        st.text(st.characters(), max_size=6) | st.sampled_from([" was bad", "an awful ", ". ", "\r\n"]), max_size=6
    )
)
def test_edits_give_the_output_for_any_unicode(each_preset, parts):
    text = "".join(parts)
    result = each_preset.transfer(text, "positive")
    assert apply_edits(text, result.edits) == result.output
    assert all(text[edit.start : edit.end] == edit.old for edit in result.edits)
    assert bool(result.edits) == (result.output != text)
    assert result.status == "not_reached" or bool(result.edits) == (result.status == "changed")


@pytest.mark.parametrize(
    ("text", "status"),
    [("The staff was lovely.", "already"), ("", "skipped"), (" \n", "skipped"), ("12 :-)", "skipped")],
)
def test_texts_that_need_or_allow_no_edit(retoner, text, status):
    result = retoner.transfer(text, "positive")
    assert (result.status, result.output, result.edits) == (status, text, ())


def test_text_past_the_window_is_edited_to_its_end_and_neutral_sentences_stay(retoner):
    filler = "We paid by card. " * 30
    result = retoner.transfer(f"The soup was awful. {filler}The room was dirty.", "positive")
    assert (result.status, result.windowed) == ("changed", True)
    assert filler in result.output
    assert not {"awful.", "dirty."} & set(result.output.split())


def test_an_edit_limit_covers_the_whole_text(retoner):
    text = "The soup was awful. The bed was dirty. The room was bad."
    outputs = [retoner.transfer(text, "positive", max_edits=limit).output for limit in (None, 2)]
    assert [Levenshtein.distance(text.split(), output.split()) <= 2 for output in outputs] == [False, True]
    assert outputs[1] != text
    assert retoner.transfer(TEXT, "positive", max_edits=0).status == "not_reached"


def test_samples_are_different_and_numbered(retoner):
    samples = retoner.transfer(TEXT, "positive", samples=4).with_alternatives()
    assert [sample.sample for sample in samples] == [0, 1, 2, 3]
    assert len({sample.output for sample in samples}) == 4


def test_others_aims_at_each_other_label(tiny_three_labels, tiny_config):
    result = Retoner(tiny_three_labels, config=tiny_config).transfer("The soup was cold.", "others")
    assert [(r.target, r.status) for r in result.with_alternatives()] == [
        ("neutral", "changed"),
        ("positive", "changed"),
    ]


def test_two_aims_are_both_met(tiny_style, tiny_three_labels, tiny_config):
    both = Retoner([tiny_style, tiny_three_labels], config=tiny_config)
    result = both.transfer("The soup was cold.", ["positive", "not:negative,neutral"])
    assert [(aim.target, aim.met) for aim in result.aims] == [("positive", True), ("not:negative,neutral", True)]
    with pytest.raises(RetoneError, match="one aim for each style"):
        both.transfer(TEXT, "positive")


@pytest.mark.parametrize(("on_fail", "expected"), [("original", TEXT), ("empty", "")])
def test_on_fail_says_what_a_failed_check_writes(retoner, on_fail, expected):
    result = retoner.transfer(TEXT, "positive", min_similarity=1, on_fail=on_fail)
    assert (result.status, result.output) == ("not_reached", expected)
    assert "similarity" in result.reason
    assert apply_edits(TEXT, result.edits) == expected


def test_on_fail_empty_never_hands_back_a_text_that_misses_the_aim(retoner):
    assert retoner.transfer("awful", "positive", keep="awful", on_fail="empty").output == ""
    assert next(retoner.run([Request("awful", "no such label", 0, Options(on_fail="empty"))])).output == ""


def test_a_verifier_that_disagrees_makes_it_not_reached(retoner, tiny_style, tmp_path):
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        tiny_style, id2label={0: "positive", 1: "negative"}
    )
    model.save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(tiny_style).save_pretrained(tmp_path)
    assert retoner.transfer(TEXT, "positive", verify=tiny_style).status == "changed"
    result = retoner.transfer(TEXT, "positive", verify=tmp_path)
    assert (result.status, "verifier" in result.reason) == ("not_reached", True)


def test_explain_gives_each_edits_effect_on_each_expert(retoner):
    result = retoner.transfer("The soup was cold.", "positive", explain=True, max_edits=1)
    (changes,) = result.explanation
    assert changes["edit_distance"] == retoner.settings.experts.edit_distance.weight
    assert changes["classifier"] < -5


def test_a_trace_has_every_step(tiny_style, tiny_config):
    trace = Retoner(tiny_style, preset="paper", config=tiny_config).transfer(TEXT, "positive", trace=True).trace
    assert [(step.step, step.chain) for step in trace] == [(step, chain) for step in range(151) for chain in range(3)]
    trace = trace[::3]
    assert (trace[0].text, trace[1].step_size, trace[-1].step_size) == (TEXT, 0.07, 0.03)
    assert all(sum(step.energies.values()) == pytest.approx(step.energy) for step in trace)
    assert all(new.accepted == (new.energy != old.energy) for old, new in zip(trace, trace[1:], strict=False))  # noqa: RUF007
    assert 0 < trace[0].model_calls < trace[-1].model_calls


def test_caches_and_early_rejection_do_not_change_what_paper_does(tiny_style, tiny_models, monkeypatch):
    def walk():
        config = {"models": tiny_models, "sampler": {"steps": 25}}
        return Retoner(tiny_style, preset="paper", config=config).transfer(TEXT, "positive", trace=True).trace

    quick = walk()
    monkeypatch.setattr("retone.search.kernels._TRACE_TOLERANCE", 1e-300)
    monkeypatch.setattr(Memo, "__call__", lambda self, keys: list(self._compute(list(keys))) if keys else [])
    plain = walk()
    assert [step.text for step in quick] == [step.text for step in plain]
    assert quick[-1].model_calls < plain[-1].model_calls


def test_profanity_comes_in_only_when_allowed(tiny_style, tiny_models):
    def outputs(allow):
        config = {"models": tiny_models, "words": {"allow_profanity": allow, "shortlist": 0}, "search": {"draws": 99}}
        config["experts"] = {"similarity": {"weight": 0}}
        swear = Term("swear", BlackBox(lambda texts: [-99.0 * ("damn" in text.lower()) for text in texts]), stage=0)
        return Retoner(tiny_style, preset="words", config=config, experts=[swear]).transfer("awful", "positive").output

    assert ("damn" in outputs(True), "damn" in outputs(False)) == (True, False)


def test_a_finalist_expert_sees_only_the_finalists_and_reorders_them(retoner, tiny_style, tiny_config):
    best, seen = retoner.transfer(TEXT, "positive").output, []

    def dislike_the_best(texts):
        seen.extend(texts)
        return [1000.0 * (text == best) for text in texts]

    term = Term("dear", BlackBox(dislike_the_best), finalists=3)
    assert (
        Retoner(tiny_style, config=tiny_config, experts=[term], precision="fp32").transfer(TEXT, "positive").output
        != best
    )
    assert len(seen) == 3


@pytest.mark.parametrize(("word", "cost"), [("soup", 1000.0), ("cold", math.inf)])
def test_pruning_hopes_that_an_edit_will_please_a_users_expert(tiny_style, tiny_config, word, cost):
    expert = Term("mine", BlackBox(lambda texts: [cost if word in text else 0.0 for text in texts]), stage=3)
    result = Retoner(tiny_style, config=tiny_config, experts=[expert]).transfer("The soup was cold.", "positive")
    assert (result.status, word in result.output) == ("changed", False)


def test_a_finalist_experts_veto_holds_in_both_tasks(retoner, tiny_style, tiny_config):
    def vetoing(forbidden):
        term = Term("dear", BlackBox(lambda texts: [math.inf if forbidden(t) else 0.0 for t in texts]), finalists=3)
        return Retoner(tiny_style, config=tiny_config, experts=[term], precision="fp32")

    never = vetoing(lambda text: True)
    for result in (never.transfer(TEXT, "positive"), *never.generate("the lovely soup", "positive")):
        assert (result.status, result.edits, "rules out" in result.reason) == ("not_reached", (), True)
    best = retoner.transfer(TEXT, "positive", samples=3).output
    samples = vetoing(lambda text: text == best).transfer(TEXT, "positive", samples=3).with_alternatives()
    assert len(samples) == 2
    assert best not in [sample.output for sample in samples]


def test_a_check_of_the_whole_text_chooses_among_rewrites(retoner):
    def similarity(result):
        return float(retoner.setup_for(()).models.encoder.embed([TEXT, result.output]).prod(0).sum())

    config = {**retoner.settings.model_dump(), "experts": {"similarity": {"weight": 0}}}
    blind = Retoner(retoner.styles, config=config, precision="fp32")
    best = blind.transfer(TEXT, "positive")
    chosen = blind.transfer(TEXT, "positive", min_similarity=similarity(best) + 1e-4)
    assert (best.status, chosen.status, chosen.alternatives) == ("changed", "changed", ())
    assert similarity(chosen) > similarity(best)


def test_a_bad_row_is_an_error_and_the_rest_go_on(tiny_style, tiny_config, caplog):
    caplog.set_level(logging.DEBUG, "retone")

    def fussy(texts):
        if any("pasta" in text for text in texts):
            raise KeyError("pasta")
        return [0.0] * len(texts)

    texts = ["awful", None, "the pasta was bad", "x" * (MAX_TEXT_CHARACTERS + 1), "lovely"]
    rows = Retoner(tiny_style, config=tiny_config, experts=[fussy]).transfer_many(
        texts, "positive", keep="pasta", avoid="pasta"
    )
    results = list(rows)
    assert [result.status for result in results] == ["changed", "error", "error", "error", "already"]
    assert ("NoneType" in results[1].error, "KeyError" in results[2].error, "limit" in results[3].error) == (True,) * 3
    assert 'raise KeyError("pasta")' in caplog.text


def test_transfer_many_is_lazy(retoner):
    texts = iter(["lovely"] * 1000)
    next(retoner.transfer_many(texts, "positive"))
    assert len(list(texts)) == 1000 - retoner.settings.batch_size


def test_only_the_models_that_a_preset_needs_are_loaded(tiny_style, tiny_models):
    config = {"models": {**tiny_models, "causal": "/no/such", "encoder": "/no/such"}, "sampler": {"steps": 2}}
    assert Retoner(tiny_style, preset="paper", config=config).transfer(TEXT, "positive").error is None
    with pytest.raises(RetoneError, match="no model folder '/no/such'"):
        Retoner(tiny_style, preset="words", config=config).transfer(TEXT, "positive")


def test_running_out_of_memory_gives_a_smaller_batch_and_then_one_line(retoner, monkeypatch):
    def hungry(resources, requests, most=1):
        if len(requests) > most:
            raise MemoryError
        return transfer_batch(resources, requests)

    monkeypatch.setattr("retone.api.transfer_batch", hungry)
    assert [r.status for r in retoner.transfer_many(["The soup was good."] * 2, "positive")] == ["already"] * 2
    monkeypatch.setattr("retone.api.transfer_batch", lambda *batch: hungry(*batch, most=0))
    with pytest.raises(ModelError, match="--preset fast"):
        list(retoner.transfer_many(["The soup was good."], "positive"))

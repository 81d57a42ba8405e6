"""Each engine against the model's own plain forward pass, on tiny models."""

import itertools
import os
import random
import subprocess
import sys

import peft
import pytest
import tiny
import torch
import transformers

from retone import RetoneError
from retone.drafters.decoding import Order, write_lines
from retone.models.adapter import Adapter
from retone.models.engines import conversion, load_engine
from retone.models.engines.onnx_runtime import OnnxEngine
from retone.models.engines.protocol import PRODUCTS
from retone.models.language_model import LanguageModel, Line
from retone.models.meter import METER
from retone.models.runtime import Runtime
from retone.pauses import at_each_pause

QUANTISED, PLAIN = Runtime("cpu", "fp32", may_quantise=True), Runtime()
TEXTS = ["the soup was cold", "the soup was very warm.", "awful", "the bed was bad and the room was dirty"]
PREAMBLE = "we paid by card.\n"
ON_GPU = pytest.param(Runtime("cuda"), marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RETONE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "converted"


def plain(model, tokenizer, text):
    """The log-probabilities before each of the text's tokens, and after its last."""
    lead = [tokenizer.bos_token_id, *tokenizer(PREAMBLE).input_ids]
    with torch.no_grad():
        return model(torch.tensor([lead + tokenizer(text).input_ids])).logits[0, len(lead) - 1 :].log_softmax(1)


def error_of(folder, runtime, model=None, adapter=None):
    """The largest mean error in a text's log-probabilities, as a share of their spread."""
    ours = LanguageModel(load_engine(folder, runtime), adapter, PREAMBLE)
    model = model or transformers.AutoModelForCausalLM.from_pretrained(folder)
    rows, errors = [*map(ours.encode, TEXTS)], []
    ours.following(rows[::-1])
    ours.forget()
    for text, row, (surprisals, _) in zip(TEXTS, rows, ours.score([Line(row, 0) for row in rows]), strict=True):
        expected = plain(model, ours.tokens.tokenizer, text)
        found = ours.following([row[:size] for size in range(len(row) + 1)]).cpu()
        assert surprisals == pytest.approx((-found[range(len(row)), row]).tolist())
        errors.append(float((found - expected).abs().mean() / expected.std()))
    return max(errors)


@pytest.mark.parametrize("runtime", [PLAIN, ON_GPU], ids=["cpu", "cuda"])
@pytest.mark.parametrize("family", ["llama", "gpt2", "bloom", "gemma2", "granite", "smollm3"])
def test_any_family_is_read_as_its_own_forward_reads_it(tmp_path, family, runtime):
    assert error_of(tiny.save(tmp_path, *tiny.causal(family)), runtime) < 1e-3


def test_int8_survives_outliers(tmp_path):
    model, tokenizer = tiny.causal("llama")
    for layer in model.model.layers:
        layer.mlp.up_proj.weight.data[7] *= 50
    folder = tiny.save(tmp_path / "model", model, tokenizer)
    assert isinstance(load_engine(folder, QUANTISED), OnnxEngine)
    assert 0 < error_of(folder, QUANTISED) < 0.06  # seven bits, on some processors


@pytest.mark.parametrize("runtime", [PLAIN, QUANTISED, ON_GPU], ids=["transformers", "onnx", "cuda"])
def test_a_stored_adapter_does_what_merging_it_does(tiny_llama, tmp_path, runtime):
    torch.manual_seed(0)
    layers = [part.partition(".")[2] for parts in PRODUCTS.values() for part in parts]
    config = peft.LoraConfig(r=2, lora_alpha=6, target_modules=layers, layers_to_transform=[1], init_lora_weights=False)
    adapted = peft.get_peft_model(transformers.AutoModelForCausalLM.from_pretrained(tiny_llama), config)
    adapted.save_pretrained(tmp_path / "adapter")
    merged = adapted.merge_and_unload()
    assert error_of(tiny_llama, runtime, merged, Adapter.read(tmp_path / "adapter")) < 0.05
    assert error_of(tiny_llama, runtime, merged) > 0.2


@pytest.mark.parametrize("family", ["llama", "smollm3"])
def test_int8_reads_a_model_as_it_is_stored_though_its_config_says_that_the_head_is_tied(tmp_path, family):
    model, tokenizer = tiny.causal(family)
    model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight) * 0.15)
    model.config.tie_word_embeddings = False
    folder = tiny.save(tmp_path / "model", model, tokenizer)
    model.config.tie_word_embeddings = True
    model.config.save_pretrained(folder)
    assert isinstance(load_engine(folder, QUANTISED), OnnxEngine)
    assert error_of(folder, QUANTISED, model) < 0.05


@pytest.mark.parametrize("name", ["weights.bin", "embeddings.npy", "model.onnx"])
def test_a_damaged_conversion_is_made_again(tiny_llama, cache, name):
    load_engine(tiny_llama, QUANTISED)
    (damaged,) = cache.glob(f"*/{name}")
    os.truncate(damaged, 100)
    assert error_of(tiny_llama, QUANTISED) < 0.05


def test_the_conversion_of_older_weights_is_deleted(tmp_path, cache):
    for _ in range(2):
        load_engine(tiny.save(tmp_path / "model", *tiny.causal("llama")), QUANTISED)
    assert len([path for path in cache.iterdir() if path.is_dir()]) == 1


def test_a_tokenizer_that_arrives_after_the_weights_causes_no_second_conversion(tmp_path, monkeypatch):
    folder, load = tiny.save(tmp_path / "model", *tiny.causal("llama")), conversion.load_tokenizer
    file = tmp_path / "model" / "tokenizer.json"
    on_the_hub = file.rename(tmp_path / file.name)
    monkeypatch.setattr(conversion, "load_tokenizer", lambda name: on_the_hub.rename(file) and load(name))
    first = conversion.converted(folder)
    monkeypatch.setattr(conversion, "load_tokenizer", load)
    assert conversion.converted(folder) == first


def test_a_model_that_cannot_be_converted_needs_no_cache_folder(tmp_path, cache):
    cache.parent.write_text("a file, so that no folder can be made here")
    assert conversion.converted(tiny.save(tmp_path / "model", *tiny.causal("gpt2"))) is None


def test_a_row_that_was_read_long_ago_is_continued_without_reading_it_again(tiny_llama, monkeypatch):
    model, fresh = (LanguageModel(load_engine(tiny_llama, QUANTISED), preamble=PREAMBLE) for _ in range(2))
    old, read, tokens = tuple(range(10, 50)), model._pass, []
    model.score([Line(old, 0), *(Line(tuple(range(first, first + 40)), 0) for first in range(20, 90))])
    monkeypatch.setattr(model, "_pass", lambda new, *rest: tokens.append(len(new)) or read(new, *rest))
    ((found, _),), ((expected, _),) = (one.score([Line((*old, 7, 8), 0)]) for one in (model, fresh))
    assert tokens == [3]
    assert found == pytest.approx(expected, abs=0.25)


def test_no_logits_are_computed_inside_a_prompt(tiny_llama, monkeypatch):
    model = LanguageModel(load_engine(tiny_llama, QUANTISED))
    model.following([()])
    read, counts = model._pass, []
    monkeypatch.setattr(model, "_pass", lambda *given: counts.append((len(given[0]), len(given[3]))) or read(*given))
    model.score([Line.after(tuple(range(10, 40)), (7, 8))])
    assert counts == [(32, 3)]


def test_scores_are_right_in_any_order_of_work_even_if_other_work_comes_between_passes(tiny_llama):
    """The rows share many beginnings, with prompts of every length, in a tree that is too small for them."""
    engine, rng = load_engine(tiny_llama, PLAIN), random.Random(0)
    engine.sizes = engine.sizes._replace(tree=60, recent=24, group=40, roomy=20, a_pass=5)
    ours, model = LanguageModel(engine, answers=["good"]), transformers.AutoModelForCausalLM.from_pretrained(tiny_llama)

    def lines():
        rows = [tuple(rng.choices((7, 8), (5, 1), k=rng.randint(1, 9))) for _ in range(rng.randint(1, 9))]
        return [Line(row, rng.randint(0, len(row))) for row in rows]

    def other_work():
        rng.choice(
            [ours.forget, *[lambda: ours.following([row for row, _ in lines()]), lambda: ours.read(lines())] * 4]
        )()

    for _ in range(60):
        with at_each_pause(other_work):
            scores = ours.score(asked := lines())
        for (row, start), (surprisals, answers) in zip(asked, scores, strict=True):
            expected = model(torch.tensor([(ours.tokens.start_id, *row)])).logits[0].log_softmax(1).detach()
            assert surprisals == pytest.approx((-expected[range(len(row)), row])[start:].tolist(), abs=1e-3)
            assert answers == pytest.approx(expected[-1, ours.answers].tolist(), abs=1e-3)


def test_a_long_new_row_does_not_overwrite_what_follows_a_recent_one(tiny_llama):
    engine = load_engine(tiny_llama, PLAIN)
    engine.sizes = engine.sizes._replace(recent=24, a_pass=12)
    model, recent, long = LanguageModel(engine), (7, 8), tuple(range(10, 34))  # it goes once round the ring
    (expected,) = model.following([recent])
    assert torch.allclose(model.following([long, recent])[1], expected, atol=1e-3)


def test_a_lack_of_memory_is_not_taken_for_a_model_that_cannot_share_work(tiny_llama, monkeypatch):
    def exhausted(*_):
        raise MemoryError

    monkeypatch.setattr("retone.models.engines.transformers_model._TreePass.forward", exhausted)
    with pytest.raises(MemoryError):
        load_engine(tiny_llama, PLAIN)


def test_a_token_of_punctuation_and_a_line_break_ends_a_line(tiny_drafter):
    model = LanguageModel(load_engine(tiny_drafter, PLAIN))
    prompt, (stop,) = model.encode("Style: positive\nText: The soup was cold.\nRewrite:"), model.encode(".")
    ((plain_line,),) = write_lines(model, [Order(prompt, 12)])
    model.tokens.closings = {stop: model.encode("!")}  # as if "." were spelt "!\n"
    assert write_lines(model, [Order(prompt, 12)]) == [[plain_line.replace(".", "!")]]


def test_more_rows_than_one_tree_holds_are_all_read_right(tiny_llama):
    model = LanguageModel(load_engine(tiny_llama, QUANTISED))
    rows = [tuple(range(first, first + 40)) for first in range(10, 80)]
    together = model.following(rows)
    model.clear()
    assert (together[-1] - model.following(rows[-1:])[0]).abs().mean() < 0.05 * together.std()
    with pytest.raises(RetoneError, match="has room for"):
        model.following([(5,) * 500])


def test_a_killed_conversion_is_done_again_and_a_finished_one_never(tiny_llama, cache, monkeypatch):
    script = (
        "import os, sys; from retone.models.engines import conversion, graph;"
        "graph.LlamaGraph._attention = lambda *a: os._exit(9); conversion.converted(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", script, tiny_llama], env=os.environ).returncode == 9
    assert [path.suffix for path in cache.iterdir() if path.is_dir()] == [".partial"]
    assert error_of(tiny_llama, QUANTISED) < 0.05
    assert [path.suffix for path in cache.iterdir() if path.is_dir()] == [""]
    monkeypatch.delattr(conversion, "_convert")
    assert error_of(tiny_llama, QUANTISED) < 0.05


def test_a_converted_model_writes_as_before_without_importing_transformers_or_onnx(tiny_llama):
    script = (
        "import sys; from retone.drafters.decoding import *; from retone.models.engines import *;"
        "model = LanguageModel(load_engine(sys.argv[1], Runtime(may_quantise=True)));"
        "print(write_lines(model, [Order(model.encode('the soup </s> was'), 30, 20)]), model.speller.spellings);"
        "print(sorted({'onnx', 'transformers'} & set(sys.modules)))"
    )
    first, second = (subprocess.check_output([sys.executable, "-c", script, tiny_llama], text=True) for _ in range(2))
    assert second == first.replace("['onnx', 'transformers']", "[]") != first
    ours, theirs = (load_engine(tiny_llama, runtime).tokens for runtime in (QUANTISED, PLAIN))
    assert ours.encode(["the soup </s>"], special=False) == theirs.encode(["the soup </s>"], special=False)
    assert (ours.size, ours.marker_ids, ours.line_ends) == (theirs.size, theirs.marker_ids, theirs.line_ends)
    assert (ours.window, ours.start_id, ours.pieces) == (theirs.window, theirs.start_id, theirs.pieces)


def test_the_engine_leaves_no_telemetry(tiny_llama, tmp_path):
    script = "import sys; from retone.models.engines import conversion; conversion.converted(sys.argv[1])"
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "home")}
    environment.pop("ORT_DISABLE_TELEMETRY", None)
    subprocess.run([sys.executable, "-c", script, tiny_llama], env=environment, check=True)
    assert [*(tmp_path / "home").rglob("*onnxruntime*")] == []


def test_a_fault_in_the_engine_is_raised_and_not_also_printed(tiny_llama, capfd):
    read = load_engine(tiny_llama, QUANTISED).open(None)
    capfd.readouterr()
    with pytest.raises(Exception, match="Non-zero status"):
        read(torch.tensor([5]), torch.tensor([0]), torch.ones(1, 1, dtype=torch.bool), torch.tensor([9]))
    assert capfd.readouterr().err == ""


def test_a_cache_that_cannot_be_written_is_named(tiny_llama, cache):
    cache.parent.touch()
    with pytest.raises(RetoneError, match="Set RETONE_CACHE"):
        load_engine(tiny_llama, QUANTISED)


def test_beams_find_the_likeliest_lines_and_heed_a_ban(tiny_drafter):
    model = LanguageModel(load_engine(tiny_drafter, PLAIN))
    prompt, end = model.encode("Style: positive\nText: The soup was cold.\nRewrite:"), model.encode("\n")
    (lines,), (banned,) = (
        write_lines(model, [Order(prompt, 12, width=4, banned=ban)]) for ban in ((), [model.encode(" soup was")])
    )
    scores = [sum(s) for s, _ in model.score([Line.after(prompt, model.encode(f" {x}") + end) for x in lines])]
    assert len(set(lines)) == 4
    assert all(one <= other + 0.01 for one, other in itertools.pairwise(scores))
    assert "soup was" in lines[0]
    assert banned
    assert not any("soup was" in line for line in banned)


def test_a_line_that_was_written_is_scored_as_any_other_but_not_read_again(tiny_drafter):
    model, fresh = (LanguageModel(load_engine(tiny_drafter, PLAIN), answers=["good", "bad"]) for _ in range(2))
    prompt = model.encode("Style: positive\nText: The soup was cold.\nRewrite:")
    (written,) = write_lines(model, [Order(prompt, 12, width=3)])
    rows = [Line.after(prompt, model.encode(f" {line}\n")) for line in written]
    model.clear()
    calls = METER.calls
    scores = model.score(rows)
    assert METER.calls == calls
    for found, expected in zip(scores, fresh.score(rows), strict=True):
        assert [*found[0], *found[1]] == pytest.approx([*expected[0], *expected[1]], abs=1e-3)
    assert len(scores[0][1]) == 2


@pytest.mark.parametrize("runtime", [PLAIN, QUANTISED, ON_GPU], ids=["transformers", "onnx", "cuda"])
def test_making_room_keeps_the_beginnings_that_serve_and_drops_the_rest(tiny_llama, runtime):
    model, fresh = (LanguageModel(load_engine(tiny_llama, runtime), preamble=PREAMBLE) for _ in range(2))
    prompt, spent = tuple(range(10, 20)), tuple(range(20, 50))
    model.read([Line(prompt, 0), Line(spent, 0)])
    model.make_room(1, [prompt])
    assert model.has_read(spent)
    model.make_room(model.sizes.roomy, [(*prompt, 7)])
    assert (model.has_read(prompt), model.has_read(spent[:1])) == (True, False)
    found, expected = (one.following([(*prompt, 7), spent]) for one in (model, fresh))
    assert (found - expected).abs().mean() < 0.02 * expected.std()
    model.make_room(model.sizes.roomy, [(9,)])
    assert not model.has_read(prompt[:1])


@pytest.mark.parametrize("runtime", [PLAIN, ON_GPU], ids=["cpu", "cuda"])
def test_passes_of_any_size_leave_each_other_right(tiny_llama, runtime):
    """On a GPU each size is a graph of its own, recorded at its first use and replayed at its second."""
    ours = LanguageModel(load_engine(tiny_llama, runtime))
    model, start = transformers.AutoModelForCausalLM.from_pretrained(tiny_llama), ours.tokens.tokenizer.bos_token_id
    torch.manual_seed(0)
    for _ in range(2):
        ours.clear()
        rows = torch.randint(5, 80, (150, 30))
        for count, size in ((1, 1), (3, 10), (150, 20), (150, 21), (20, 30), (1, 30)):
            found = ours.following([*map(tuple, rows[:count, :size].tolist())]).cpu()
            with torch.no_grad():
                logits = model(torch.nn.functional.pad(rows[:count, :size], (1, 0), value=start)).logits[:, -1]
            assert (found - logits.log_softmax(1)).abs().max() < 0.01 * logits.std()

"""Every fast path against the plain one."""

import os
import subprocess
import sys

import pytest
import tiny
import torch
import transformers

from retone import RetoneError
from retone.models import int8, runtime
from retone.models.batching import map_by_length
from retone.models.classifier import Classifier
from retone.models.encoder import SentenceEncoder
from retone.models.language_model import LanguageModel
from retone.models.last_layer import only_at
from retone.models.masked import MaskedLM
from retone.models.runtime import Runtime
from retone.models.scoring import ScoringEngine, surprisals

TEXTS = [
    "The soup was cold.",
    "The soup was warm.",
    "The soup was",
    "The waiter was very rude and the room was dirty.",
    "a",
]
needs_int8 = pytest.mark.skipif(not int8.available(), reason="no int8 kernels on this processor")
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA device")
FAST = [
    pytest.param(Runtime("cpu", "int8"), marks=needs_int8, id="int8"),
    pytest.param(Runtime("cpu", "bf16"), id="bf16"),
    pytest.param(Runtime("cuda", "bf16"), marks=needs_cuda, id="cuda"),
]


def scored(folder, where):
    model = LanguageModel(ScoringEngine(folder, where))
    rows = model.tokens.encode([*TEXTS, TEXTS[0], ""], special=False)
    return [[model.tokens.start_id, *row] for row in rows], surprisals(model, rows)


@pytest.fixture(params=["gpt2", "llama"])
def causal(request, tiny_models, tmp_path):
    if request.param == "gpt2":
        return tiny_models["causal"]
    tokenizer = tiny.trained_tokenizer("bpe", markers=False)
    config = transformers.LlamaConfig(vocab_size=len(tokenizer), initializer_range=0.2, **tiny.SIZE)
    return tiny.save(tmp_path, transformers.LlamaForCausalLM(config), tokenizer)


def test_shared_prefixes_score_as_plain_transformers_does(causal):
    rows, found = scored(causal, Runtime())
    plain = transformers.AutoModelForCausalLM.from_pretrained(causal).eval()
    for row, values in zip(rows, found, strict=True):
        log_p = plain(torch.tensor([row])).logits[0].log_softmax(1)
        assert values == pytest.approx([-log_p[i, token].item() for i, token in enumerate(row[1:])], abs=1e-4)


@needs_int8
def test_int8_scores_stay_close_although_a_final_feature_is_huge(tiny_models, tmp_path):
    model = transformers.AutoModelForCausalLM.from_pretrained(tiny_models["causal"])
    model.transformer.ln_f.bias.data[3], model.lm_head.weight.data[:, 3] = 1000, 0.01  # as in GPT-2
    folder = tiny.save(tmp_path, model, transformers.AutoTokenizer.from_pretrained(tiny_models["causal"]))
    rough, exact = (torch.tensor(scored(folder, Runtime(may_quantise=may))[1][3]) for may in (True, False))
    assert 0 < (rough - exact).norm() < 0.05 * (exact - exact.mean()).norm()


@pytest.mark.parametrize("family", ["bert", "camembert", "distilbert", "electra", "roberta", "xlm-roberta", "albert"])
def test_a_last_layer_cut_to_one_position_gives_the_same_logits(family):
    config = transformers.AutoConfig.for_model(family, vocab_size=50, initializer_range=0.3, **tiny.SIZE)
    model, ids = (
        transformers.AutoModelForSequenceClassification.from_config(config).eval(),
        torch.randint(5, 50, (3, 7)),
    )
    with only_at(model, 0) as trimmed:
        found, length = model(ids).logits, model.base_model(ids).last_hidden_state.shape[1]
    assert (trimmed, length) == ((False, 7) if family == "albert" else (True, 1))
    assert torch.allclose(found, model(ids).logits, atol=1e-4)


def test_the_head_at_the_mask_alone_gives_the_full_models_logits(tiny_models):
    model = MaskedLM(tiny_models["masked"], Runtime())
    rows = model.around([("the soup was", "."), ("", " was [MASK] and very rude")])
    plain = transformers.AutoModelForMaskedLM.from_pretrained(tiny_models["masked"])
    for row, features in zip(rows, model.features(rows), strict=True):
        assert row.count(model.mask_id) == 1
        expected = plain(torch.tensor([row])).logits[0, row.index(model.mask_id)]
        assert torch.allclose(model.logits([features])[0], expected, atol=1e-5)
        assert torch.allclose(model.logits_of(features, torch.tensor([7, 9])), expected[[7, 9]], atol=1e-5)


@pytest.mark.parametrize("fast", FAST)
def test_lower_precision_stays_close_to_float32(fast, tiny_style, tiny_models):
    def readings(where):
        masked = MaskedLM(tiny_models["masked"], where)
        return [
            Classifier(tiny_style, where).logits(TEXTS),
            SentenceEncoder(tiny_models["encoder"], where).embed(TEXTS),
            masked.logits(masked.features(masked.around([("the soup was", ".")]))).cpu(),
        ]

    for rough, exact in zip(readings(fast), readings(Runtime()), strict=True):
        assert 0 < (rough - exact).norm() < 0.05 * exact.norm()


@pytest.mark.parametrize("fast", FAST)
def test_a_gradient_at_lower_precision_stays_close_to_float32(fast, tiny_style):
    def gradient(where):
        model = Classifier(tiny_style, where)
        with torch.inference_mode():  # as a user's program may be
            model.logits(TEXTS)
            return torch.cat(
                [rows for _, rows in model.gradients(model.tokens.encode(TEXTS), lambda logits: logits[:, 1])]
            )

    rough, exact = gradient(fast), gradient(Runtime())
    assert 0 < (rough - exact).norm() < 0.1 * exact.norm()


@needs_int8
def test_an_int8_row_does_not_depend_on_its_neighbours():
    torch.manual_seed(0)
    layer, rows = int8.Int8Linear(torch.randn(48, 64), torch.randn(48)), torch.randn(5, 64)
    rows[3] *= 1000
    assert torch.equal(layer(rows)[:2], layer(rows[:2]))


@pytest.mark.parametrize(
    ("bf16", "has_int8", "expected"), [(True, True, "bf16"), (False, True, "int8"), (False, False, "fp32")]
)
def test_auto_precision_follows_the_processor(monkeypatch, bf16, has_int8, expected):
    monkeypatch.setattr(runtime, "native_bfloat16", lambda device: bf16)
    monkeypatch.setattr(int8, "available", lambda: has_int8)
    assert Runtime.choose("cpu").precision == expected


def test_a_bfloat16_twin_is_made_with_no_copy_in_float32(monkeypatch):
    model = torch.nn.Sequential(torch.nn.Embedding(8, 4), torch.nn.Linear(4, 8))
    model[1].weight = model[0].weight
    monkeypatch.setattr(torch.nn.Parameter, "__deepcopy__", lambda *_: pytest.fail("a weight was copied whole"))
    twin = Runtime("cpu", "bf16").fast_twin(model)
    assert twin[1].weight is twin[0].weight
    assert torch.equal(twin[0].weight, model[0].weight.bfloat16())
    assert {weight.dtype for weight in model.parameters()} == {torch.float32}


def test_int8_is_refused_on_arm(monkeypatch):
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "SVE256")
    monkeypatch.setattr(int8, "available", int8.available.__wrapped__)
    with pytest.raises(RetoneError, match="x86"):
        Runtime.choose("cpu", "int8")


def test_running_out_of_memory_halves_the_batch_and_goes_on():
    def run(batch):
        if len(batch) > 5:
            raise torch.OutOfMemoryError
        return [row * 2 for row in batch]

    assert map_by_length([3 + row % 2 for row in range(40)], run, "cpu") == list(range(0, 80, 2))


@pytest.mark.parametrize(("quota", "threads"), [(1, 1), (64, 3)])
def test_no_more_threads_run_than_a_containers_quota_allows(monkeypatch, quota, threads):
    chosen = []
    monkeypatch.setattr("retone.models.runtime.cpu_count", lambda: quota)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    monkeypatch.setattr(torch, "set_num_threads", chosen.append)
    Runtime.choose("cpu")
    assert chosen == [threads]


@pytest.mark.parametrize(("chosen", "seen"), [({}, "passive 20000"), ({"OMP_WAIT_POLICY": "active"}, "active None")])
def test_idle_threads_spin_briefly_unless_the_user_chose_a_policy(chosen, seen):
    others = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    code = "import os, retone; print(os.getenv('OMP_WAIT_POLICY'), os.getenv('GOMP_SPINCOUNT'))"
    assert subprocess.check_output([sys.executable, "-c", code], env=others | chosen, text=True).strip() == seen

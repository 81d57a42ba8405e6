"""Architectures that a fast path would misread, against plain transformers, one text at a time."""

import shutil
import socket
import threading

import pytest
import tiny
import torch
import transformers

from retone import RetoneError
from retone.models.classifier import Classifier
from retone.models.engines import load_engine
from retone.models.language_model import LanguageModel
from retone.models.loading import load_pretrained
from retone.models.masked import MaskedLM
from retone.models.runtime import Runtime
from retone.models.scoring import ScoringEngine, surprisals
from retone.models.soft_tokens import TiedModel
from retone.models.style_folder import read_style_folder

TEXTS = ["The soup was cold.", "The soup was", "The waiter was very rude and the room was dirty.", "a"]
CLASSIFIERS = {
    "xlnet": {"d_model": 32, "n_layer": 2, "n_head": 2, "d_inner": 64},
    "fnet": {"hidden_size": 32, "num_hidden_layers": 2, "intermediate_size": 64},
    "convbert": {**tiny.SIZE, "embedding_size": 32},
    "gpt2": {"n_embd": 32, "n_layer": 2, "n_head": 2, "pad_token_id": None},
    "llama": {**tiny.SIZE, "pad_token_id": None},
    "bert": tiny.SIZE,
}


def built(auto, family, tokenizer, **shape):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(family, vocab_size=len(tokenizer), initializer_range=0.3, **shape)
    return auto.from_config(config).eval().requires_grad_(False)


@pytest.mark.parametrize("family", CLASSIFIERS)
def test_a_classifier_reads_each_text_as_if_it_were_alone(family, tmp_path):
    tokenizer = tiny.trained_tokenizer("bpe")  # it appends the end token
    plain = built(transformers.AutoModelForSequenceClassification, family, tokenizer, **CLASSIFIERS[family])
    expected = torch.cat([plain(torch.tensor([tokenizer.encode(text)])).logits for text in TEXTS])
    classifier = Classifier(tiny.save(tmp_path, plain, tokenizer), Runtime("cpu", "bf16"))
    assert classifier.tokens.window == tiny.WINDOW
    assert torch.allclose(classifier.logits(TEXTS, exact=True), expected, atol=1e-4)
    assert torch.allclose(classifier.logits(TEXTS), expected, atol=0.5)
    rows = classifier.tokens.encode(TEXTS)
    for model, tolerance in ((Classifier(classifier.name, Runtime()), 1e-4), (classifier, 0.5)):
        found = model.gradients(rows, lambda logits: logits[:, 0])
        assert [loss for loss, _ in found] == pytest.approx(expected[:, 0].tolist(), abs=tolerance)
        assert [gradient.shape for _, gradient in found] == [(len(row), 32) for row in rows]


@pytest.mark.parametrize("family", ["phi", "gptj", "granite", "cohere", "gemma2", "llama", "bloom"])
def test_a_causal_head_keeps_its_bias_scale_and_cap(family, tmp_path):
    plain, tokenizer = tiny.causal(family)
    if plain.lm_head.bias is not None:
        plain.lm_head.bias.data.normal_()
    folder = tiny.save(tmp_path, plain.requires_grad_(False), tokenizer)
    model = LanguageModel(ScoringEngine(folder, Runtime()))
    rows = [(model.tokens.start_id, *ids) for ids in model.tokens.encode(TEXTS, special=False)]
    logits = [plain(torch.tensor([row])).logits[0] for row in rows]
    for row, own, found in zip(rows, logits, surprisals(model, [row[1:] for row in rows]), strict=True):
        assert found == pytest.approx((-own.log_softmax(1)[range(len(row) - 1), row[1:]]).tolist(), abs=1e-3)
    if family not in ("llama", "bloom"):
        with pytest.raises(RetoneError, match="MuCoLa needs"):
            TiedModel(folder, Runtime())


def test_a_masked_model_whose_head_cannot_be_taken_apart(tmp_path):
    tokenizer = tiny.wordpiece()
    small = {"embedding_size": 16, "intra_bottleneck_size": 16, "true_hidden_size": 16}
    plain = built(transformers.AutoModelForMaskedLM, "mobilebert", tokenizer, **tiny.SIZE, **small)
    model = MaskedLM(tiny.save(tmp_path, plain, tokenizer), Runtime())
    rows = model.around([("the soup was", "."), ("", " was very rude and slow")])
    for row, features in zip(rows, model.features(rows), strict=True):
        expected = plain(torch.tensor([row])).logits[0, row.index(model.mask_id)]
        assert torch.allclose(model.logits([features])[0], expected, rtol=1e-4)
        assert torch.allclose(model.logits_of(features, torch.tensor([7, 9])), expected[[7, 9]], rtol=1e-4)


def adapted(model, task, folder):
    import peft

    config = peft.LoraConfig(task_type=task, r=2, init_lora_weights=False)
    model = peft.get_peft_model(model, config).eval()
    model.save_pretrained(folder)
    return model


@pytest.mark.parametrize(("base", "names"), [("encoder", None), ("style", None), ("encoder", ["a", "b", "c"])])
def test_a_lora_folder_is_a_classifier(base, names, tiny_models, tiny_style, tmp_path):
    base = tiny_style if base == "style" else tiny_models[base]
    three = {"id2label": dict(enumerate(names or ["LABEL_0", "LABEL_1", "LABEL_2"])), "ignore_mismatched_sizes": True}
    start = transformers.AutoModelForSequenceClassification.from_pretrained(base, **three)
    plain = adapted(start, "SEQ_CLS", tmp_path)
    if names:
        start.config.save_pretrained(tmp_path)
    classifier = Classifier(str(tmp_path), Runtime())
    expected = plain(**tiny.wordpiece()(TEXTS, padding=True, return_tensors="pt")).logits
    assert torch.allclose(classifier.logits(TEXTS), expected, atol=1e-4)
    assert classifier.labels == tuple(three["id2label"].values())


def test_an_adapter_that_brings_no_head_or_only_a_pickle_is_refused(tiny_models, tmp_path):
    adapted(transformers.AutoModelForMaskedLM.from_pretrained(tiny_models["masked"]), None, tmp_path)
    with pytest.raises(RetoneError, match="not a text classifier"):
        Classifier(str(tmp_path), Runtime())
    (tmp_path / "adapter_model.safetensors").rename(tmp_path / "adapter_model.bin")
    with pytest.raises(RetoneError, match="no pickle"):
        Classifier(str(tmp_path), Runtime())


def test_a_lora_folder_is_a_drafter(tiny_llama, tmp_path):
    plain = adapted(transformers.AutoModelForCausalLM.from_pretrained(tiny_llama), "CAUSAL_LM", tmp_path)
    tokens, visible = torch.arange(5, 9), torch.ones(4, 4, dtype=torch.bool).tril()
    found = load_engine(str(tmp_path), Runtime(may_quantise=True)).open(None)(
        tokens, torch.arange(4), visible, torch.arange(4)
    )
    assert torch.allclose(found, plain(tokens[None]).logits[0], atol=1e-3)


def test_a_cached_model_loads_without_waiting_for_the_hub(tiny_style, tmp_path, monkeypatch):
    repository = tmp_path / "models--team--style"
    shutil.copytree(tiny_style, repository / "snapshots" / ("0" * 40))
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text("0" * 40)
    calls = []

    def hang_up(listener):
        while True:
            try:
                with listener.accept()[0] as call:
                    calls.append(call)  # before hanging up, since the client goes on at once
            except OSError:
                return

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=hang_up, args=[listener], daemon=True).start()
        hub = f"http://127.0.0.1:{listener.getsockname()[1]}"
        template = hub + "/{repo_id}/resolve/{revision}/{filename}"
        for name, value in {
            "HF_HUB_CACHE": str(tmp_path),
            "HF_HUB_OFFLINE": False,
            "ENDPOINT": hub,
            "HUGGINGFACE_CO_URL_TEMPLATE": template,
        }.items():
            monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
        assert load_pretrained("classifier", "team/style")[0].config.id2label[1] == "positive"
        assert not calls
        assert read_style_folder("team/style") is None
        assert 0 < len(calls) < 5  # one look for retone's own file, and no round of retries

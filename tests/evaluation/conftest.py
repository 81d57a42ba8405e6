import pytest
import tiny
import transformers

from retone.evaluation.bench import yardstick


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("RETONE_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def tiny_yardstick(monkeypatch, tiny_models):
    monkeypatch.setattr(yardstick, "MODEL", tiny_models["encoder"])


@pytest.fixture(scope="session")
def tiny_grammar(tmp_path_factory):
    """A grammar judge with CoLA's unnamed labels that accepts everything."""
    tokenizer = tiny.wordpiece()
    model = transformers.BertForSequenceClassification(tiny.bert_config(tokenizer))
    model.classifier.bias.data[1] = 10
    return tiny.save(tmp_path_factory.mktemp("grammar"), model, tokenizer)


@pytest.fixture(scope="session")
def judge_flags(tiny_style, tiny_grammar, tiny_models):
    return (
        f"--judge {tiny_style} --grammar {tiny_grammar} --bertscore {tiny_models['encoder']} "
        f"--lm {tiny_models['causal']}"
    )

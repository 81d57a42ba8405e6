import math
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
import sacrebleu
import torch
import transformers

from retone.errors import UsageError
from retone.evaluation import intervals
from retone.evaluation.bertscore import BertScore
from retone.evaluation.bleu import corpus_bleu
from retone.evaluation.identity import revision_of
from retone.evaluation.judges import Judge
from retone.evaluation.metrics import Panel
from retone.evaluation.plots import quality_against_cost
from retone.evaluation.scoring import Outputs, Scorer
from retone.evaluation.words import clauses, respell, word_edits
from retone.models.classifier import Classifier
from retone.models.meter import METER
from retone.models.runtime import Runtime
from retone.results import apply_edits


@pytest.mark.parametrize("text", ["I did n't pay _num_ , it 's bad !", "i didn ' t pay 5, it’s  bad!"])
def test_every_tokenisation_is_spelt_alike(text):
    assert respell(text) == "i didn't pay 5, it's bad!"


def test_clauses_split_at_marks_and_whole_conjunctions():
    assert clauses("stale and bland, but the butter; yet...") == ["stale", "bland", "the butter"]


@pytest.mark.parametrize(
    ("source", "output"), [("a b c.", "a x c!"), ("", "new"), ("é 🙂  b", "é b"), ("same", "same")]
)
def test_found_edits_give_the_output(source, output):
    assert apply_edits(source, word_edits(source, output)) == output


def test_an_insertion_is_one_word_edit_but_shifts_every_position():
    rows = Scorer(Panel(), ["hamming"]).score(Outputs(["it is good ."] * 2, ["It is good.", "it is not good ."])).rows
    assert rows["word_edits"].tolist() == [0, 1]
    assert rows["hamming"].tolist() == [0, 3]


@pytest.mark.parametrize("tokenize", ["none", "13a"])
def test_bleu_is_sacrebleus_with_ragged_references(tokenize):
    outputs = ["the soup was very good today.", "we paid by card and left", "no"]
    references = [["the soup was very good.", "good soup today"], ["we paid by card and came", ""], ["yes", "no way"]]
    streams = [[row[column] or None for row in references] for column in range(2)]
    expected = sacrebleu.corpus_bleu(outputs, streams, tokenize=tokenize).score
    assert corpus_bleu(outputs, references, tokenize).value == pytest.approx(expected)


def test_the_interval_of_a_share_has_the_binomial_width():
    estimate = intervals.mean([1] * 120 + [0] * 280)
    assert estimate.value == 0.3
    assert estimate.high - estimate.low == pytest.approx(2 * 1.96 * math.sqrt(0.3 * 0.7 / 400), rel=0.12)


def test_samples_of_one_source_do_not_narrow_the_interval():
    values = np.arange(30.0)
    assert intervals.mean(values.repeat(5), np.arange(30).repeat(5).tolist()) == pytest.approx(intervals.mean(values))


def test_distinct_counts_ngrams_within_texts_and_its_interval_holds_it():
    assert intervals.distinct(["a b a", "a b"], 1).value == 2 / 5
    assert intervals.distinct(["a b a", "a b"], 2).value == 2 / 3
    estimate = intervals.distinct([f"word{n} word{n % 7} the" for n in range(200)], 1)
    assert estimate.low <= estimate.value <= estimate.high


@pytest.mark.parametrize("words", [62, 63, 200])
def test_bertscore_reads_past_its_models_window(tiny_models, words):
    start = "soup " * (words - 1)
    slight, large = BertScore(tiny_models["encoder"], 1, Runtime()).f1(
        [f"{start}bad"] * 2, [f"{start}warm", f"{start}warm{' the great' * 40}"]
    )
    assert large < slight < 0.99999


def test_bertscore_matches_greedy_matching_at_the_chosen_layer(tiny_models):
    model = transformers.AutoModel.from_pretrained(tiny_models["encoder"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_models["encoder"])
    texts = ["the soup was cold and bad.", "the soup was warm"]
    with torch.no_grad():
        a, b = (
            model(**tokenizer(t, return_tensors="pt"), output_hidden_states=True).hidden_states[1][0] for t in texts
        )
    cosines = torch.cosine_similarity(a[:, None], b[None], dim=-1)
    recall, precision = cosines.amax(1)[1:-1].mean(), cosines.amax(0)[1:-1].mean()
    scores = BertScore(tiny_models["encoder"], 1, Runtime()).f1([texts[0]] * 3, [texts[1], texts[0], ""])
    assert scores == pytest.approx([float(2 * recall * precision / (recall + precision)), 1, 0], abs=1e-5)


def test_perplexity_is_the_language_models_own(tiny_models):
    model = transformers.AutoModelForCausalLM.from_pretrained(tiny_models["causal"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_models["causal"])
    ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer("the soup was warm.").input_ids]])
    scores = Scorer(Panel(lm=tiny_models["causal"]), ["perplexity"]).score(Outputs(["x"], ["The soup was warm ."]))
    assert scores.figures["perplexity"].value == pytest.approx(model(ids, labels=ids).loss.exp().item(), rel=1e-4)


def test_a_continuations_perplexity_is_given_its_prompt(tiny_models):
    model = transformers.AutoModelForCausalLM.from_pretrained(tiny_models["causal"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_models["causal"])
    ids = torch.tensor([[tokenizer.bos_token_id, *tokenizer("The soup was warm.").input_ids]])
    labels = ids.clone()
    labels[0, : 1 + len(tokenizer("The soup").input_ids)] = -100
    scorer = Scorer(Panel(lm=tiny_models["causal"]), ["perplexity"], continuations=True)
    found = scorer.score(Outputs(["The soup"], ["The soup was warm."])).figures["perplexity"]
    assert found.value == pytest.approx(model(ids, labels=labels).loss.exp().item(), rel=1e-4)


def test_j_multiplies_and_mixed_counts_only_hits(tiny_style, tiny_grammar, tiny_models, monkeypatch):
    def by_counting(classifier, texts):
        if classifier.name == tiny_grammar:
            return torch.tensor([[text.count("was was"), 0.5] for text in texts])
        return 3.0 * torch.tensor([[text.count("awful"), text.count("great")] for text in texts])

    monkeypatch.setattr(Classifier, "logits", by_counting)
    outputs = ["the soup was great.", "the soup was awful.", "the soup was was great, great and awful"]
    scorer = Scorer(Panel(tiny_style, tiny_grammar, bertscore=tiny_models["encoder"]))
    scores = scorer.score(Outputs(["the soup was awful."] * 3, outputs, ["positive"] * 3))
    rows = scores.rows
    assert rows["hit"].tolist() == [1, 0, 1]
    assert rows["kept"] == pytest.approx(np.maximum(0, (rows["bertscore"] - 0.83) / 0.17))
    assert rows["fine"].tolist() == [1, 1, 0]
    assert rows["j"][0] > 0
    assert rows["j"].tolist() == [rows["kept"][0], 0, 0]
    assert scores.figures["mixed"].value == 0.5


def test_a_judge_takes_names_indices_and_negations(tiny_style):
    aims = ["POSITIVE", "1", "not:negative", "not:positive", "0"]
    assert Judge(tiny_style, Runtime()).verdicts(["the soup was great."] * 5, aims)[0].tolist() == [1, 1, 1, 0, 0]
    assert Judge(tiny_style, Runtime(), ["sad", "glad"]).verdicts(["the soup was great."], ["glad"])[0] == 1
    with pytest.raises(UsageError, match="its labels are negative, positive"):
        Judge(tiny_style, Runtime()).verdicts(["the soup"], ["formal"])


def test_a_plot_typesets_its_scale_but_not_its_names(tmp_path):
    points = {name: (cost, intervals.Estimate(0.5, 0.4, 0.6)) for name, cost in (("$a_b$", 1), ("c", 1000))}
    quality_against_cost(points, "J", "seconds", tmp_path / "cost.svg")
    shown = "".join(ElementTree.parse(tmp_path / "cost.svg").getroot().itertext())
    assert ("$a_b$" in shown, shown.count("$")) == (True, 2)


def test_no_text_is_judged_twice(tiny_style):
    first = Judge(tiny_style, Runtime()).verdicts(["good", "bad"], ["positive"] * 2)[1]
    calls = METER.calls
    again = Judge(tiny_style, Runtime()).verdicts(["bad", "cold", "good", "cold"], ["positive"] * 4)[1]
    assert METER.calls == calls + 1
    assert again[[2, 0]].tolist() == first.tolist()


def test_the_cache_follows_a_models_content_not_its_place(tiny_style, tiny_grammar, tmp_path):
    folder = shutil.copytree(tiny_style, tmp_path / "judge")
    assert revision_of(str(folder)) == revision_of(tiny_style)
    shutil.copy(f"{tiny_grammar}/model.safetensors", folder)
    assert revision_of(str(folder)) != revision_of(tiny_style)


def test_a_damaged_cache_does_not_stop_the_scoring(tiny_style, tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache/scores.sqlite").write_text("not a database" * 100)
    assert Judge(tiny_style, Runtime()).verdicts(["the soup was great."], ["positive"])[0] == 1

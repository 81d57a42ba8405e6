import pytest
import torch
import transformers

from retone import Options, Retoner
from retone.experts import BlackBox
from retone.sampling import Expert, Place, State
from retone.search.experts.distance import EditDistance, Hamming
from retone.search.experts.masked_lm import MaskedLMExpert
from retone.search.passage import passage_of
from retone.search.terms import rewriting_terms
from retone.styles.plan import Plan
from retone.testing import check_expert
from retone.text.prose import read_message
from retone.text.vocabulary import EMPTY

TEXT = "the soup was cold and the waiter was rude."


def setting(retoner, text=TEXT):
    """The experts that a transfer would use, by name, and the state that it would start from."""
    setup = retoner.setup_for(())
    passage = passage_of(setup, read_message(text, setup.language, ()).sentences[0])
    plan = Plan(setup, [setup.labellings[0].aim("positive")], Options())
    terms = rewriting_terms(plan, MaskedLMExpert(setup.models.masked))
    return {term.name: term.expert for term in terms}, State(passage, passage.source)


@pytest.fixture(scope="module")
def paper(tiny_style, tiny_config):
    return Retoner(tiny_style, preset="paper", config=tiny_config, precision="fp32")


@pytest.mark.parametrize("name", ["classifier", "clauses", "fluency", "fit", "edit_distance", "similarity"])
def test_built_in_experts_keep_the_contract(retoner, name):
    check_expert(setting(retoner)[0][name])


def test_fluency_can_do_without_the_causal_model(tiny_style, tiny_models):
    config = {"models": {**tiny_models, "causal": "/no/such"}}
    assert Retoner(tiny_style, config=config, language="de").transfer("Soup awful.", "positive").status == "changed"


def test_check_expert_catches_an_energy_that_depends_on_its_batch():
    class Centred(Expert):
        def energy(self, states):
            lengths = torch.tensor([float(len(state.text)) for state in states])
            return lengths - lengths.mean()

    check_expert(BlackBox(lambda texts: [len(text) for text in texts]))
    with pytest.raises(AssertionError, match="rest of the batch"):
        check_expert(Centred())


@pytest.mark.parametrize(("text", "old"), [(TEXT, "cold"), ("the soup was coldly served", "coldly")])
def test_the_classifiers_slope_matches_finite_differences(tiny_style, tiny_models, text, old):
    """A word's gradient is taken through its pieces: all of them move together."""
    config = {"models": tiny_models, "experts": {"classifier": {"slope": "gradient", "margin": 0}}}
    experts, state = setting(Retoner(tiny_style, preset="words", config=config, precision="fp32"), text)
    slot = state.units.index(state.space.unit(old))
    units = torch.tensor([state.space.unit(word) for word in (old, "great", "room")])
    (slopes,) = experts["classifier"].slopes([Place(state, slot)], [units])

    model = transformers.AutoModelForSequenceClassification.from_pretrained(tiny_style).double()
    tokenizer, table = transformers.AutoTokenizer.from_pretrained(tiny_style), model.get_input_embeddings().weight
    ids, pieces = tokenizer(text).input_ids, tokenizer(old, add_special_tokens=False).input_ids
    moving = torch.tensor([token in pieces for token in ids])[:, None]

    def energy(shift):
        return -model(inputs_embeds=(table[ids] + moving * shift)[None]).logits[0].log_softmax(0)[1].item()

    assert experts["classifier"].energy([state]).item() == pytest.approx(energy(0), abs=1e-5)
    for word, slope in zip(("great", "room"), slopes[1:] - slopes[0], strict=True):
        step = 1e-6 * (table[tokenizer.convert_tokens_to_ids(word)] - table[pieces].mean(0))
        assert slope.item() == pytest.approx((energy(step) - energy(-step)) / 2e-6, rel=1e-2, abs=1e-7)


def test_the_masked_lm_energy_is_minus_the_sum_of_raw_masked_logits(paper, tiny_models):
    experts, state = setting(paper)
    model = transformers.AutoModelForMaskedLM.from_pretrained(tiny_models["masked"])
    ids = transformers.AutoTokenizer.from_pretrained(tiny_models["masked"])(TEXT).input_ids
    logits = [model(torch.tensor([[*ids[:i], 4, *ids[i + 1 :]]])).logits[0, i] for i in range(1, len(ids) - 1)]
    expected = -sum(row[token] for row, token in zip(logits, ids[1:], strict=False))
    assert experts["masked_lm"].energy([state]).item() == pytest.approx(expected.item(), abs=1e-4)
    (slopes,) = experts["masked_lm"].slopes([Place(state, 3)], [torch.tensor([20, 90])])
    assert torch.allclose(slopes, -logits[3][[20, 90]], atol=1e-5)


def test_hammings_slope_is_exact(paper):
    _, source = setting(paper)
    state, units = source.put({3: 90, 5: 91}), torch.tensor([source.units[3], 90, 92])
    (slopes,) = Hamming().slopes([Place(state, 3)], [units])
    assert (
        (slopes + 1).tolist() == Hamming().energy([state.put({3: int(unit)}) for unit in units]).tolist() == [1, 2, 2]
    )


def test_edit_distance_counts_words_not_slots(retoner):
    _, state = setting(retoner)
    moved = state.put({6: state.units[7], 7: EMPTY})  # "cold" deleted, and inserted again in the same place
    assert EditDistance().energy([moved, state.put({6: state.space.unit("very"), 17: EMPTY})]).tolist() == [0, 2]


def test_a_half_turned_sentence_pays_for_its_other_clause(retoner):
    experts, state = setting(retoner)
    half = state.put({7: state.space.unit("warm")})
    none, one, both = experts["clauses"].energy([state, half, half.put({17: state.space.unit("kind")})]).tolist()
    assert none > one > both == 0
    assert experts["clauses"].salience([half])[0].argmax() == 17


@pytest.mark.parametrize(
    ("table", "formula"),
    [
        ({}, lambda logits: (1 + (2 - logits[1] + logits[0]).exp()).log()),
        ({"margin": 0}, lambda logits: -logits.log_softmax(0)[1]),
        ({"margin": 0, "energy": "logit"}, lambda logits: -logits[1]),
    ],
    ids=["default", "-log p", "raw logit"],
)
def test_each_form_of_the_papers_classifier_energy_and_its_slopes(tiny_style, tiny_models, table, formula):
    config = {"models": tiny_models, "experts": {"classifier": table}}
    experts, state = setting(Retoner(tiny_style, preset="paper", config=config, precision="fp32"))
    model = transformers.AutoModelForSequenceClassification.from_pretrained(tiny_style)
    inputs = transformers.AutoTokenizer.from_pretrained(tiny_style)(TEXT, return_tensors="pt")
    embedded = model.get_input_embeddings()(inputs.input_ids).detach().requires_grad_()
    energy = formula(model(inputs_embeds=embedded).logits[0])
    assert float(experts["classifier"].energy([state])) == pytest.approx(energy.item(), abs=1e-4)

    gradient = torch.autograd.grad(energy, embedded)[0][0, 4]
    for words in (("great", "room"), ("soup", "great")):  # the second has one piece that is known and one that is new
        units = torch.tensor([*map(state.space.unit, words)])
        expected = model.get_input_embeddings()(units) @ gradient
        assert torch.allclose(experts["classifier"].slopes([Place(state, 3)], [units])[0], expected, atol=1e-4)

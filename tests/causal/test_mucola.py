import pytest
import torch
import transformers

from retone import Retoner
from retone.errors import ModelError, UsageError
from retone.models.memo import Memo
from retone.models.meter import METER
from retone.models.runtime import Runtime
from retone.models.soft_tokens import TiedModel, loss_gradients
from retone.results import apply_edits
from retone.sampling import Energy, State, Term
from retone.sampling.runner import run_chains, start_chains
from retone.sampling.schedules import constant
from retone.search.continuous import (
    Constraint,
    ContinuousLangevin,
    Layout,
    Slope,
    TokenGrid,
    damped_weight,
    noise_level,
)
from retone.search.mucola import _lay_out, mucola_models
from retone.search.passage import passage_of
from retone.settings.mucola import MucolaOptions
from retone.testing import Toy

LINE = torch.arange(4.0)[:, None]  # four rows of width one


class Linear:
    """`slope` times the sum of the free positions' embeddings."""

    def __init__(self, slope):
        self.slope = slope

    def slopes(self, points):
        return [
            Slope(self.slope * sum(tokens[i] for i in layout.free), torch.full((len(layout.free), 1), self.slope))
            for layout, tokens in points
        ]


def descend(bound, steps=300):
    """The loss pulls toward row 0, and the constraint is that the free position's row is at least `-bound`."""
    toy = Toy(source=(1, 0, 1), editable=(1,))
    energy = Energy([Term("toy", toy)])
    layout = Layout(toy.source, {1: 0}, lambda tokens: State(toy, tokens))
    tuning = MucolaOptions(first_noise=0.01, last_noise=0.01)
    parts = Linear(1.0), [Constraint(Linear(-1.0), bound)], TokenGrid(LINE, [torch.arange(4)]), lambda _: layout
    kernel = ContinuousLangevin(energy, *parts, tuning, steps)
    (walk,) = run_chains(kernel, start_chains(energy, [State(toy, toy.source)], [(0,)]), constant(0.25), steps)
    return walk.chain


def test_the_multiplier_grows_until_the_constraint_beats_the_loss():
    chain = descend(-2)
    assert chain.state.units in [(1, 2, 1), (1, 3, 1)]
    assert chain.memory.multipliers[0] > 1
    assert chain.done
    assert chain.age < 140


def test_a_chain_with_no_answer_waits_longer_and_reports_where_it_got_to():
    chain = descend(-10)
    assert not chain.memory.answered
    assert chain.state.units == (1, 3, 1)
    assert 140 <= chain.age < 150
    assert descend(-10, steps=10).state.units == (1, 3, 1)


def test_a_rewrite_takes_any_text_that_meets_the_constraints_and_generation_waits(mucola):
    retoner = mucola()
    assert [s.sampler.options["streak"] for s in (retoner.settings, retoner.generation_settings)] == [1, 5]


def test_a_new_first_token_does_not_keep_the_old_words_ending(mucola):
    setup = mucola().setup_for(())
    passage, speller = passage_of(setup, setup.read("the soup was coldish").sentences[0]), mucola_models(setup).speller
    layout = _lay_out(speller, State(passage, passage.source))
    first = [speller.spellings[token] for token in layout.start].index(" cold")
    assert first < len(layout.start) - 1
    tokens = (*layout.start[:first], speller.spellings.index(" warm"), *layout.start[first + 1 :])
    assert (layout.state(layout.start).text, layout.state(tokens).text) == ("the soup was coldish", "the soup was warm")


def test_the_weights_and_the_noise_follow_the_published_schedule():
    assert damped_weight(1, 5, 0.1) == pytest.approx(1.5)
    assert damped_weight(1, -5, 0.1) == pytest.approx(0.5)
    assert damped_weight(1, -20, 0.1) == 1
    levels = [noise_level(step, MucolaOptions()) for step in (0, 25, 50, 200)]
    assert levels == pytest.approx([0.5, (0.5 * 0.05) ** 0.5, 0.05, 0.05])


def test_snapping_finds_the_nearest_of_the_allowed_rows_and_the_starting_one():
    table = torch.randn(50, 8, generator=torch.Generator().manual_seed(0))
    sets = [torch.arange(0, 20), torch.arange(20, 40)]
    layout = Layout((45, 46, 47, 48), {0: 0, 1: 1, 3: 1}, None)
    for wanted in (table[[3, 46, 5]] + 0.1, table[[30, 21, 49]] * 1.5):
        (point,) = TokenGrid(table, sets).snap([layout], [wanted])
        assert point.tokens[2] == 47
        for vector, (position, number) in zip(wanted, layout.free.items(), strict=True):
            rows = [*sets[number].tolist(), layout.start[position]]
            assert point.tokens[position] == min(rows, key=lambda row: torch.dist(table[row], vector))


def test_the_loss_gradient_is_that_of_a_softmax_whose_own_row_moves_too(writer):
    model = transformers.AutoModelForCausalLM.from_pretrained(writer).requires_grad_(False)
    table, rows = model.get_input_embeddings().weight, [[300, 310, 320, 330], [305, 306]]
    for row, (loss, gradient) in zip(rows, loss_gradients(TiedModel(writer, Runtime()), rows, [1, 1]), strict=True):
        soft = table[row].requires_grad_()
        hidden = model.base_model(inputs_embeds=torch.cat([table[[1]], soft])[None]).last_hidden_state[0]
        tables = {i: torch.cat([table[: row[i]], soft[i, None], table[row[i] + 1 :]]) for i in range(1, len(row))}
        expected = -sum((own @ hidden[i]).log_softmax(0)[row[i]] for i, own in tables.items())
        assert loss == pytest.approx(expected.item(), rel=1e-4)
        assert torch.allclose(gradient, torch.autograd.grad(expected, soft)[0], atol=1e-3)


@pytest.fixture(scope="module")
def mucola(mucola_style, tiny_models):
    def make(pick="best", **config):
        # The tiny embeddings lie far closer together than GPT-2's, so steps and noise shrink to match.
        options = {"first_noise": 0.3, "drift": 1.0, "max_step_size": 0.05, "patience": 8, "margin": 1}
        sampler = {"steps": 60, "step_size": 0.05, "options": options, "pick": pick}
        return Retoner(mucola_style, preset="mucola", config={"models": tiny_models, "sampler": sampler, **config})

    return make


def test_it_turns_labels_in_a_batch_as_it_does_alone(mucola):
    texts, retoner = ["the soup was bad.", "this room was very dirty.", "a waiter was rude."], mucola()
    results = list(retoner.transfer_many(texts, "positive"))
    assert sum(result.status == "changed" for result in results) >= 2
    assert retoner.transfer(texts[0], "positive").output == results[0].output


def test_the_users_text_survives(mucola):
    text = "We paid $12 at https://a.io/x 😀,  and the soup was awful."
    result = mucola("last").transfer(text, "positive", keep="soup", avoid=["good", "great"], max_edits=2)
    assert apply_edits(text, result.edits) == result.output
    assert all(part in result.output for part in ("$12", "https://a.io/x 😀,  ", "soup"))
    assert 0 < len(result.edits) <= 2
    assert all(edit.new.replace(" ", "").isalpha() for edit in result.edits)
    assert not {"good", "great"} & set(result.output.lower().split())


def test_no_gradient_is_computed_twice(mucola, monkeypatch):
    def run(retoner):
        before = METER.calls
        return retoner.transfer("the soup was bad.", "positive").output, METER.calls - before

    output, calls = run(mucola())
    monkeypatch.setattr(Memo, "__call__", lambda self, keys: list(self._compute(list(keys))) if keys else [])
    plain_output, plain_calls = run(mucola())
    assert output == plain_output
    assert calls < plain_calls


def test_a_wrong_folder_or_option_is_refused_at_once(tiny_style, mucola_style):
    with pytest.raises(ModelError, match="retone train --mucola"):
        Retoner(tiny_style, preset="mucola")
    with pytest.raises(UsageError, match="nois"):
        Retoner(mucola_style, preset="mucola", config={"sampler": {"options": {"nois": 1}}})

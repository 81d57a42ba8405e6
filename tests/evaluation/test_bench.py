import json
import random
import re
from collections import Counter
from functools import partial
from pathlib import Path

import pytest
import tiny
import torch
import transformers

from retone.api import Retoner
from retone.cli.commands import bench as bench_command
from retone.drafters import prompts
from retone.errors import ModelError
from retone.evaluation.bench import fitted, rival, speed
from retone.evaluation.bench.suites import spread
from retone.evaluation.identity import revision_of
from retone.evaluation.intervals import Estimate
from retone.evaluation.judges import Judge
from retone.evaluation.plots import quality_against_cost
from retone.models.runtime import Runtime
from retone.training.judge import JudgeRecipe
from retone.training.recipe import Recipe

TURNS = [("bad", "good", "positive"), ("clean", "dirty", "negative")]


@pytest.fixture(autouse=True)
def data(tmp_path, tiny_yardstick):
    rows = [(f"the {t} was {old} .", to, f"the {t} was {new} .") for old, new, to in TURNS for t in tiny.THINGS[:10]]
    labelled = [
        (text, label) for label in ("negative", "positive") for text in tiny.sentences(label, 30, random.Random(0))
    ]
    for name in ("yelp", "paradetox"):
        folder = tmp_path / "data" / name
        folder.mkdir(parents=True)
        (folder / "test.tsv").write_text("\n".join(map("\t".join, [("text", "target", "reference0"), *rows])))
        for file in ("train.tsv", "judge.tsv"):
            (folder / file).write_text("\n".join(map("\t".join, [("text", "label"), *labelled])))
    (tmp_path / "data/yelp/outputs").mkdir()
    (tmp_path / "data/yelp/outputs/half.txt").write_text("".join(f"{rows[n % 10][2]}\n" for n in range(20)))


@pytest.fixture
def bench(command, tiny_style, tiny_config, judge_flags):
    common = f"--data data --style {tiny_style} --config {tiny_config} --precision fp32 {judge_flags}"
    return lambda name, line: command(f"bench {name} {common} {line}")


def saved_rows():
    (file,) = Path("cache/runs").iterdir()
    return [record["row"] for record in map(json.loads, file.read_text().splitlines()) if "row" in record]


def test_smaller_samples_lie_inside_larger_ones_and_cover_both_labels():
    rows = list(range(1000))
    assert spread(rows, 100) == rows[::10]
    assert set(spread(rows, 50)) < set(spread(rows, 100)) < set(spread(rows, 500))
    assert spread(rows, None) == spread(rows, 5000) == rows


def test_presets_are_scored_beside_the_baselines_on_the_same_rows(bench):
    Path("mine.toml").write_text('extends = "default"\nsampler.steps = 1\n')
    systems = json.loads(bench("yelp", "--limit 4 --preset default --preset mine.toml --json").out)["systems"]
    hits = {name: system["metrics"]["hit"]["value"] for name, system in systems.items()}
    assert list(hits) == ["default", "mine", "copy the input", "people", "half (published)"]
    assert [hits["copy the input"], hits["people"], hits["half (published)"]] == [0, 1, 0.5]
    assert hits["default"] > 0.5
    assert "bleu" not in systems["people"]["metrics"]
    assert systems["default"]["cost"]["model_calls"] > 1
    assert systems["default"]["cost"]["passes"] > 0


def test_a_stopped_run_goes_on_from_its_saved_rows(bench, monkeypatch):
    whole = Retoner.run

    def stopping(self, requests, task):
        for result in whole(self, requests, task):
            if result.row == 10:
                raise KeyboardInterrupt
            yield result

    with monkeypatch.context() as patch:
        patch.setattr(Retoner, "run", stopping)
        assert bench("yelp", "--limit 4").code == 130
    assert saved_rows() == [0, 5]
    outcome = bench("yelp", "--limit 4")
    assert saved_rows() == [0, 5, 10, 15]
    assert "| copy the input" in outcome.out


def test_other_settings_make_another_run_and_fresh_discards_one(bench):
    for flags in ("--limit 4", "--limit 2 --fresh"):
        assert bench("detox", f"{flags} --metrics hit").code == 0
    assert saved_rows() == [0, 10]
    bench("detox", "--limit 2 --metrics hit --seed 1")
    assert len(list(Path("cache/runs").iterdir())) == 2


def test_a_line_cut_short_loses_only_its_own_row(bench):
    bench("yelp", "--limit 2 --metrics hit")
    (file,) = Path("cache/runs").iterdir()
    file.write_bytes(file.read_bytes()[:-9])
    assert "1 of 2 rows are saved" in bench("yelp", "--limit 2 --metrics hit").err
    assert "2 of 2 rows are saved" in bench("yelp", "--limit 2 --metrics hit").err


def test_a_judge_is_fitted_once_where_the_published_one_does_not_download(tmp_path, monkeypatch, tiny_models):
    def unreachable(name):
        raise ModelError(name)

    monkeypatch.setattr(fitted, "revision_of", unreachable)
    monkeypatch.setitem(fitted._JUDGES, "yelp", ("published", "judge.tsv", JudgeRecipe(tiny_models["masked"])))
    folder = fitted.judge_of("yelp", tmp_path / "data")
    assert Judge(folder, Runtime()).labels == ["negative", "positive"]
    revision = revision_of(folder)
    monkeypatch.setattr(fitted, "fit_judge", lambda *arguments: pytest.fail("fitted twice"))
    assert revision_of(fitted.judge_of("yelp", tmp_path / "data/yelp")) == revision


def test_with_no_style_one_is_trained(command, tiny_config, tiny_models, monkeypatch):
    monkeypatch.setattr(bench_command, "Recipe", partial(Recipe, tiny_models["masked"], budget=300))
    line = f"bench yelp --data data --config {tiny_config} --limit 1 --metrics internal --json"
    assert "style style-yelp-" in json.loads(command(line).out)["signature"]["default"]


def test_table1_says_how_long_it_will_take_and_fits_the_papers_guide_once(papers):
    Path("paper").mkdir()  # a folder of that name is no guide
    first, second = papers("table1 --limit 2"), papers("table1 --limit 2")
    assert first.err.index("2 rows take about") < first.err.index("Fitting")
    assert ("Fitting" in second.err, second.err.count("2 of 2 rows are saved")) == (False, 3)
    for system in ("paper", "mix-and-match", "mucola", "half (published)", "the paper's sampler"):
        assert f"| {system} " in second.out
    (manifest,) = Path("cache/models").glob("style-*/retone.json")
    assert json.loads(manifest.read_text())["training"]["paper"]


@pytest.fixture
def papers(command, tiny_models, judge_flags, monkeypatch):
    recipe = partial(Recipe, tiny_models["masked"], budget=300, mucola_lm=tiny_models["causal"])
    monkeypatch.setattr(bench_command, "Recipe", recipe)
    Path("short.toml").write_text(
        f"models.masked = {json.dumps(tiny_models['masked'])}\nsampler = {{ steps = 2, chains = 1 }}\n"
    )
    return lambda line: command(f"bench {line} --data data --config short.toml --precision fp32 {judge_flags}")


def test_one_command_makes_the_papers_four_tables_and_resumes(papers, monkeypatch):
    line = "paper --limit 2 --rows paper=5 --guides 2 --guide-rows 3 --prompts 1 --samples 2"
    first = papers(f"{line} --json")
    assert first.code == 0, first.err
    report = json.loads(first.out)
    grids = {title: {row[0]: row[1:] for row in rows} for title, (_, rows) in report["tables"].items()}
    others, systems = ["copy the input", "people", "half (published)"], ["paper", "mix-and-match", "mucola"]
    assert [*grids["Table 1, on 5 rows"]] == ["paper", *others]
    assert [*grids["Table 1, on 2 rows"]] == [*systems, *others]
    assert sum(report["figures"]["Table 1, on 2 rows"]["systems"]["paper"]["statuses"].values()) == 2
    by_guide = "Table 1 for paper under 2 guides, on 3 rows"
    assert [*grids[by_guide]] == ["guide 0", "guide 1", "lowest to highest"]
    assert len({report["figures"][by_guide]["signature"][f"guide {n}"].split("@")[1] for n in (0, 1)}) == 2
    _, transfer, generation = (rows for title, rows in grids.items() if title.startswith("Table 3"))
    assert [*transfer][:3] == [*generation] == systems
    assert all(cell for system in systems for cell in (*transfer[system], *generation[system]))
    printed, *ours = grids["Table 2"]["The associates program is no longer an option."]
    assert (printed, len(ours)) == ("The associates program is quite welcome an option.", 3)
    assert [text[:12].lower() for text in grids["Table 4"]["The country"]] == ["the country "] * 4
    monkeypatch.delattr(Retoner, "run")
    assert re.findall("### (.*)", papers(line).out) == [*grids]


@pytest.mark.parametrize("rows", ["mine=3", "paper=0", "paper=many", "3"])
def test_a_wrong_row_count_is_refused_before_any_fitting(papers, rows):
    assert "--rows takes one of paper, mix-and-match, mucola" in papers(f"paper --rows {rows}").err
    assert not Path("cache/models").exists()


def test_the_curve_varies_each_form_of_the_classifiers_energy_on_dev_rows(papers, tiny_style):
    Path("data/yelp/test.tsv").rename("data/yelp/dev.tsv")
    outcome = papers(
        f"curve --style {tiny_style} --limit 2 --weight 400 --weight 50 --margin 1 --plot curve.svg --json"
    )
    systems = json.loads(outcome.out)["systems"]
    points = {"margin 1": ["margin", 1, 200], "weight 50": ["logit", 0, 50], "weight 400": ["logit", 0, 400]}
    assert [*systems] == [*(f"paper, {name}" for name in points), "copy the input", "people"]
    for name, wanted in points.items():
        header = json.loads(Path(systems[f"paper, {name}"]["file"]).read_text().splitlines()[0])
        assert [header["settings"]["experts"]["classifier"][key] for key in ("energy", "margin", "weight")] == wanted
    drawn = Path("curve.svg").read_text()
    assert all(label in drawn for label in ("as the paper prints it", "paper, margin", "paper, weight", "400"))


def test_speed_plots_j_against_cost(bench):
    found = json.loads(bench("speed", "--preset default --limit 2 --plot cost.svg --json").out)
    assert "j" in found["systems"]["default"]["metrics"]
    assert "BERT passes a sentence" in Path("cost.svg").read_text()


def test_one_preset_is_plotted_whatever_its_cost(tmp_path):
    cost = (3423.980710172716 + 0.2539385254808713) / 2  # its logarithm does not round back to it
    quality_against_cost({"default": (cost, Estimate(0.6, 0.6, 0.6))}, "J", "passes", tmp_path / "cost.svg")
    assert "passes a sentence" in (tmp_path / "cost.svg").read_text()


def test_speed_draws_a_readers_acceptance_for_a_preset_and_its_rival(bench, monkeypatch, tiny_drafter, tiny_config):
    Path("models.toml").write_text(Path(tiny_config).read_text().replace('drafters = ["words"]', ""))
    Path("mine.toml").write_text(f"drafters = {json.dumps([tiny_drafter])}\nwords.use_cues = false")
    monkeypatch.setattr(prompts, "preamble", lambda *_: "")  # the tiny model's window is short
    prompted, drawn = f"prompted {Path(tiny_drafter).name}", {}
    marks = [("mine", mark) for mark in "AAAS-"] + [(prompted, mark) for mark in "AGMS"] + [("people", "A")]
    Path("marks.jsonl").write_text("".join(json.dumps({"system": s, "mark": m}) + "\n" for s, m in marks))
    monkeypatch.setattr(speed, "in_new_process", lambda function, *arguments: function(*arguments))
    monkeypatch.setattr(speed, "time_python", lambda arguments: 2.0 if "retone" in arguments else 4.0)
    monkeypatch.setattr(speed, "quality_against_cost", lambda points, *_: drawn.update(points))
    line = "--checks rival --limit 2 --readings marks.jsonl --plot cost.svg --json --config models.toml --preset"
    outcome = bench("speed", f"{line} mine.toml")
    assert outcome.code == 0, outcome.err
    in_a_file, _, cold, _, million = json.loads(outcome.out)["timings"]
    assert {name: accepted.value for name, (_, accepted) in drawn.items()} == {"mine": 0.75, prompted: 0.25}
    assert (in_a_file["value"], cold["value"]) == (drawn["mine"][0] / drawn[prompted][0], 0.5)
    assert million["value"] * 3600 == pytest.approx(drawn["mine"][0] * 1e6)
    assert "no marks for the system 'fast'" in bench("speed", f"{line} fast").err


@pytest.mark.parametrize("target", ["polite", "negative"])
def test_the_chat_rival_writes_what_plain_generation_writes_for_each_text_alone(tmp_path, monkeypatch, target):
    model, tokenizer = tiny.causal("llama")
    tokenizer.chat_template = "{% for turn in messages %}{{ turn.content[:16] }}\n{% endfor %}"
    monkeypatch.setattr(rival, "native_bfloat16", lambda device: False)
    prompted, texts = rival.Rival(tiny.save(tmp_path, model, tokenizer), chat=True), ["the soup was cold", "awful"]
    before, after = prompted._prompt(target).split("\0")
    for text, found in zip(texts, prompted.rewrite(texts, target), strict=True):
        ids = [token for part in (before, text + after) for token in tokenizer.encode(part, add_special_tokens=False)]
        written = model.eval().generate(torch.tensor([ids]), do_sample=False, max_new_tokens=8)[0, len(ids) :]
        assert found[:12] == tokenizer.decode(written, skip_special_tokens=True).strip()[:12] != ""


def test_the_rival_multiplies_as_the_model_that_a_user_loads(tmp_path):
    model, tokenizer = tiny.causal("llama")
    prompted = rival.Rival(tiny.save(tmp_path, model, tokenizer))

    def products():
        prompted._examples.clear()
        with torch.profiler.profile() as profile:
            prompted.rewrite(["the soup was cold", "the bed was bad"], "positive")
        return Counter(event.name for event in profile.events() if event.name.endswith("mm"))

    ours = products()
    prompted._model = transformers.AutoModelForCausalLM.from_pretrained(tmp_path, dtype=prompted._model.dtype)
    assert ours == products() != {}


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        ("yelp", "--split dev", "dev.tsv"),
        ("yelp", "--preset nonsense", "Unknown preset"),
        ("speed", "--readings marks.jsonl", "needs --plot"),
        ("speed", "--checks warmth", "--checks takes"),
        ("speed", "--readings data/yelp/test.tsv --plot cost.svg", "a `system` and a `mark`"),
        ("speed", "--plot cost.txt", "--plot takes"),
    ],
)
def test_a_wrong_call_names_its_cause(bench, name, line, cause):
    outcome = bench(name, line)
    assert outcome.code == 2
    assert cause in outcome.err


def test_tone_sets_published_outputs_beside_ours(bench):
    Path("data/paradetox/outputs").mkdir()
    Path("data/paradetox/outputs/llm.txt").write_text("the soup was good .\n" * 20)
    outcome = bench("tone", "--to non-toxic --limit 4")
    assert outcome.code == 0
    assert all(part in outcome.out for part in ("| default", "llm (published)", "BLEU"))
    assert "'polite', 'formal'" in bench("tone", "--to rude").err


def test_counterfactuals_are_scored_under_each_goal_beside_people(command, tiny_style, tiny_config):
    rows = [
        (f"the {t} was bad . the room was dirty .", "positive", f"the {t} was good . the room was clean .")
        for t in tiny.THINGS[:4]
    ]
    Path("data/imdb").mkdir()
    Path("data/imdb/test.tsv").write_text("\n".join(map("\t".join, [("text", "target", "reference0"), *rows])))
    models = f"--style {tiny_style} --judge {tiny_style} --config {tiny_config} --precision fp32"
    outcome = command(f"bench counterfactual --data data {models} --metrics internal,word_edits --json")
    found = {
        name: [system["metrics"][key]["value"] for key in ("internal", "word_edits")]
        for name, system in json.loads(outcome.out)["systems"].items()
    }
    assert (found.pop("copy the input"), found.pop("people")) == ([0, 0], [1, 2])
    assert [name.split(", ")[1] for name in found] == ["boundary", "verdict"]
    (crossed, few), (turned, more) = found.values()
    assert crossed == turned == 1
    assert 0 < few <= more


def test_speed_times_a_drafting_preset_beside_the_prompt(bench, monkeypatch, tiny_config, tmp_path):
    llama, tokenizer = tiny.causal("llama")
    tokenizer.model_max_length = 2048
    Path("drafting.toml").write_text(
        Path(tiny_config).read_text().replace('"words"', json.dumps(tiny.save(tmp_path / "llama", llama, tokenizer)))
    )
    monkeypatch.setattr(speed, "in_new_process", lambda function, *arguments: function(*arguments))
    monkeypatch.setattr(speed, "time_python", lambda arguments: 4.0 if "rival" in arguments[1] else 1.0)
    monkeypatch.setattr(speed, "SINGLE_SENTENCES", 1)
    outcome = bench("speed", "--config drafting.toml --preset default --limit 2 --checks rival --json")
    ratios = {timing["what"].split(": ")[1]: timing["value"] for timing in json.loads(outcome.out)["timings"]}
    assert [*ratios] == [
        "a text in a file of 2",
        "one text",
        "a cold start",
        "peak memory",
        "a million texts",
    ]
    assert ratios["a cold start"] == 0.25

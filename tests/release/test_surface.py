"""What a program written against release 7f8ddf7 may use. A name that its docs or examples show must stay."""

import dataclasses
import inspect
from importlib import import_module

import pytest
import typer

from retone import Options, Request, Result, Style
from retone.cli import build_app
from retone.evaluation.metrics import METRICS
from retone.server.app import build_app as server_app
from retone.server.limits import Limits
from retone.settings import load_settings

SIGNATURES = {
    "retone:Retoner": "style preset config experts lm language device precision trust_remote_code",
    "retone:Retoner.transfer": "self text to options",
    "retone:Retoner.transfer_many": "self texts to options",
    "retone:Retoner.generate": "self prompt to options",
    "retone:Retoner.run": "self requests task",
    "retone:Style": None,
    "retone:Result": None,
    "retone.sampling:Chain": "state energy key rng age done memory",
    "retone.sampling:Expert": None,
    "retone.sampling:Expert.energy": "self states",
    "retone.sampling:Expert.slopes": "self places units",
    "retone.sampling:Expert.salience": "self states",
    "retone.sampling:Info": "accepted found",
    "retone.sampling:Kernel": None,
    "retone.sampling:Kernel.step": "self chains step_size",
    "retone.sampling:Move.reversed": "self",
    "retone.sampling:Space.spans": "self units",
    "retone.sampling:Space.spell": "self unit",
    "retone.sampling:State": "space units",
    "retone.sampling:State.text": None,
    "retone.sampling:State.source": None,
    "retone.sampling:Term": "name expert weight stage enough finalists least",
    "retone.sampling.langevin:Langevin": "energy candidates cap distance escape spread scale",
    "retone.sampling.langevin:Langevin.draw": "self chains step_size",
    "retone.sampling.langevin:Langevin.log_probabilities": "self moves step_size",
    "retone.experts:BlackBox": "score",
    "retone.testing:check_expert": "expert texts tolerance",
    "retone.testing:check_kernel": "make exact step_size chains",
    "retone.files:open_table": "path options expect",
    "retone.files:Table.column": "self name flag",
    "retone.files:Table.texts": "self columns",
    "retone.training.style:train_style": "pairs output recipe overwrite",
    "retone.evaluation.metrics:Panel": "judge grammar style bertscore lm judge_labels style_labels device",
    "retone.evaluation.scoring:Outputs": "sources outputs targets reference numbered_references groups",
    "retone.evaluation.scoring:Scorer": "panel metrics",
    "retone.evaluation.scoring:Scorer.score": "self outputs",
    "retone.cli.loop:run_job": "job",
}
FIELDS = {
    Style: "model labels revision threshold activation",
    Request: "text to row options",
    Result: "text target output status row sample probability_before probability_after aims edits windowed error "
    "reason warnings explanation alternatives trace",
}
OPTIONS = (
    "samples seed strength keep keep_regex avoid max_edits verify min_similarity on_fail explain trace tokens "
    "full_sentence include"
)
STYLE = "style labels revision threshold activation language trust-remote-code"
READ = "format encoding delimiter quotes no-quotes header-line sheet"
RUN = "preset config device precision"
ROWS = (
    "to to-column samples seed strength avoid avoid-file ray ray-workers input column output overwrite limit only json "
    "trace no-escape"
)
JUDGE = "judge judge-labels grammar bertscore lm metrics"
BENCH = f"{RUN} data limit style seed fresh json"
SUITE = f"{BENCH} {JUDGE} split"
FLAGS = {
    "transfer": f"{STYLE} {READ} {RUN} {ROWS} keep keep-regex keep-file max-edits verify "
    "min-similarity on-fail explain",
    "generate": f"{STYLE} {READ} {RUN} {ROWS} tokens full-sentence include lm",
    "probe": f"{STYLE} {READ} {RUN} column limit report overwrite json seed",
    "train": f"{READ} output base column label-column language budget learning-rate mucola mucola-lm seed device "
    "overwrite",
    "evaluate": f"{READ} {JUDGE} source style labels to to-column column output-column report overwrite json device",
    "serve": f"{STYLE} {RUN} host port max-characters max-queue",
    "bench yelp": SUITE,
    "bench detox": SUITE,
    "bench tone": f"{SUITE} to",
    "bench counterfactual": f"{SUITE} set",
    "bench table1": SUITE,
    "bench speed": f"{SUITE} checks readings plot overwrite",
    "bench generate": f"{BENCH} to judge grammar lm best-of no-best-of",
    "bench samplers": f"{BENCH} calls plot overwrite",
}
ROUTES = {
    "/v1/transfer": "to style seed texts samples strength keep keep_spans avoid max_edits "
    "min_similarity on_fail explain",
    "/v1/generate": "to style seed prompts samples strength tokens full_sentence include avoid",
    "/v1/trace": "to style seed text sampler steps",
}


@pytest.mark.parametrize("path", SIGNATURES)
def test_a_call_keeps_its_arguments_in_order_and_any_new_one_is_optional(path):
    module, name = path.split(":")
    found = import_module(module)
    for part in name.split("."):
        found = getattr(found, part)
    if SIGNATURES[path] is not None:
        released, parameters = SIGNATURES[path].split(), inspect.signature(found).parameters.values()
        positional = [one.name for one in parameters if one.kind == one.POSITIONAL_OR_KEYWORD and one.name in released]
        assert positional == released[: len(positional)] == [one.name for one in parameters][: len(positional)]
        assert set(released) <= {one.name for one in parameters}
        assert all(one.default is not one.empty for one in parameters if one.name not in released)


def test_records_keep_their_fields_in_order():
    for record, names in FIELDS.items():
        assert [field.name for field in dataclasses.fields(record)][: len(names.split())] == names.split()
    assert set(OPTIONS.split()) <= Options.model_fields.keys()


@pytest.mark.parametrize("name", FLAGS)
def test_a_command_keeps_its_flags(name):
    command = typer.main.get_command(build_app())
    for word in name.split():
        command = command.commands[word]
    present = {flag for parameter in command.params for flag in (*parameter.opts, *parameter.secondary_opts)}
    assert {f"--{flag}" for flag in FLAGS[name].split()} <= present


@pytest.mark.parametrize("language", ["en", "de"])
@pytest.mark.parametrize("preset", ["default", "fast", "sample", "paper", "mix-and-match", "mucola"])
def test_every_preset_loads_in_every_language(preset, language):
    assert load_settings(preset, language=language).experts.classifier.weight > 0


def test_the_server_keeps_its_routes_and_their_fields():
    document = server_app({}, None, Limits(), None).openapi()
    assert all("get" in document["paths"][path] for path in ("/v1/styles", "/healthz"))
    for path, names in ROUTES.items():
        reference = document["paths"][path]["post"]["requestBody"]["content"]["application/json"]["schema"]["$ref"]
        schema = document["components"]["schemas"][reference.rpartition("/")[2]]
        assert set(names.split()) <= schema["properties"].keys()
        assert set(schema["required"]) <= {"to", "text", "texts", "prompts"}


def test_the_measures_keep_their_names():
    released = "j hit internal fine bertscore kept mixed word_edits hamming bleu_paper bleu perplexity distinct_1 "
    assert set(f"{released} distinct_2 distinct_3 different".split()) <= METRICS.keys()

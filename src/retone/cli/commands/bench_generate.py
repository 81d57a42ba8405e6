"""`retone bench generate`."""

from __future__ import annotations

import json
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from retone.cli import options
from retone.cli.commands.bench import BenchFlags, Data, group
from retone.cli.commands.evaluate import Json, JudgeFlags
from retone.cli.console import harmless

OUTSIDE_LM = "HuggingFaceTB/SmolLM2-135M-Instruct"

_data, _run, _saving = (partial(options.flag, panel) for panel in ("Data", "Run", "Saved runs"))


def register(app: typer.Typer) -> None:
    group(app).command()(generate)


def generate(
    data: Data = None,
    input: Annotated[Path | None, _data("--input", "FILE", "Your own prompts instead, one a line.")] = None,
    limit: Annotated[int | None, _data("--limit", "N", "N evenly spaced prompts.", min=1)] = None,
    to: Annotated[list[str] | None, _data("--to", "AIM", "Repeats; negative and positive by default.")] = None,
    baselines: Annotated[
        bool, _data("--baselines/--no-baselines", None, "Add plain draws from the LM, and published outputs.")
    ] = True,
    best_of: Annotated[
        bool, _data("--best-of/--no-best-of", None, "Among those, the best of many draws. It doubles the time.")
    ] = True,
    presets: Annotated[list[str] | None, _run("--preset", "NAME_OR_FILE", "Repeats.")] = None,
    style: Annotated[str, _run("--style", "MODEL", "A model, `trained` (on train.tsv) or `untrained`.")] = "trained",
    base: Annotated[str | None, _run("--base", "MODEL", "The encoder that `trained` starts from.")] = None,
    samples: options.Samples = 20,
    tokens: Annotated[int | None, _run("--tokens", "N", "A fixed length; the published outputs have 12.")] = None,
    include: Annotated[list[str] | None, _run("--include", "WORD", "A word that each must hold. Repeats.")] = None,
    config: options.Config = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    precision: options.Precision = None,
    cost: Annotated[bool, _run("--cost/--no-cost", None, "Time a BERT pass before and after each run.")] = True,
    runs: Annotated[Path | None, _saving("--runs", "FOLDER", "Where rows are saved; by default the cache.")] = None,
    fresh: Annotated[bool, _saving("--fresh", None, "Discard these runs' saved rows, and start again.")] = False,
    judge: Annotated[str | None, _run("--judge", "MODEL", "A classifier of the style; Yelp's by default.")] = None,
    grammar: Annotated[str | None, _run("--grammar", "MODEL", "A CoLA classifier.")] = None,
    lm: Annotated[str, _run("--lm", "MODEL", "For perplexity: a model that guides no run.")] = OUTSIDE_LM,
    as_json: Json = False,
) -> None:
    """Continue the usual prompts in each style, beside plain draws and published systems."""
    from retone.evaluation.bench.generation import compare_generation, plain_baselines, published, read_prompts
    from retone.evaluation.bench.runs import Runner
    from retone.evaluation.bench.suites import data_file

    flags = BenchFlags(data, presets=presets, styles=[style], base=base, config=config, samples=samples, seed=seed)
    flags = replace(flags, device=device, precision=precision)
    sample = read_prompts(input or data_file(data, "prompts", "prompts.txt"), to or ["negative", "positive"], limit)
    asked = {"include": tuple(include or ()), **({} if tokens is None else {"tokens": tokens})}
    contenders = [replace(one, task="generate", options=asked) for one in flags.contenders("yelp", ["default"])]
    runner = Runner(sample, runs, fresh, cost)
    saved = [runner.run(contender) for contender in contenders]
    if baselines and contenders and contenders[0].load().generation_settings.experts.surprisal.weight:
        saved += plain_baselines(runner, contenders[0], saved[0], best_of=best_of)
    scorer = flags.scorer("yelp", JudgeFlags(judge=judge, grammar=grammar), ["hit", "fine"], saved)
    others = published(sample) if baselines and not (input or include) else {}
    report = compare_generation(sample, saved, others, scorer, lm, include or ())
    print(json.dumps(report.to_json(), indent=2) if as_json else harmless(report.markdown()))

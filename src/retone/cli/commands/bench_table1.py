"""`retone bench table1`."""

from __future__ import annotations

import json
from dataclasses import replace

import typer

from retone.cli import options
from retone.cli.commands.bench import PAPER, BenchFlags, group
from retone.cli.commands.evaluate import Json, JudgeFlags, comma_list
from retone.cli.console import harmless, say
from retone.evaluation.metrics import check_metrics


def register(app: typer.Typer) -> None:
    group(app).command()(table1)


@options.expand_groups
def table1(as_json: Json = False, *, flags: BenchFlags, judges: JudgeFlags) -> None:
    """From nothing to the paper's Table 1: fetch Yelp, fit the guide, run the sampler and its baselines, and score."""
    from retone.evaluation.bench import table1, yardstick
    from retone.evaluation.bench.comparison import compare
    from retone.models import int8
    from retone.models.runtime import Runtime

    metrics = check_metrics(comma_list(judges.metrics) or table1.MEASURES)
    flags = replace(flags, presets=flags.presets or [*table1.PASSES_A_ROW], styles=flags.styles or [PAPER])
    if not flags.precision and Runtime.choose(flags.device).device == "cpu" and int8.available():
        flags = replace(flags, precision="int8")  # float32 would take several times as long
    sample = flags.sample("yelp")
    say(table1.forecast(len(sample.sources), flags.presets or (), yardstick.seconds_per_pass()))
    others = sample.baselines(published=not flags.input and flags.split == "test")
    runs = flags.run(flags.contenders("yelp", ()), sample)
    found = compare(sample, runs, others, flags.scorer("yelp", judges, metrics, runs))
    printed = {"As the paper prints it, for all 1,000 rows and with its own judge": table1.printed()}
    print(json.dumps(found.to_json(), indent=2) if as_json else harmless(found.markdown(printed, quality=False)))

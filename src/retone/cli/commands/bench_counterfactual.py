"""`retone bench counterfactual`."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from retone.cli import options
from retone.cli.commands.bench import TRAINED, BenchFlags, group
from retone.cli.commands.evaluate import Json, JudgeFlags, comma_list
from retone.cli.console import harmless
from retone.errors import UsageError
from retone.evaluation.metrics import check_metrics
from retone.settings.styles import DEFAULT_STYLE

if TYPE_CHECKING:
    from retone.evaluation.bench.suites import Sample

_GOALS = ("boundary", "verdict")


def register(app: typer.Typer) -> None:
    group(app).command()(counterfactual)


@options.expand_groups
def counterfactual(
    suite: Annotated[
        Literal["imdb", "snli"], options.flag("Data", "--set", None, "Whole reviews, or the hypotheses of pairs.")
    ] = "imdb",
    goals: Annotated[
        list[str] | None, options.flag("Run", "--goal", "GOAL", "boundary or verdict; for imdb, by default both.")
    ] = None,
    as_json: Json = False,
    *,
    flags: BenchFlags,
    judges: JudgeFlags,
) -> None:
    """Flipping a classifier with few edits, beside people's revisions and published systems."""
    reviews = suite == "imdb"
    if unknown := set(goals or ()) - set(_GOALS):
        raise UsageError(f"Unknown goal {unknown.pop()!r}. Choose from {', '.join(_GOALS)}.")
    judges = replace(judges, judge=judges.judge or (DEFAULT_STYLE if reviews else None))
    usual = ["internal", *["hit"] * bool(judges.judge), "word_edits", "perplexity"]
    metrics = check_metrics(comma_list(judges.metrics) or usual)

    from retone.evaluation import tables
    from retone.evaluation.bench.comparison import compare
    from retone.evaluation.scoring import Scorer

    sample = _sample(suite, flags)
    flags = replace(flags, styles=flags.styles or [TRAINED if reviews else "facebook/bart-large-mnli"])
    contenders = [
        replace(one, options={"goal": goal}, title=f"{one.name}, {goal}")
        for one in flags.contenders(suite, [] if flags.saved else ["default"])
        for goal in goals or (_GOALS if reviews else ["verdict"])
    ]
    runs, others = flags.run(contenders, sample), sample.baselines(published=not flags.input and flags.split == "test")
    guide = runs[0].header["style"] if runs else flags.style(suite, (flags.styles or [TRAINED])[0])
    found = compare(sample, runs, others, Scorer(judges.panel(guide, flags.device), metrics))
    grid = tables.by_system({name: scores.figures for name, scores in found.systems.items()}, [*metrics])
    page = found.markdown({"Flips: internal is by the guide": grid}, quality=False, paper_tables=False)
    print(json.dumps(found.to_json(), indent=2) if as_json else harmless(page))


def _sample(suite: str, flags: BenchFlags) -> Sample:
    from retone.evaluation.bench.suites import Sample, data_file
    from retone.evaluation.datasets import read_pairs

    file = flags.input or data_file(flags.data, suite, f"{flags.split}.tsv")
    if suite == "imdb":
        return Sample.read(file, flags.limit, shuffled=True)
    pairs = read_pairs(file)
    return Sample(file, pairs, pairs[: flags.limit])

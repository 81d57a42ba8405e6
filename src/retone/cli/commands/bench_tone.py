"""`retone bench tone`."""

from __future__ import annotations

import json
from dataclasses import replace
from typing import Annotated

import typer

from retone.cli import options
from retone.cli.commands.bench import BenchFlags, group
from retone.cli.commands.evaluate import Json, JudgeFlags, comma_list
from retone.cli.console import harmless
from retone.errors import UsageError
from retone.evaluation.metrics import check_metrics

_SETS = {  # by aim: the built-in style, the data's folder, and how its tables' names begin
    "non-toxic": ("toxicity", "paradetox", ""),
    "polite": ("politeness", "politeness", "impolite-"),
    "formal": ("formality", "formality", ""),
}


def register(app: typer.Typer) -> None:
    group(app).command()(tone)


@options.expand_groups
def tone(
    to: Annotated[list[str] | None, options.flag("Data", "--to", "AIM", f"{', '.join(_SETS)}; by default all.")] = None,
    as_json: Json = False,
    *,
    flags: BenchFlags,
    judges: JudgeFlags,
) -> None:
    """The built-in tone styles, beside people's and published rewrites where there are any."""
    aims = to or [*_SETS]
    if unknown := [aim for aim in aims if aim not in _SETS]:
        raise UsageError(f"There is no benchmark for --to {unknown[0]}. Choose from {', '.join(_SETS)}.")
    if len(aims) > 1 and (flags.input or flags.styles or flags.saved or judges.judge):
        raise UsageError("--input, --style, --saved and --judge suit one tone. Name it with --to.")
    asked = check_metrics(comma_list(judges.metrics)) if judges.metrics else None

    from retone.evaluation.bench.comparison import compare
    from retone.evaluation.bench.suites import Sample, data_file
    from retone.evaluation.scoring import Scorer

    found = {}
    for aim in aims:
        style, folder, prefix = _SETS[aim]
        file = flags.input or data_file(flags.data, folder, f"{prefix}{flags.split}.tsv")
        sample = Sample.read(file, flags.limit, shuffled=True)
        usual = ["bertscore", "word_edits", "bleu", *["hit"] * bool(judges.judge), *["fine"] * bool(judges.grammar)]
        scorer = Scorer(judges.panel(None, flags.device), asked or usual)
        runs = flags.run(replace(flags, styles=flags.styles or [style]).contenders(folder, ["default"]), sample)
        others = sample.baselines(published=not flags.input and flags.split == "test")
        found[aim] = compare(sample, runs, others, scorer)
    if as_json:
        print(json.dumps({aim: one.to_json() for aim, one in found.items()}, indent=2))
    else:
        print(harmless("\n\n".join(f"## {aim}\n\n{one.markdown(paper_tables=False)}" for aim, one in found.items())))

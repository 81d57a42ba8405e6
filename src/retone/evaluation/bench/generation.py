"""The generation benchmark: presets beside the unsteered language model, its best of N draws, and published outputs.

Unsteered is one draw from the same model and shortlist, at temperature 1, with no cue and no expert. Best of N makes as
many such draws as fit in the first preset's time, and keeps the one that the classifier scores highest.
Published outputs are `prompts/outputs/*.tsv`, with the columns `prompt`, `target` and `text`. Distinct-n is taken over
one prompt and label, then averaged. Perplexity is of the continuation given the prompt, under a model that guides no
run.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from retone.evaluation import intervals
from retone.evaluation.bench.comparison import Comparison, machine
from retone.evaluation.bench.runs import Contender, run
from retone.evaluation.bench.saved import SavedRun
from retone.evaluation.bench.suites import Sample, spread
from retone.evaluation.datasets import Source, checksum
from retone.evaluation.identity import describe
from retone.evaluation.judges import PerplexityModel
from retone.evaluation.scoring import Outputs, Scorer, Scores
from retone.evaluation.spelling import respell
from retone.files import ReadOptions, open_table
from retone.models.runtime import Runtime

UNSTEERED = "unsteered"
MEASURES = ("hit", "fine", "distinct_1", "distinct_2", "distinct_3", "perplexity")
_PILOT_ROWS = 4
_OFF = {"weight": 0}
_PLAIN_DRAWS = {
    "experts": dict.fromkeys(("classifier", "adviser", "surprisal", "ending"), _OFF),
    "words": {"use_cues": False, "variety": 0, "temperature": 1},
    "sampler": {"kernel": "keep-best", "steps": 1, "step_size": 1e9},
    "search": {"restarts": 1, "draws": 1},
}


class Continued(NamedTuple):
    prompt: str
    target: str
    text: str  # with the prompt


def read_prompts(file: Path, targets: Sequence[str], limit: int | None) -> Sample:
    """Each prompt with each target."""
    with open_table(file, ReadOptions(format="text")) as table:
        prompts = [Source(row, text) for row, (text,) in enumerate(table.texts("text"))]

    def crossed(chosen: Sequence[Source]) -> list[Source]:
        return [Source(p.row * len(targets) + n, p.text, to) for p in chosen for n, to in enumerate(targets)]

    return Sample(file, crossed(prompts), crossed(spread(prompts, limit)))


def published(sample: Sample) -> dict[str, list[Continued]]:
    """The rows of each `outputs/*.tsv` beside the prompts that are for this sample's prompts and targets."""
    wanted, systems = {(source.text, source.target) for source in sample.sources}, {}
    for file in sorted(sample.file.parent.glob("outputs/*.tsv")):
        with open_table(file, expect=Continued._fields) as table:
            rows = [Continued(*row) for row in table.texts(*map(table.column, Continued._fields))]
        systems[f"{file.stem} (published)"] = [row for row in rows if row[:2] in wanted]
    return {name: rows for name, rows in systems.items() if rows}


def plain_baselines(
    steered: Contender, steered_run: SavedRun, sample: Sample, *, best_of: bool, fresh: bool
) -> list[SavedRun]:
    """One draw from the LM alone; then the classifier's favourite among as many draws as fit in `steered`'s time."""
    drafters = steered.load().generation_settings.drafters
    plain = replace(steered, title=UNSTEERED).with_config({"drafters": drafters, "generate": _PLAIN_DRAWS})
    one = run(plain, sample, fresh=fresh)
    if not best_of:
        return [one]

    def run_best_of(draws: int, rows: Sample) -> SavedRun:
        ranking = {"weight": 1, "enough": 0, "slope": "none"}
        chosen = plain.with_config({"generate": {"experts": {"classifier": ranking}, "search": {"draws": draws - 1}}})
        return run(replace(chosen, title=f"best of {draws} draws"), rows, fresh=fresh)

    # Draws are cheaper in a batch than alone, so a trial on a few rows corrects the first estimate of their number.
    guess = _draws_in_time_of(steered_run, one, 1)
    pilot = run_best_of(guess, replace(sample, sources=sample.sources[:_PILOT_ROWS]))
    return [one, run_best_of(_draws_in_time_of(steered_run, pilot, guess), sample)]


def _draws_in_time_of(steered: SavedRun, known: SavedRun, draws: int) -> int:
    allowed, spent = steered.cost(), known.cost()
    ratio = allowed.passes / spent.passes if allowed.passes and spent.passes else allowed.seconds / spent.seconds
    return max(math.ceil(draws * ratio), 2)


def compare_generation(sample: Sample, runs: Sequence[SavedRun], scorer: Scorer, lm: str) -> Comparison:
    """`scorer` gives `hit` and `fine`. `lm` gives perplexity, and should be a model that guided no run."""
    named = {saved.header["name"]: saved for saved in runs}
    systems = {
        name: [Continued(s.text, s.target, output) for s in sample.sources for output in saved.rows[s.row]["outputs"]]
        for name, saved in named.items()
    }
    surprise = PerplexityModel(lm, Runtime.choose(scorer.panel.device, "fp32"))
    scores = {name: _scores(rows, scorer, surprise) for name, rows in (systems | published(sample)).items()}
    signature = {
        "data": f"{sample.file.name}, {len(sample.sources)} prompts and targets, {checksum(sample.sources)}",
        **{name: f"settings {saved.header['key']}, {saved.header['precision']}" for name, saved in named.items()},
        **scorer.signature(),
        "lm": describe(lm),
        "machine": machine(),
    }
    return Comparison(scores, named, signature)


def _scores(rows: Sequence[Continued], scorer: Scorer, lm: PerplexityModel) -> Scores:
    prompts, targets, texts = zip(*rows, strict=True)
    cells = {key: number for number, key in enumerate(dict.fromkeys(zip(prompts, targets, strict=True)))}
    groups = [cells[row.prompt, row.target] for row in rows]
    added = [row.text.removeprefix(row.prompt) for row in rows]
    scores = scorer.score_rows(prompts, texts, targets)
    figures = {name: intervals.mean(scores[name], groups) for name in ("hit", "fine")}
    by_cell: list[list[list[str]]] = [[] for _ in cells]
    for group, text in zip(groups, added, strict=True):
        by_cell[group].append(respell(text).split())
    for n in (1, 2, 3):
        figures[f"distinct_{n}"] = intervals.mean([_distinct(words, n) for words in by_cell])
    sums = lm.surprisals(texts) - lm.surprisals(prompts)  # of the continuations alone
    figures["perplexity"] = intervals.bootstrap(sums, lambda total: math.exp(intervals.ratio(total)), groups)
    return Scores(Outputs(prompts, texts, targets, groups=groups), scores, figures)


def _distinct(texts: Sequence[Sequence[str]], n: int) -> float:
    grams = [tuple(words[start : start + n]) for words in texts for start in range(len(words) - n + 1)]
    return len(set(grams)) / len(grams) if grams else math.nan

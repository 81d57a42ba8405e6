"""The generation benchmark: presets beside the unsteered language model, its best of N draws, and published outputs.

Unsteered is one draw from the same model and shortlist, at temperature 1, with no cue and no expert. Best of N makes as
many such draws as fit in the first preset's time, and keeps the one that the classifier scores highest.
Published outputs are `prompts/outputs/*.tsv`, with the columns `prompt`, `target` and `text`.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from retone.evaluation.bench.runs import Run, run
from retone.evaluation.bench.suites import Sample, spread
from retone.evaluation.datasets import Source, paired
from retone.evaluation.scoring import Outputs
from retone.files import ReadOptions, open_table

_PILOT_ROWS = 4
_OFF = {"weight": 0}
_PLAIN_DRAWS = {
    "experts": dict.fromkeys(("classifier", "adviser", "surprisal", "ending"), _OFF),
    "words": {"use_cues": False, "variety": 0, "temperature": 1},
    "sampler": {"kernel": "keep-best", "steps": 1, "step_size": 1e9},
    "search": {"restarts": 1, "draws": 1},
}


def read_prompts(file: Path, targets: Sequence[str], limit: int | None) -> Sample:
    """Each prompt with each target."""
    with open_table(file, ReadOptions(format="text")) as table:
        prompts = [Source(row, text) for row, (text,) in enumerate(table.texts("text"))]

    def crossed(chosen: Sequence[Source]) -> list[Source]:
        return [Source(p.row * len(targets) + n, p.text, to) for p in chosen for n, to in enumerate(targets)]

    return Sample(file, crossed(prompts), crossed(spread(prompts, limit)))


def published(sample: Sample) -> dict[str, Outputs]:
    """The rows of each `outputs/*.tsv` beside the prompts that are for this sample's prompts and targets."""
    wanted, systems = {(source.text, source.target): source for source in sample.sources}, {}
    for file in sorted(sample.file.parent.glob("outputs/*.tsv")):
        with open_table(file, expect=["prompt", "target", "text"]) as table:
            rows = table.texts(*map(table.column, ("prompt", "target", "text")))
            if found := [(wanted[prompt, to], text) for prompt, to, text in rows if (prompt, to) in wanted]:
                systems[f"{file.stem} (published)"] = paired(*zip(*found, strict=True))
    return systems


def plain_draws(steered: Run, *, best_of: bool, fresh: bool) -> list[Run]:
    """One draw from the LM alone; then the classifier's favourite among as many draws as fit in `steered`'s time."""
    sample, settings = steered.sample, steered.contender.load().generation_settings
    if not settings.experts.surprisal.weight:  # the preset does not write with a causal language model
        return []
    plain = steered.contender.with_config({"drafters": settings.drafters, "generate": _PLAIN_DRAWS})
    one = run(replace(plain, title="unsteered"), sample, fresh=fresh)
    if not best_of:
        return [one]

    def in_equal_time(known: Run, draws: int, rows: Sample) -> tuple[Run, int]:
        draws = max(math.ceil(draws * steered.cost().passes / known.cost().passes), 2)
        ranking = {"weight": 1, "enough": 0, "slope": "none"}
        chosen = plain.with_config({"generate": {"experts": {"classifier": ranking}, "search": {"draws": draws - 1}}})
        return run(replace(chosen, title=f"best of {draws} draws"), rows, fresh=fresh), draws

    # Draws are cheaper in a batch than alone, so a trial on a few rows corrects the first estimate of their number.
    pilot, guess = in_equal_time(one, 1, replace(sample, sources=sample.sources[:_PILOT_ROWS]))
    return [one, in_equal_time(pilot, guess, sample)[0]]

"""The paper's Table 1: what it prints, and how long it takes to make again."""

from __future__ import annotations

from collections.abc import Collection

from retone.evaluation import tables
from retone.evaluation.metrics import METRICS

MEASURES = ("bleu_paper", "bertscore", "hamming", "internal", "hit")
PASSES_A_ROW = {"paper": 560, "mix-and-match": 3300, "mucola": 640}  # BERT passes, measured on Yelp in int8
_PASSES_TO_FIT, _PASSES_TO_SCORE_A_ROW = 170_000, 25  # the guide and the judge; every system's output

_PRINTED = [
    ["the paper's sampler", "21.19", "0.97", "1.23", "0.931", "0.852"],
    ["Mix and Match", "19.71", "0.95", "1.83", "0.947", "0.829"],
    ["MuCoLa", "20.11", "0.95", "1.20", "0.849", "0.832"],
    ["people", "100", "1.00", "5.80", "0.837", "0.856"],
]


def printed() -> tables.Grid:
    return ["system", *(METRICS[name].title for name in MEASURES)], _PRINTED


def forecast(rows: int, presets: Collection[str], seconds_per_pass: float) -> str:
    parts = {
        "fitting the guide and the judge": _PASSES_TO_FIT,
        **{preset: passes * rows for preset, passes in PASSES_A_ROW.items() if preset in presets},
        "scoring": _PASSES_TO_SCORE_A_ROW * rows,
    }
    each = ", ".join(f"{name} {_duration(passes * seconds_per_pass)}" for name, passes in parts.items())
    return (
        f"From nothing, {rows} rows take about {_duration(sum(parts.values()) * seconds_per_pass)} on this CPU "
        f"in int8: {each}. Work is saved as it goes, and the same command resumes."
    )


def _duration(seconds: float) -> str:
    return f"{seconds / 3600:.1f} h" if seconds > 5400 else f"{max(seconds / 60, 1):.0f} min"

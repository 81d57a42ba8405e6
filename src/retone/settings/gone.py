"""The keys of earlier releases that no longer exist. CHANGELOG.md says what replaces each."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

CASES = ("default_style", "gpu", "generate")  # tables that may hold any key, and apply only in that case

GONE = {
    *("experts.facts", "experts.kinship", "experts.fluency.skip_listed", "experts.fit.skip_listed"),
    *("search.opposites", "words.kin", "models.tone", "models.entailment"),
    *("tone.drafters", "tone.drafts", "tone.checks", "tone.edit"),
    *("checks.overall", "checks.backwards", "checks.lost", "checks.invented", "checks.contradicted"),
    *("checks.likelihood.allowance", "checks.idiom.allowance"),
}


def dotted(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables as one, whose keys are like `sampler.steps`."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= dotted(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return flat


def is_gone(key: str) -> bool:
    parts = key.split(".")
    parts = parts[1:] if parts[0] in CASES else parts
    return any(".".join(parts[: length + 1]) in GONE for length in range(len(parts)))

"""The keys of earlier releases that no longer exist. CHANGELOG.md says what replaces each."""

from __future__ import annotations

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

CASES = ("default_style", "gpu", "generate")  # tables that may hold any key, and apply only in that case

GONE = {  # a * stands for the name of any built-in expert
    *("shortcuts", "paths", "crossing", "sentences.doubt", "words.kin", "search.opposites", "search.trust"),
    *("models.tone", "models.entailment", "tone.drafters", "tone.drafts", "tone.checks", "tone.edit"),
    *("drafts.narrow_width", "drafts.long_text", "drafts.gap", "drafts.loyalty", "drafts.temperature"),
    *("drafts.blamed", "drafts.free_edits", "drafts.edit_share"),
    *("checks.overall", "checks.backwards", "checks.lost", "checks.invented", "checks.contradicted", "checks.idiom"),
    *("checks.enough_confidence", "checks.likelihood.allowance", "checks.likelihood.limit", "checks.length.limit"),
    *("checks.critic.limit", "checks.classifier.limit", "checks.clauses.limit", "checks.edit_distance.limit"),
    *("experts.facts", "experts.kinship", "experts.*.stage", "experts.*.enough", "experts.*.word_lost"),
    *("experts.*.reach", "experts.fluency.skip_listed", "experts.fluency.common_tokens", "experts.fit.skip_listed"),
    *("experts.fit.floor", "experts.classifier.word_slope", "experts.ending.allowance"),
    *("experts.adviser.question", "experts.adviser.answers", "experts.adviser.offsets", "experts.adviser.margin"),
    *("experts.adviser.clause_weight", "experts.adviser.tolerance"),
}
_STILL_THERE = ("experts.custom.", "experts.classifier.enough", "experts.clauses.enough")


def dotted(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables as one, whose keys are like `sampler.steps`."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= dotted(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return flat


def is_gone(key: str) -> bool:
    """Whether this key is gone, or the table that it is in."""
    case, _, rest = key.partition(".")
    key = rest if case in CASES else key
    return not key.startswith(_STILL_THERE) and any(fnmatchcase(f"{key}.", f"{gone}.*") for gone in GONE)

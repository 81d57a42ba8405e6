"""The measures and their models. This module imports little, so that `--help` can list them quickly.

Every system's text is first spelt alike, by `respell`. Only `internal` and `bleu_paper` read it as it was written.

- hit: The judge gives the target. For `not:A,B`, it gives none of those. It reads only what fits its window.
- bertscore: F1 against the source, with no IDF weights and no rescaling. It reads layer 17 of roberta-large, and the
  last layer of any other encoder. A long text is read one window after another.
- kept: max(0, (bertscore - 0.83) / 0.17). The constants suit roberta-large only.
- j: The mean of hit × fine × kept. It rewards small edits, so people score low.
- mixed: The share of hits with a clause to which the judge gives the target under 0.1. Clauses split at `, ; . ! ?`,
  "and", "but" and "yet". A text of one clause is never mixed.
- word_edits: The Levenshtein distance from the source, in words and punctuation marks.
- hamming: The positions at which words or marks differ, plus the difference in length. So one insertion counts for all
  that follows it.
- bleu_paper: sacreBLEU with tokenize="none", against `reference`. To compare with the paper, outputs must be lower case
  and tokenised, as the Yelp sources are.
- bleu: sacreBLEU's default (13a), against all the numbered references that are not empty. Under either
  BLEU, copying the input often scores higher than rewriting it.
- perplexity: Over all the outputs' tokens.
- distinct_n: Different n-grams over all n-grams, in all outputs together, split on spaces. It falls as rows are added.
- different: How many of a source's samples differ.

Intervals resample the sources. The signature under each table names the data's checksum and each model's commit.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from retone.errors import UsageError

BERTSCORE_MODEL, BERTSCORE_LAYER = "FacebookAI/roberta-large", 17
PERPLEXITY_MODEL = "openai-community/gpt2"


class Metric(NamedTuple):
    title: str
    digits: int
    needs: tuple[str, ...] = ()  # the `Panel` fields that it requires


METRICS = {
    "j": Metric("J", 3, ("judge", "grammar", "bertscore")),
    "hit": Metric("external", 3, ("judge",)),
    "internal": Metric("internal", 3, ("style",)),
    "fine": Metric("grammar", 3, ("grammar",)),
    "bertscore": Metric("BERTScore", 3, ("bertscore",)),
    "kept": Metric("kept", 3, ("bertscore",)),
    "mixed": Metric("Mixed", 3, ("judge",)),
    "word_edits": Metric("word edits", 2),
    "hamming": Metric("Hamming", 2),
    "bleu_paper": Metric("BLEU, paper's", 2),
    "bleu": Metric("BLEU, numbered references", 1),
    "perplexity": Metric("perplexity", 1, ("lm",)),
    "distinct_1": Metric("distinct-1", 3),
    "distinct_2": Metric("distinct-2", 3),
    "distinct_3": Metric("distinct-3", 3),
    "different": Metric("different samples", 2),
}
TABLE_1 = ("bleu_paper", "bertscore", "hamming", "internal", "hit")  # the columns of the paper's tables
TABLE_3 = ("fine", "distinct_1", "distinct_2", "distinct_3")


@dataclass(frozen=True)
class Panel:
    """The models that score a system, each a hub name or a folder. A measure whose model is None is left out."""

    judge: str | None = None
    grammar: str | None = None
    style: str | None = None
    bertscore: str | None = BERTSCORE_MODEL
    lm: str | None = None
    judge_labels: tuple[str, ...] = ()
    style_labels: tuple[str, ...] = ()
    device: str = "auto"

    def choose(self, names: Iterable[str] | None = None) -> list[str]:
        """The named measures, checked, or else all that these models allow."""
        if names is None:
            return [name for name, metric in METRICS.items() if all(getattr(self, need) for need in metric.needs)]
        wanted = check_metrics(names)
        for name in wanted:
            if absent := [f"--{need}" for need in METRICS[name].needs if not getattr(self, need)]:
                raise UsageError(f"The measure '{name}' needs {' and '.join(absent)}.")
        return wanted


def check_metrics(names: Iterable[str]) -> list[str]:
    """The names in the order of the report's columns."""
    wanted = {name.strip().lower() for name in names}
    if unknown := sorted(wanted - set(METRICS)):
        raise UsageError(f"There is no measure {unknown[0]!r}. Choose from {', '.join(METRICS)}.")
    return [name for name in METRICS if name in wanted]


def roles(metrics: Iterable[str]) -> set[str]:
    """The `Panel` fields that these measures need."""
    return {need for name in metrics for need in METRICS[name].needs}

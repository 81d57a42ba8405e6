"""Scoring a system's outputs: each row's scores, and the figures over all rows."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from rapidfuzz.distance import Hamming, Levenshtein

from retone.errors import UsageError
from retone.evaluation import intervals
from retone.evaluation.bertscore import BertScore
from retone.evaluation.bleu import corpus_bleu
from retone.evaluation.identity import describe
from retone.evaluation.intervals import Estimate
from retone.evaluation.judges import Floats, GrammarJudge, Judge, PerplexityModel
from retone.evaluation.metrics import METRICS, Panel
from retone.evaluation.spelling import respell
from retone.evaluation.words import clauses, words
from retone.extras import require
from retone.models.runtime import Runtime

UNRELATED_BERTSCORE = 0.83  # what roberta-large gives two unrelated sentences
OPPOSED_CLAUSE = 0.1


@dataclass(frozen=True)
class Outputs:
    """One system's rewrites. Every sequence that is not empty has one item a row."""

    sources: Sequence[str]
    outputs: Sequence[str]
    targets: Sequence[str] = ()
    reference: Sequence[str] = ()  # the reference for the paper's BLEU
    numbered_references: Sequence[Sequence[str]] = ()
    groups: Sequence[int] | None = None  # rows with the same number are samples of one source
    contexts: Sequence[str] = ()  # the first texts, where the classifiers read pairs

    def __post_init__(self) -> None:
        if not self.outputs:
            raise UsageError("There are no outputs to score.")
        for name, column in vars(self).items():
            if (column or name == "sources") and len(column) != len(self.outputs):
                raise UsageError(f"There are {len(self.outputs)} outputs but {len(column)} {name}.")


@dataclass(frozen=True)
class Scores:
    outputs: Outputs
    rows: dict[str, Floats] = field(repr=False)  # NaN where a measure does not apply to a row
    figures: dict[str, Estimate]


class Scorer:
    """Scores any number of systems with one panel of models. `metrics` defaults to all that the panel allows."""

    def __init__(self, panel: Panel, metrics: Iterable[str] | None = None) -> None:
        self.panel, self.metrics = panel, panel.choose(metrics)
        self._sacrebleu = require("sacrebleu") if {"bleu", "bleu_paper"}.intersection(self.metrics) else None
        runtime = self._runtime = Runtime.choose(panel.device, "fp32")
        needed = {need for name in self.metrics for need in METRICS[name].needs}
        names = self._models = {role: str(getattr(panel, role)) for role in sorted(needed)}
        self._judge = Judge(names["judge"], runtime, panel.judge_labels) if "judge" in names else None
        self._style = Judge(names["style"], runtime, panel.style_labels) if "style" in names else None
        self._grammar = GrammarJudge(names["grammar"], runtime) if "grammar" in names else None
        self._bertscore = BertScore(names["bertscore"], panel.layer, runtime) if "bertscore" in names else None
        self._lm = PerplexityModel(names["lm"], runtime) if "lm" in names else None

    def with_style(self, style: str) -> Scorer:
        """This scorer, with internal accuracy by another classifier. The other models stay shared."""
        if not self._style or style == self._style.name:
            return self
        other = copy.copy(self)
        other._style, other._models = Judge(style, self._runtime), self._models | {"style": style}
        return other

    def signature(self) -> dict[str, str]:
        """The models and settings behind the figures."""
        signature = {role: describe(name) for role, name in self._models.items()}
        if self._bertscore:
            signature["bertscore"] += f", layer {self.panel.layer or 'last'}, no idf, not rescaled"
        if self._sacrebleu:
            signature["bleu"] = f"sacreBLEU {self._sacrebleu.__version__}, paper's tok:none, numbered tok:13a"
        if self.panel.judge_labels:
            signature["judge labels"] = ",".join(self.panel.judge_labels)
        return signature | {"intervals": f"95%, {intervals.RESAMPLES} resamples, seed {intervals.SEED}"}

    def score(self, outputs: Outputs) -> Scores:
        rows = self.score_rows(outputs.sources, outputs.outputs, outputs.targets, outputs.contexts)
        figures = {name: _figure(name, outputs, rows) for name in self.metrics}
        defined = {name: found for name, found in figures.items() if found and not math.isnan(found.value)}
        return Scores(outputs, rows, defined)

    def score_rows(
        self, sources: Sequence[str], outputs: Sequence[str], targets: Sequence[str], contexts: Sequence[str] = ()
    ) -> dict[str, Floats]:
        """Each measure that a single row has, as an array [rows]."""
        if (self._judge or self._style) and not targets:
            raise UsageError("Accuracy needs each row's target. Give a `target` column, --to or --to-column.")
        texts = [respell(output) for output in outputs]
        rows = _distances(sources, outputs)
        if self._style:  # the text is not respelt, so that the result agrees with the run's own status
            rows["internal"] = self._style.verdicts(outputs, targets, contexts)[0]
        if self._judge:
            rows["hit"], rows["judge_probability"] = self._judge.verdicts(texts, targets, contexts)
            if "mixed" in self.metrics:
                rows["mixed"] = _mixed(self._judge, texts, targets, rows["hit"])
        if self._grammar:
            rows["fine"] = self._grammar.accepts(texts)
        if self._bertscore:
            rows["bertscore"] = self._bertscore.f1([respell(source) for source in sources], texts)
            rows["kept"] = np.maximum(0, (rows["bertscore"] - UNRELATED_BERTSCORE) / (1 - UNRELATED_BERTSCORE))
        if self._lm:
            rows["surprisal"], rows["tokens"] = self._lm.surprisals(texts).T
        if "j" in self.metrics:
            rows["j"] = rows["hit"] * rows["fine"] * rows["kept"]
        return rows


def _distances(sources: Sequence[str], outputs: Sequence[str]) -> dict[str, Floats]:
    pairs = [(words(source), words(output)) for source, output in zip(sources, outputs, strict=True)]
    return {
        "word_edits": np.array([Levenshtein.distance(*pair) for pair in pairs], dtype=np.float64),
        "hamming": np.array([Hamming.distance(*pair, pad=True) for pair in pairs], dtype=np.float64),
    }


def _mixed(judge: Judge, texts: Sequence[str], targets: Sequence[str], hits: Floats) -> Floats:
    """For outputs that meet the target, 1 if one of their clauses still opposes it. A single clause never does."""
    split = {row: clauses(text) for row, text in enumerate(texts) if hits[row]}
    parts = [(row, clause) for row, found in split.items() if len(found) > 1 for clause in found]
    _, chances = judge.verdicts([clause for _, clause in parts], [targets[row] for row, _ in parts])
    mixed = np.where(hits, 0.0, np.nan)
    mixed[[row for (row, _), chance in zip(parts, chances, strict=True) if chance < OPPOSED_CLAUSE]] = 1
    return mixed


def _figure(name: str, given: Outputs, rows: dict[str, Floats]) -> Estimate | None:
    """None where the rows lack what the measure needs."""
    if name in rows:
        return intervals.mean(rows[name], given.groups)
    if name == "perplexity":
        sums = np.column_stack([rows["surprisal"], rows["tokens"]])
        return intervals.bootstrap(sums, lambda total: math.exp(intervals.ratio(total)), given.groups)
    if name == "bleu_paper":
        references = [[reference] for reference in given.reference]
        return corpus_bleu(given.outputs, references, "none", given.groups) if any(given.reference) else None
    texts = [respell(output) for output in given.outputs]
    if name == "bleu":
        references = [[respell(reference) for reference in row] for row in given.numbered_references]
        return corpus_bleu(texts, references, "13a", given.groups) if any(map(any, references)) else None
    if name == "different":
        return _different_samples(texts, given.groups) if given.groups else None
    return intervals.distinct(texts, int(name.removeprefix("distinct_")), given.groups)


def _different_samples(texts: Sequence[str], groups: Sequence[int]) -> Estimate | None:
    samples: dict[int, set[str]] = {}
    for group, text in zip(groups, texts, strict=True):
        samples.setdefault(group, set()).add(text)
    return intervals.mean([len(found) for found in samples.values()]) if len(samples) < len(texts) else None

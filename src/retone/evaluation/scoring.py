"""Scoring a system's outputs: each row's scores, and the figures over all rows."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np
from rapidfuzz.distance import Hamming, Levenshtein

from retone.errors import UsageError
from retone.evaluation import intervals
from retone.evaluation.bertscore import BertScore
from retone.evaluation.bleu import corpus_bleu
from retone.evaluation.identity import describe
from retone.evaluation.intervals import Estimate
from retone.evaluation.judges import Floats, Judge, PerplexityModel
from retone.evaluation.metrics import BERTSCORE_LAYER, BERTSCORE_MODEL, Panel, roles
from retone.evaluation.words import clauses, respell, words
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
    """Scores any number of systems with one panel of models. `metrics` defaults to all that the panel allows.

    With `continuations`, each source is a prompt, and each output begins with it. Perplexity is then of the rest given
    the prompt, and distinct-n is of the rest, taken over one source's samples and then averaged.
    """

    def __init__(self, panel: Panel, metrics: Iterable[str] | None = None, *, continuations: bool = False) -> None:
        self.panel, self.metrics, self._continuations = panel, panel.choose(metrics), continuations
        self._models = {role: str(getattr(panel, role)) for role in sorted(roles(self.metrics))}
        self.signature = {role: describe(name) for role, name in self._models.items()}  # what is behind the figures
        runtime = Runtime.choose(panel.device, "fp32")
        self._judge = cache(partial(Judge, runtime=runtime))
        self._lm = PerplexityModel(self._models["lm"], runtime) if "lm" in self._models else None
        self._bertscore = None
        if encoder := self._models.get("bertscore"):
            self._bertscore = BertScore(encoder, BERTSCORE_LAYER if encoder == BERTSCORE_MODEL else None, runtime)
            self.signature["bertscore"] += f", layer {self._bertscore.layer or 'last'}, no idf, not rescaled"
        if {"bleu", "bleu_paper"}.intersection(self.metrics):
            self.signature["bleu"] = f"sacreBLEU {require('sacrebleu').__version__}, paper's tok:none, numbered tok:13a"
        if panel.judge_labels:
            self.signature["judge labels"] = ",".join(panel.judge_labels)
        self.signature["intervals"] = f"95%, {intervals.RESAMPLES} resamples, seed {intervals.SEED}"

    def score(self, outputs: Outputs, style: str | None = None) -> Scores:
        """`style` is the classifier that guided these outputs, if it is not the panel's."""
        rows = self._score_rows(outputs, style)
        figures = {name: self._figure(name, outputs, rows) for name in self.metrics}
        defined = {name: found for name, found in figures.items() if found and not math.isnan(found.value)}
        return Scores(outputs, rows, defined)

    def _score_rows(self, given: Outputs, style: str | None) -> dict[str, Floats]:
        """Each measure that a single row has, as an array [rows]."""
        models, targets = self._models, given.targets
        if {"judge", "style"}.intersection(models) and not targets:
            raise UsageError("Accuracy needs each row's target. Give a `target` column, --to or --to-column.")
        texts = [*map(respell, given.outputs)]
        pairs = [*zip(map(words, given.sources), map(words, given.outputs), strict=True)]
        rows = {
            "word_edits": np.array([Levenshtein.distance(*pair) for pair in pairs], dtype=np.float64),
            "hamming": np.array([Hamming.distance(*pair, pad=True) for pair in pairs], dtype=np.float64),
        }
        if "style" in models:  # the text is not respelt, so that the result agrees with the run's own status
            guide = self._judge(style or models["style"], labels=tuple(self.panel.style_labels))
            rows["internal"] = guide.verdicts(given.outputs, targets, given.contexts)[0]
        if "judge" in models:
            judge = self._judge(models["judge"], labels=tuple(self.panel.judge_labels))
            rows["hit"], rows["judge_probability"] = judge.verdicts(texts, targets, given.contexts)
            if "mixed" in self.metrics:
                rows["mixed"] = _mixed(judge, texts, targets, rows["hit"])
        if "grammar" in models:
            rows["fine"] = self._judge(models["grammar"]).accepts(texts)
        if self._bertscore:
            rows["bertscore"] = self._bertscore.f1([*map(respell, given.sources)], texts)
            rows["kept"] = np.maximum(0, (rows["bertscore"] - UNRELATED_BERTSCORE) / (1 - UNRELATED_BERTSCORE))
        if self._lm:
            read = self._lm.surprisals
            sums = read(given.outputs) - read(given.sources) if self._continuations else read(texts)
            rows["surprisal"], rows["tokens"] = sums.T
        if "j" in self.metrics:
            rows["j"] = rows["hit"] * rows["fine"] * rows["kept"]
        return rows

    def _figure(self, name: str, given: Outputs, rows: dict[str, Floats]) -> Estimate | None:
        """None where the rows lack what the measure needs."""
        if name in rows:
            return intervals.mean(rows[name], given.groups)
        if name == "perplexity":
            sums = np.column_stack([rows["surprisal"], rows["tokens"]])
            return intervals.bootstrap(sums, lambda total: math.exp(intervals.ratio(total)), given.groups)
        if name == "bleu_paper":
            references = [[reference] for reference in given.reference]
            return corpus_bleu(given.outputs, references, "none", given.groups) if any(given.reference) else None
        texts = [*map(respell, given.outputs)]
        if name == "bleu":
            references = [[*map(respell, row)] for row in given.numbered_references]
            return corpus_bleu(texts, references, "13a", given.groups) if any(map(any, references)) else None
        samples = defaultdict(list)
        for group, source, text in zip(given.groups or range(len(texts)), given.sources, given.outputs, strict=True):
            samples[group].append(respell(text.removeprefix(source) if self._continuations else text))
        if name == "different":
            return intervals.mean([len(set(own)) for own in samples.values()]) if len(samples) < len(texts) else None
        n = int(name.removeprefix("distinct_"))
        if not self._continuations:
            return intervals.distinct(texts, n, given.groups)
        grams = ([gram for text in own for gram in intervals.grams(text, n)] for own in samples.values())
        return intervals.mean([len(set(own)) / len(own) if own else math.nan for own in grams])


def _mixed(judge: Judge, texts: Sequence[str], targets: Sequence[str], hits: Floats) -> Floats:
    """For outputs that meet the target, 1 if one of their clauses still opposes it. A single clause never does."""
    split = {row: clauses(text) for row, text in enumerate(texts) if hits[row]}
    parts = [(row, clause) for row, found in split.items() if len(found) > 1 for clause in found]
    _, chances = judge.verdicts([clause for _, clause in parts], [targets[row] for row, _ in parts])
    mixed = np.where(hits, 0.0, np.nan)
    mixed[[row for (row, _), chance in zip(parts, chances, strict=True) if chance < OPPOSED_CLAUSE]] = 1
    return mixed

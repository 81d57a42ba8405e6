"""Corpus BLEU by sacreBLEU, with an interval."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from retone.evaluation.intervals import Estimate, bootstrap
from retone.extras import require


def corpus_bleu(
    outputs: Sequence[str], references: Sequence[Sequence[str]], tokenize: str, groups: Sequence[int] | None = None
) -> Estimate:
    """`references` has a list for each output. Empty references are skipped, and so is a row that has none."""
    metric = require("sacrebleu").BLEU(tokenize=tokenize, effective_order=True)  # only the sentences' counts are used
    counts = np.zeros((len(outputs), 10))
    for row, (output, wanted) in enumerate(zip(outputs, references, strict=True)):
        if present := [reference for reference in wanted if reference.strip()]:
            score = metric.sentence_score(output, present)
            counts[row] = [*score.counts, *score.totals, score.sys_len, score.ref_len]

    def figure(sums: NDArray[np.float64]) -> float:
        totals = sums.astype(int).tolist()
        return float(metric.compute_bleu(totals[:4], totals[4:8], *totals[8:], smooth_method="exp").score)

    return bootstrap(counts, figure, groups)

"""Trimming a drafter's best drafts: a Langevin walk over their edits finds smaller sets that serve as well."""

from __future__ import annotations

import math
from collections.abc import Sequence

from retone.checks.checker import Checker
from retone.drafters.brief import Drafter
from retone.lattice.paths import explore
from retone.rewrite.trials import Trial, Trials

_MERGED = 2  # if no draft passes, the edits of this many of the best are mixed
_SLACK = 0.3  # how much worse any check's weighted energy may get, in a path that replaces a draft that passed


def trim(checker: Checker, sentences: Sequence[Trials], drafter: Drafter, seed: int) -> None:
    """A draft that passes is replaced only by a smaller path that is no worse. A failed one is by any better path."""
    starts = {trials: start for trials in sentences if (start := trials.best_drafts(drafter.name, _MERGED))}
    drafts = {trials: trials.tried[start.text].score for trials, start in starts.items()}
    origins = [start if drafts[trials].energy < math.inf else start.source for trials, start in starts.items()]
    keys = [(seed, trials.brief.row, trials.brief.number, 0) for trials in starts]
    pairs = [
        (trials, path)
        for trials, paths in zip(starts, explore(origins, keys, checker.energies), strict=True)
        for path in paths
        if path != path.source and path.text not in trials.tried
    ]
    bars = {path: drafts[trials].parts for trials, path in pairs if not drafts[trials].fault}
    worse = bars.keys() - set(checker.no_worse(bars, _SLACK))
    pairs = [(trials, path) for trials, path in pairs if path not in worse]
    for mended in (False, True):  # a path through a draft that failed is no longer what the user gave
        own = [(trials, path) for trials, path in pairs if bool(drafts[trials].fault) == mended]
        scores = checker.scores([path for _, path in own], given=drafter.is_external and not mended)
        for (trials, path), score in zip(own, scores, strict=True):
            if mended or not score.fault:
                trials.add(Trial(path, drafter.name, score))

"""A preset's time and memory beside the rival's, with the same model, rows and threads. Each has its own process."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from retone.evaluation.bench import rival, speed
from retone.evaluation.bench.runs import Contender, warm_up
from retone.evaluation.bench.speed import Timing
from retone.evaluation.bench.suites import Sample, spread
from retone.evaluation.datasets import Source
from retone.models.runtime import Runtime


class Cost(NamedTuple):
    in_a_file: float  # seconds a sentence
    alone: float
    peak: float  # bytes
    what: str  # the rival's precision


def against_rival(contender: Contender, sample: Sample) -> Iterator[Timing]:
    """A preset that has no drafting model has no rival."""
    model = next(iter(contender.load().settings.drafting_models), None)
    if model is None:
        return
    ours, theirs = (
        speed.in_new_process(_ours, contender, sample),
        speed.in_new_process(_theirs, contender, sample, model),
    )
    name, first = f"{contender.name}, against the prompt in {theirs.what}", sample.sources[0]
    calls = speed.transfer_call(contender, first), ["-m", rival.__name__, model, first.target, first.text]
    cold = [*map(statistics.median, zip(*([*map(speed.python, calls)] for _ in range(speed.COLD_STARTS)), strict=True))]
    for what, own, other, unit in (
        (f"a sentence of {len(sample.sources)}", ours.in_a_file, theirs.in_a_file, "s"),
        ("one sentence", ours.alone, theirs.alone, "s"),
        ("a cold start", cold[0], cold[1], "s"),
        ("peak memory", ours.peak / 1e9, theirs.peak / 1e9, "GB"),
    ):
        yield Timing(f"{name}: {what}", own / other, "times", f"{own:.2f} {unit} against {other:.2f} {unit}")


def _ours(contender: Contender, sample: Sample) -> Cost:
    retoner = contender.load()
    warm_up(retoner, contender, sample)
    return _cost(lambda sources: speed.seconds(retoner, contender.requests(sources)), sample, "")


def _theirs(contender: Contender, sample: Sample, model: str) -> Cost:
    prompted = rival.Rival(model, Runtime.choose(contender.device).device)

    def seconds(sources: Sequence[Source]) -> float:
        start = time.perf_counter()
        for target, own in groupby(sorted(sources, key=lambda source: source.target), lambda source: source.target):
            prompted.rewrite([source.text for source in own], target)
        return time.perf_counter() - start

    seconds([*{source.target: source for source in sample.sources}.values()])
    return _cost(seconds, sample, prompted.precision)


def _cost(seconds: Callable[[Sequence[Source]], float], sample: Sample, what: str) -> Cost:
    """The single sentences are not the file's where others can be had, since retone remembers its scores."""
    others = [source for source in sample.everything if source not in sample.sources] or sample.everything
    alone = statistics.fmean(seconds([source]) for source in spread(others, speed.SINGLE_SENTENCES))
    return Cost(seconds(sample.sources) / len(sample.sources), alone, speed.peak_memory(), what)

"""A preset's time and memory beside the rival's, with the same model, rows and threads. Each has its own process."""

from __future__ import annotations

import logging
import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from retone.evaluation.bench import rival, speed
from retone.evaluation.bench.runs import Contender, warm_up
from retone.evaluation.bench.speed import Timing
from retone.evaluation.bench.suites import Sample, spread
from retone.evaluation.datasets import Source
from retone.evaluation.intervals import Estimate
from retone.evaluation.plots import quality_against_cost
from retone.models.runtime import Runtime


class Cost(NamedTuple):
    in_a_file: float  # seconds a sentence
    alone: float
    peak: float  # bytes
    what: str  # the rival's precision


class Race(NamedTuple):
    name: str
    model: str
    rows: int
    ours: Cost
    theirs: Cost
    cold: Sequence[float]  # seconds to the first answer: ours, and theirs

    def timings(self) -> Iterator[Timing]:
        ours, theirs = self.ours, self.theirs
        for what, own, other, unit in (
            (f"a sentence in a file of {self.rows}", ours.in_a_file, theirs.in_a_file, "s"),
            ("one sentence", ours.alone, theirs.alone, "s"),
            ("a cold start", self.cold[0], self.cold[1], "s"),
            ("peak memory", ours.peak / 1e9, theirs.peak / 1e9, "GB"),
        ):
            title = f"{self.name}, against the prompt in {theirs.what}: {what}"
            yield Timing(title, own / other, "times as much", f"{own:.2f} {unit} against {other:.2f} {unit}")
        hours, other = (cost.in_a_file * 1e6 / 3600 for cost in (ours, theirs))
        yield Timing(f"{self.name}: a million sentences", hours, "hours", f"at that rate; the prompt {other:.0f}")


def system_of(contender: Contender) -> str:
    """With the built-in style, a preset goes by its own name."""
    return contender.name.removesuffix(", untrained")


def against_rival(contender: Contender, sample: Sample) -> Race | None:
    """A preset that has no drafting model has no rival."""
    model = next(iter(contender.load().settings.drafting_models), None)
    if model is None:
        return None
    logging.getLogger("retone").info("Timing %s beside the prompt, which takes minutes", system_of(contender))
    ours, theirs = (
        speed.in_new_process(_ours, contender, sample),
        speed.in_new_process(_theirs, contender, sample, model),
    )
    first = sample.sources[0]
    calls = speed.transfer_call(contender, first), ["-m", rival.__name__, model, first.target, first.text]
    cold = [*map(statistics.median, zip(*([*map(speed.python, calls)] for _ in range(speed.COLD_STARTS)), strict=True))]
    return Race(system_of(contender), model, len(sample.sources), ours, theirs, cold)


def plot_acceptance(races: Sequence[Race], accepted: Mapping[str, Estimate], path: Path) -> None:
    """In `accepted`, a rival is the system "prompted MODEL", without the model's owner."""
    costs = {race.name: race.ours for race in races} | {f"prompted {Path(r.model).name}": r.theirs for r in races}
    points = {name: (cost.in_a_file, accepted[name]) for name, cost in costs.items() if name in accepted}
    quality_against_cost(points, "share accepted", "seconds", path)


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

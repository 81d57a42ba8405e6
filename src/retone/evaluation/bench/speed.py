"""A preset's time and memory beside the rival's, which is a model prompted in plain transformers.

Both use the same rows and threads. Each runs in its own process, so that they share no cache or peak of memory.
"""

from __future__ import annotations

import logging
import multiprocessing
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from retone.errors import RetoneError
from retone.evaluation.bench import rival
from retone.evaluation.bench.comparison import QUALITY, Comparison
from retone.evaluation.bench.runs import Contender, warm_up
from retone.evaluation.bench.suites import Sample, spread
from retone.evaluation.datasets import Source
from retone.evaluation.intervals import Estimate
from retone.evaluation.plots import quality_against_cost
from retone.models.runtime import Runtime

T = TypeVar("T")

SINGLE_SENTENCES, COLD_STARTS = 5, 3


class Timing(NamedTuple):
    what: str
    value: float
    unit: str
    detail: str


class Cost(NamedTuple):
    in_a_file: float  # seconds for each sentence, when all are given at once
    alone: float  # seconds for a sentence that is given by itself
    peak: float  # bytes
    precision: str = ""  # recorded for the rival only


class Race(NamedTuple):
    """The costs of a preset and of its rival."""

    name: str
    model: str
    kind: str  # of its prompt: chat or plain
    rows: int
    ours: Cost
    theirs: Cost
    cold: Sequence[float]  # seconds from starting a process to its first answer: ours, then theirs

    def timings(self) -> Iterator[Timing]:
        ours, theirs = self.ours, self.theirs
        for what, own, other, unit in (
            (f"a text in a file of {self.rows}", ours.in_a_file, theirs.in_a_file, "s"),
            ("one text", ours.alone, theirs.alone, "s"),
            ("a cold start", self.cold[0], self.cold[1], "s"),
            ("peak memory", ours.peak / 1e9, theirs.peak / 1e9, "GB"),
        ):
            title = f"{self.name}, against the {self.kind} prompt in {theirs.precision}: {what}"
            yield Timing(title, own / other, "times as much", f"{own:.2f} {unit} against {other:.2f} {unit}")
        hours, other = (cost.in_a_file * 1e6 / 3600 for cost in (ours, theirs))
        yield Timing(f"{self.name}: a million texts", hours, "hours", f"at that rate; the prompt {other:.0f}")


@dataclass(frozen=True)
class SpeedReport:
    comparison: Comparison
    races: Sequence[Race]

    def timings(self) -> list[Timing]:
        return [timing for race in self.races for timing in race.timings()]

    def markdown(self) -> str:
        rows = [[what, f"{value:.2f} {unit}", detail] for what, value, unit, detail in self.timings()]
        timings = {"Timings": (["what", "result", "from"], rows)} if rows else {}
        return self.comparison.markdown(QUALITY, timings)

    def to_json(self) -> dict[str, Any]:
        return self.comparison.to_json() | {"timings": [timing._asdict() for timing in self.timings()]}

    def plot_j(self, path: Path) -> None:
        runs, systems = self.comparison.runs, self.comparison.systems
        points = {name: (cost, systems[name].figures["j"]) for name, run in runs.items() if (cost := run.cost().passes)}
        quality_against_cost(points, "J", "BERT passes", path)

    def plot_acceptance(self, accepted: Mapping[str, Estimate], path: Path) -> None:
        """In `accepted`, a rival is the system "prompted MODEL", without the model's owner."""
        costs = {race.name: race.ours for race in self.races}
        costs |= {f"prompted {Path(race.model).name}": race.theirs for race in self.races}
        points = {name: (cost.in_a_file, accepted[name]) for name, cost in costs.items() if name in accepted}
        quality_against_cost(points, "share accepted", "seconds", path)


def system_of(contender: Contender) -> str:
    """The contender's name in a file of marks, where a preset with the built-in style has no suffix."""
    return contender.name.removesuffix(", untrained")


def against_rival(contender: Contender, sample: Sample) -> Race | None:
    """None for a preset that has no drafting model to prompt."""
    return next(races([contender], sample), None)


def races(
    contenders: Sequence[Contender], sample: Sample, chat_model: str | None = None, *, plain: bool = True
) -> Iterator[Race]:
    """Each contender against one run of the `chat_model`, and with `plain`, against its own drafting model."""
    first = sample.sources[0]

    @cache
    def theirs(kind: str, model: str) -> tuple[Cost, float]:
        logging.getLogger("retone").info("Timing %s, which takes minutes", model)
        cost = in_new_process(_rival_cost, contenders[0], sample, model, kind == "chat")
        return cost, _cold_start(["-m", rival.__name__, kind, model, first.target, first.text])

    for contender in contenders:
        rivals = [("chat", chat_model)] if chat_model else []
        rivals += [("plain", model) for model in contender.load().settings.drafting_models[:1] if plain]
        if rivals:
            ours, cold = in_new_process(_our_cost, contender, sample), _cold_start(_transfer_call(contender, first))
        for kind, model in rivals:
            cost, their_cold = theirs(kind, model)
            yield Race(system_of(contender), model, kind, len(sample.sources), ours, cost, (cold, their_cold))


def _cold_start(arguments: Sequence[str]) -> float:
    return statistics.median(time_python(arguments) for _ in range(COLD_STARTS))


def _our_cost(contender: Contender, sample: Sample) -> Cost:
    retoner = contender.load()
    warm_up(retoner, contender, sample)

    def rewrite(sources: Sequence[Source]) -> None:
        for result in retoner.run(contender.requests(sources)):
            if result.error:
                raise RetoneError(f"A timed row failed: {result.error}")

    return _measure(rewrite, sample)


def _rival_cost(contender: Contender, sample: Sample, model: str, chat: bool) -> Cost:
    prompted = rival.Rival(model, Runtime.choose(contender.device).device, chat=chat)

    def rewrite(sources: Sequence[Source]) -> None:
        for target, own in groupby(sorted(sources, key=lambda source: source.target), lambda source: source.target):
            prompted.rewrite([source.text for source in own], target)

    rewrite([*{source.target: source for source in sample.sources}.values()])  # encodes each target's examples
    return _measure(rewrite, sample)._replace(precision=prompted.precision)


def _measure(rewrite: Callable[[Sequence[Source]], None], sample: Sample) -> Cost:
    """Single sentences come from outside the sample where possible, because retone caches a sentence's scores."""

    def seconds(sources: Sequence[Source]) -> float:
        start = time.perf_counter()
        rewrite(sources)
        return time.perf_counter() - start

    alone = statistics.fmean(seconds([source]) for source in spread(sample.spare(), SINGLE_SENTENCES))
    return Cost(seconds(sample.sources) / len(sample.sources), alone, peak_memory())


def _transfer_call(contender: Contender, source: Source) -> list[str]:
    flags: dict[str, object] = {"--to": source.target, "--preset": contender.preset, "--style": contender.style}
    flags |= {"--config": contender.config, "--device": contender.device, "--precision": contender.precision}
    return ["-m", "retone", "transfer", *(f"{k}={v}" for k, v in flags.items() if v), "--", source.text]


def in_new_process(function: Callable[..., T], *arguments: object) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def time_python(arguments: Sequence[str]) -> float:
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, errors="replace")
    if done.returncode not in (0, 3):  # 3 says that a sentence was `not_reached`
        raise RetoneError(f"A timed process failed: {done.stderr.strip()[-300:]}")
    return time.perf_counter() - start


def peak_memory() -> float:
    """This process's peak resident memory, in bytes."""
    if sys.platform == "linux":  # on Linux, `getrusage` would include the parent process's peak
        return 1024 * float(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return float("nan")

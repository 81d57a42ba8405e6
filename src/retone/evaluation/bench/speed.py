"""The timings of `retone bench speed` that are not a preset's cost a sentence."""

from __future__ import annotations

import gc
import multiprocessing
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from retone.api import Retoner
from retone.errors import RetoneError, UsageError
from retone.evaluation.bench import yardstick
from retone.evaluation.bench.comparison import Comparison
from retone.evaluation.bench.runs import Contender, warm_up
from retone.evaluation.bench.suites import Sample, spread
from retone.evaluation.datasets import Source
from retone.evaluation.plots import quality_against_cost
from retone.models.causal import CausalLM
from retone.models.classifier import Classifier
from retone.models.encoder import SentenceEncoder
from retone.models.masked import MaskedLM
from retone.settings import Request

T = TypeVar("T")

SINGLE_SENTENCES, COLD_STARTS, GROWTH = 10, 3, 10
PLAIN_LOOP = {"shortcuts": False, "batch_size": 1}
_AUTO_CLASSES = {
    Classifier: "AutoModelForSequenceClassification",
    MaskedLM: "AutoModelForMaskedLM",
    CausalLM: "AutoModelForCausalLM",
    SentenceEncoder: "AutoModel",
}
_LOAD_ONLY = """import sys, torch, transformers
for kind, name in zip(sys.argv[1::2], sys.argv[2::2]):
    getattr(transformers, kind).from_pretrained(name), transformers.AutoTokenizer.from_pretrained(name)
"""


class Timing(NamedTuple):
    what: str
    value: float
    unit: str
    detail: str


@dataclass(frozen=True)
class SpeedReport:
    comparison: Comparison
    timings: Sequence[Timing]
    smaller: Sequence[Comparison] = ()  # saved runs of dear presets, each on the rows that it has

    def markdown(self) -> str:
        rows = [[what, f"{value:.2f} {unit}", detail] for what, value, unit, detail in self.timings]
        timings = {"Timings": (["what", "result", "from"], rows)} if rows else {}
        rest = [one.markdown(paper_tables=False) for one in self.smaller]
        return "\n\n".join([self.comparison.markdown(timings, paper_tables=False), *rest])

    def to_json(self) -> dict[str, Any]:
        timings = [timing._asdict() for timing in self.timings]
        return self.comparison.to_json() | {"timings": timings, "smaller": [one.to_json() for one in self.smaller]}

    def plot(self, path: Path) -> None:
        points = {
            name: (cost, one.systems[name].figures["j"])
            for one in (self.comparison, *self.smaller)
            for name, run in one.runs.items()
            if (cost := run.cost().passes)
        }
        quality_against_cost(points, "J", "BERT passes", path)


@dataclass(frozen=True)
class SpeedChecks:
    contender: Contender
    sample: Sample
    paper_rows: int = 4
    scale: int = 20

    def run(self, name: str) -> list[Timing]:
        checks = {"paper": self.paper, "single": self.single, "cold": self.cold, "scale": self.growth}
        return list(checks[name]())

    def paper(self) -> Iterator[Timing]:
        """`paper` against the same steps with no batching and no caches."""
        sources = spread(self.sample.sources, self.paper_rows)
        fast = replace(self.contender, preset="paper")
        plain = fast.with_config(PLAIN_LOOP)
        taken, plain_seconds = (_timed_run(contender, self.sample, sources)[0] for contender in (fast, plain))
        detail = f"{taken:.1f} s against {plain_seconds:.1f} s for {len(sources)} sentences"
        yield Timing("paper against a one-sentence, uncached loop", plain_seconds / taken, "times as fast", detail)

    def single(self) -> Iterator[Timing]:
        retoner = self.contender.load()
        warm_up(retoner, self.contender, self.sample)
        requests = self.contender.requests(spread(self.sample.sources, SINGLE_SENTENCES))
        before = yardstick.seconds_per_pass()
        times = [seconds(retoner, [request]) for request in requests]
        unit = (before + yardstick.seconds_per_pass()) / 2
        detail = f"mean of {len(times)}, {statistics.fmean(times):.2f} s; the slowest {max(times) / unit:.0f} passes"
        yield Timing("one sentence, models loaded", statistics.fmean(times) / unit, "passes", detail)

    def cold(self) -> Iterator[Timing]:
        """A whole `retone transfer` process, against one that only imports the libraries and loads the same models."""
        source, contender = self.sample.sources[0], self.contender
        models = in_new_process(_models_used, contender, source)
        transfer = transfer_call(contender, source)
        # In turns, so that a drifting machine slows both alike.
        times = [(python(transfer), python(["-c", _LOAD_ONLY, *models])) for _ in range(COLD_STARTS)]
        whole, loading = map(statistics.median, zip(*times, strict=True))
        detail = f"{whole:.1f} s against {loading:.1f} s to import and load {len(models) // 2} models"
        yield Timing("one sentence from a cold start", whole / loading, "times the loading", detail)

    def growth(self) -> Iterator[Timing]:
        """Each size has its own process, so that it inherits no caches and has its own peak of memory."""
        everything, first = self.sample.everything, self.sample.everything[0]
        alike = [source for source in everything if source.target == first.target]
        sentences = max(self.scale // 4, 1)
        if len(everything) < GROWTH * self.scale or len(alike) < GROWTH * sentences:
            raise UsageError(f"{self.sample.file} has too few rows for ten times {self.scale}. Lower --scale.")

        def long_text(count: int) -> list[Source]:
            return [replace(first, text=" ".join(source.text for source in spread(alike, count)))]

        yield self._grown("rows", self.scale, lambda count: spread(everything, count))
        yield self._grown("sentences in one text", sentences, long_text)

    def _grown(self, what: str, count: int, make: Callable[[int], list[Source]]) -> Timing:
        (small, small_peak), (large, large_peak) = (
            in_new_process(_timed_run, self.contender, self.sample, make(size)) for size in (count, GROWTH * count)
        )
        detail = (
            f"{count}: {small:.1f} s, peak {small_peak / 1e9:.2f} GB; "
            f"{GROWTH * count}: {large:.1f} s, peak {large_peak / 1e9:.2f} GB"
        )
        return Timing(f"ten times the {what}", large / small, "times the time", detail)


def transfer_call(contender: Contender, source: Source) -> list[str]:
    flags: dict[str, object] = {"--to": source.target, "--preset": contender.preset, "--style": contender.style}
    flags |= {"--config": contender.config, "--device": contender.device, "--precision": contender.precision}
    return ["-m", "retone", "transfer", *(f"{k}={v}" for k, v in flags.items() if v), "--", source.text]


def _timed_run(contender: Contender, sample: Sample, sources: Sequence[Source]) -> tuple[float, float]:
    """Seconds with the models loaded, and the process's peak memory in bytes."""
    retoner = contender.load()
    if retoner.settings.shortcuts:
        warm_up(retoner, contender, sample)
    else:  # a whole chain would take minutes, so a `Retoner` that shares the models loads them in a few steps
        brief = contender.with_config({"sampler": {"steps": 4}})
        holder = brief.load()  # a model stays loaded only while some `Retoner` holds it
        warm_up(holder, brief, sample)
    return seconds(retoner, contender.requests(sources)), peak_memory()


def _models_used(contender: Contender, source: Source) -> list[str]:
    """The transformers class and the name of each model that one sentence loads, as one flat list."""
    retoner = contender.load()
    list(retoner.run(contender.requests([source])))
    known = [model for model in gc.get_objects() if type(model) in _AUTO_CLASSES]  # they load lazily, so look
    return [word for model in known for word in (_AUTO_CLASSES[type(model)], model.name)]


def in_new_process(function: Callable[..., T], *arguments: object) -> T:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def seconds(retoner: Retoner, requests: Sequence[Request]) -> float:
    start = time.perf_counter()
    for result in retoner.run(requests):
        if result.error:
            raise RetoneError(f"A timed row failed: {result.error}")
    return time.perf_counter() - start


def python(arguments: Sequence[str]) -> float:
    start = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise RetoneError(f"A timed process failed: {done.stderr.strip()[-300:]}")
    return time.perf_counter() - start


def peak_memory() -> float:
    if sys.platform == "linux":  # there `getrusage` starts from the parent's peak
        return 1024 * float(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return float("nan")

"""Running one preset over a benchmark's rows. Each row is saved as it comes, so a stopped run resumes.

A run is a file of JSON Lines in the cache. The first line says what was run, and each later line is one row. The file's
name holds a checksum of the settings, style, data, samples, seed, device and precision, but not of retone's version.
"""

from __future__ import annotations

import json
import logging
import re
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from retone.api import Retoner
from retone.cache_folder import cache_folder
from retone.disk_cache import digest
from retone.evaluation.bench import yardstick
from retone.evaluation.bench.suites import Sample
from retone.evaluation.datasets import Source, checksum, paired
from retone.evaluation.identity import describe
from retone.evaluation.scoring import Outputs
from retone.models.meter import METER
from retone.models.runtime import Runtime
from retone.progress import progress
from retone.results import Result
from retone.settings import DEFAULT_STYLE, Options, Request
from retone.settings.presets import merged, read_toml
from retone.settings.request import Task
from retone.settings.styles import BUILT_IN

log = logging.getLogger("retone")

Record = dict[str, Any]  # one saved row


@dataclass(frozen=True)
class Contender:
    """A preset with a style. `style=None` is the default one, which needs no training."""

    preset: str
    style: str | None
    config: Path | Mapping[str, Any] | None = None
    seed: int = 0
    device: str = "auto"
    precision: str | None = None
    samples: int = 1
    task: Task = "transfer"
    options: Mapping[str, Any] = field(default_factory=dict)
    title: str | None = None

    @property
    def name(self) -> str:
        return self.title or Path(self.preset).name.removesuffix(".toml") + ("" if self.style else ", untrained")

    def with_config(self, changes: Mapping[str, Any]) -> Contender:
        own = read_toml(self.config) if isinstance(self.config, Path) else self.config or {}
        return replace(self, config=merged(own, changes))

    def load(self) -> Retoner:
        where: dict[str, Any] = {"device": self.device, "precision": self.precision}
        return Retoner(self.style, preset=self.preset, config=self.config, **where)

    def requests(self, sources: Sequence[Source]) -> list[Request]:
        scored = {"on_fail": "best"} if self.task == "transfer" else {}  # as published systems do
        options = Options.of(samples=self.samples, seed=self.seed, **{**scored, **self.options})
        return [Request(s.text, s.target, s.row, options, context=s.context) for s in sources]


class Cost(NamedTuple):
    """Means for one output. `passes` is its time in BERT passes."""

    model_calls: float
    seconds: float
    passes: float


@dataclass(frozen=True)
class Run:
    """A contender's results on a sample. `saved` has every row in its file, which may be more than the sample's."""

    contender: Contender
    sample: Sample
    path: Path
    signature: str
    saved: Mapping[int, Record]

    def records(self) -> list[Record]:
        return [self.saved[source.row] for source in self.sample.sources]

    def outputs(self) -> Outputs:
        sources = [source for source in self.sample.sources for _ in self.saved[source.row]["outputs"]]
        return paired(sources, [output for record in self.records() for output in record["outputs"]])

    def statuses(self) -> Counter[str]:
        return Counter(status for record in self.records() for status in record["statuses"])

    def cost(self) -> Cost:
        """The mean over every saved row. Rows run in batches, so the cost of a subset of them is not known."""
        return Cost(*(fmean(row[key] for row in self.saved.values()) / self.contender.samples for key in Cost._fields))


def run(
    contender: Contender, sample: Sample, *, fresh: bool = False, details: Callable[[Result], Record] = lambda _: {}
) -> Run:
    """Run the rows of the sample that are not saved yet. `details` gives further fields to save with each."""
    retoner = contender.load()
    identity = _identity(contender, retoner, sample)
    key, stem = digest(identity)[:12], re.sub(r"\W+", "-", contender.name)
    path = cache_folder() / "runs" / f"{stem}-{key}.jsonl"
    if fresh or not path.is_file():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(identity), "utf-8")
    saved, total = saved_rows(path), len(sample.sources)
    pending = [source for source in sample.sources if source.row not in saved]
    log.info("%s: %d of %d rows are saved in %s", contender.name, total - len(pending), total, path)
    if pending:
        warm_up(retoner, contender, sample)
        unit = yardstick.seconds_per_pass()
        with progress(contender.name, len(pending)) as advance, path.open("a", encoding="utf-8") as file:
            began, calls = time.perf_counter(), METER.calls
            for result in retoner.run(contender.requests(pending), contender.task):
                seconds = time.perf_counter() - began
                cost = Cost(METER.calls - calls, seconds, seconds / unit)
                record = _record(result) | cost._asdict() | details(result)
                # The newline comes first, to end any line that a killed process left incomplete.
                print(f"\n{json.dumps(record)}", end="", file=file, flush=True)
                began, calls = time.perf_counter(), METER.calls
                advance()
    signature = f"settings {key}, style {identity['style']}, {identity['device']} {identity['precision']}"
    return Run(contender, sample, path, signature, saved_rows(path))


def saved_rows(path: Path) -> dict[int, Record]:
    rows = {}
    for line in path.read_bytes().splitlines()[1:]:
        with suppress(ValueError):  # the line was cut short, so its row is run again
            record = json.loads(line)
            rows[record["row"]] = record
    return rows


def warm_up(retoner: Retoner, contender: Contender, sample: Sample) -> None:
    """Run one short row before timing begins, because some models load only when a text first needs them."""
    shortest = min(sample.spare(), key=lambda source: abs(len(source.text.split()) - 4))
    list(retoner.run(replace(contender, samples=1).requests([shortest]), contender.task))


def _identity(contender: Contender, retoner: Retoner, sample: Sample) -> dict[str, Any]:
    style = contender.style or DEFAULT_STYLE
    settings = retoner.settings if contender.task == "transfer" else retoner.generation_settings
    return {
        "settings": settings.model_dump(mode="json"),
        "options": {"samples": contender.samples, "seed": contender.seed, **contender.options},
        "style": style if style in BUILT_IN else describe(style),
        "data": checksum(sample.everything),
        **vars(Runtime.choose(contender.device, contender.precision or retoner.settings.precision)),
    }


def _record(result: Result) -> Record:
    if result.error:
        log.warning("Row %d: %s", result.row, result.error)
    samples = result.with_alternatives()
    outputs, statuses = [one.output for one in samples], [one.status for one in samples]
    return {"row": result.row, "text": result.text, "target": result.target, "outputs": outputs, "statuses": statuses}

"""Running one preset over a benchmark's rows, saving each as it comes."""

from __future__ import annotations

import logging
import re
import time
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from retone.api import Retoner
from retone.cache_folder import cache_folder
from retone.disk_cache import digest
from retone.evaluation.bench import yardstick
from retone.evaluation.bench.saved import SavedRun
from retone.evaluation.bench.suites import Sample
from retone.evaluation.datasets import Pair, Source, checksum
from retone.evaluation.identity import revision_of
from retone.models.meter import METER
from retone.models.runtime import Runtime
from retone.progress import progress
from retone.settings import DEFAULT_STYLE, Options, Request
from retone.settings.presets import merged, read_toml
from retone.settings.request import Task
from retone.settings.styles import BUILT_IN

log = logging.getLogger("retone")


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
        return [
            Request(s.text, s.target, s.row, options, (), s.context if isinstance(s, Pair) else None) for s in sources
        ]


def run(contender: Contender, sample: Sample, *, fresh: bool = False) -> SavedRun:
    """Run the rows of the sample that have not been saved for the same settings, style and data."""
    retoner = contender.load()
    saved = open_run(contender, retoner, sample, fresh=fresh)
    pending = [source for source in sample.sources if source.row not in saved.rows]
    total = len(sample.sources)
    log.info("%s: %d of %d rows are saved in %s", contender.name, total - len(pending), total, saved.path)
    if pending:
        sitting = uuid.uuid4().hex[:8]
        warm_up(retoner, contender, sample)
        saved.add({"sitting": sitting, "seconds_per_pass": yardstick.seconds_per_pass()})
        _run_rows(retoner, contender, pending, saved, sitting)
        saved.add({"sitting": sitting, "seconds_per_pass": yardstick.seconds_per_pass()})
    return saved


def open_run(contender: Contender, retoner: Retoner, sample: Sample, *, fresh: bool) -> SavedRun:
    """The contender's run in the cache. Its file is named by a checksum of the settings, style, data and runtime."""
    style = contender.style or DEFAULT_STYLE
    settings = retoner.settings if contender.task == "transfer" else retoner.generation_settings
    runtime = Runtime.choose(contender.device, contender.precision or retoner.settings.precision)
    identity = {
        "settings": settings.model_dump(mode="json"),
        **contender.options,
        "style_revision": "built-in" if style in BUILT_IN else revision_of(style),
        "data": checksum(sample.everything),
        "samples": contender.samples,
        "seed": contender.seed,
        **vars(runtime),
    }
    key = digest(identity)[:12]
    stem = re.sub(r"\W+", "-", contender.name)
    path = cache_folder() / "runs" / f"{stem}-{key}.jsonl"
    return SavedRun.start(path, {"name": contender.name, "style": style, "key": key, **identity}, fresh=fresh)


def warm_up(retoner: Retoner, contender: Contender, sample: Sample) -> None:
    """Run one short row before timing begins, because some models load only when a text first needs them."""
    shortest = min(sample.spare(), key=lambda source: abs(len(source.text.split()) - 4))
    list(retoner.run(replace(contender, samples=1).requests([shortest]), contender.task))


def _run_rows(retoner: Retoner, contender: Contender, sources: Sequence[Source], saved: SavedRun, sitting: str) -> None:
    with progress(contender.name, len(sources)) as advance:
        seconds, calls = time.perf_counter(), METER.calls
        for result in retoner.run(contender.requests(sources), contender.task):
            now, samples = time.perf_counter(), result.with_alternatives()
            saved.add(
                {
                    "row": result.row,
                    "text": result.text,
                    "target": result.target,
                    "outputs": [sample.output for sample in samples],
                    "statuses": [sample.status for sample in samples],
                    "sitting": sitting,
                    "seconds": now - seconds,
                    "model_calls": METER.calls - calls,
                }
            )
            if result.error:
                log.warning("%s, row %d: %s", contender.name, result.row, result.error)
            seconds, calls = now, METER.calls
            advance()

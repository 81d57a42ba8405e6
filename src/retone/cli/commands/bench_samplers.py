"""`retone bench samplers`."""

from __future__ import annotations

import json
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from retone.cli import options
from retone.cli.commands.bench import BenchFlags, Data, group
from retone.cli.commands.evaluate import Json
from retone.cli.console import harmless
from retone.errors import UsageError

_data, _run, _saving = (partial(options.flag, panel) for panel in ("Data", "Run", "Saved runs"))


def register(app: typer.Typer) -> None:
    group(app).command()(samplers)


def samplers(
    data: Data = None,
    input: Annotated[Path | None, _data("--input", "FILE", "Your own rows instead: `text` and `target`.")] = None,
    limit: Annotated[int, _data("--limit", "N", "The first N short sentences of dev.tsv.", min=1)] = 20,
    words: Annotated[int, _data("--words", "N", "The most words in a short sentence.", min=4)] = 8,
    calls: Annotated[int, _run("--calls", "N", "Model calls for each sentence and kernel.", min=1)] = 1000,
    presets: Annotated[list[str] | None, _run("--preset", "NAME_OR_FILE", "The energy; `paper` by default.")] = None,
    style: Annotated[str, _run("--style", "MODEL", "A model, `trained` (on train.tsv) or `untrained`.")] = "trained",
    base: Annotated[str | None, _run("--base", "MODEL", "The encoder that `trained` starts from.")] = None,
    config: options.Config = None,
    seed: options.Seed = 0,
    device: options.Device = "auto",
    precision: options.Precision = None,
    runs: Annotated[Path | None, _saving("--runs", "FOLDER", "Where chains are saved; by default the cache.")] = None,
    fresh: Annotated[bool, _saving("--fresh", None, "Discard the saved chains, and start again.")] = False,
    plot: Annotated[
        Path | None, options.flag("Files", "--plot", "FILE", "Best energy against model calls: .svg, .png or .pdf.")
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: Json = False,
) -> None:
    """Step sizes, caps and proposals, swapped on one energy at equal model calls."""
    if plot and plot.suffix not in (".svg", ".png", ".pdf"):
        raise UsageError("--plot takes a .svg, .png or .pdf file.")
    if presets and (len(presets) > 1 or presets == ["none"]):
        raise UsageError("Kernels are compared on one energy, so name one --preset.")

    from retone.evaluation.bench.samplers import compare_samplers, short_sentences
    from retone.evaluation.destinations import check_destinations
    from retone.evaluation.report import check_formats

    check_formats(None, plot)
    check_destinations([plot], [input], overwrite)
    flags = BenchFlags(data, "dev", input, presets=presets, styles=[style], base=base, config=config, seed=seed)
    sources = short_sentences(flags.sample("yelp"), limit, words)
    (contender,) = replace(flags, device=device, precision=precision).contenders("yelp", ["paper"])
    report = compare_samplers(contender, sources, calls, runs, fresh=fresh)
    print(json.dumps(report.to_json(), indent=2) if as_json else harmless(report.markdown()))
    if plot:
        report.plot(plot)

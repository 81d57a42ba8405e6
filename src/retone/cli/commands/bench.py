"""`retone bench`: the benchmarks. Another module of this folder adds its own with `group(app).command()`."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from retone.cli import options
from retone.cli.commands.evaluate import Json, JudgeFlags, Report, comma_list
from retone.cli.console import harmless
from retone.errors import UsageError
from retone.evaluation.metrics import METRICS, check_metrics
from retone.training.recipe import Recipe

if TYPE_CHECKING:
    from retone.evaluation.bench.runs import Contender
    from retone.evaluation.bench.saved import SavedRun
    from retone.evaluation.bench.suites import Sample
    from retone.evaluation.scoring import Scorer

TRAINED, UNTRAINED, PAPER = "trained", "untrained", "paper"
SPEED_CHECKS = ("presets", "rival", "paper", "single", "cold", "scale")

_data, _run, _saving = (partial(options.flag, panel) for panel in ("Data", "Run", "Saved runs"))
Data = Annotated[Path | None, _data("--data", "FOLDER", "A folder from `retone data`; by default the data is fetched.")]


@dataclass(frozen=True)
class BenchFlags:
    data: Data = None
    split: Annotated[Literal["test", "dev"], _data("--split", None, "Tune on dev; report on test.")] = "test"
    input: Annotated[Path | None, _data("--input", "FILE", "Your own rows instead: `text` and `target`.")] = None
    limit: Annotated[int | None, _data("--limit", "N", "N evenly spaced rows; of dev, the first N.", min=1)] = None
    presets: Annotated[list[str] | None, _run("--preset", "NAME_OR_FILE", "Repeats. `none` runs no preset.")] = None
    styles: Annotated[
        list[str] | None,
        _run("--style", "MODEL", "A model, `trained` (the default), `paper` (its guide) or `untrained`. Repeats."),
    ] = None
    base: Annotated[str | None, _run("--base", "MODEL", "The encoder that `trained` starts from.")] = None
    config: options.Config = None
    samples: options.Samples = 1
    seed: options.Seed = 0
    device: options.Device = "auto"
    precision: options.Precision = None
    cost: Annotated[bool, _run("--cost/--no-cost", None, "Time a BERT pass before and after each run.")] = True
    runs: Annotated[Path | None, _saving("--runs", "FOLDER", "Where rows are saved; by default the cache.")] = None
    fresh: Annotated[bool, _saving("--fresh", None, "Discard these runs' saved rows, and start again.")] = False
    saved: Annotated[
        list[Path] | None, _saving("--saved", "FILE", "Add a saved run, whatever its settings were. Repeats.")
    ] = None

    def sample(self, suite: str) -> Sample:
        from retone.evaluation.bench.suites import SUITES, Sample, data_file

        if self.input:
            return Sample.read(self.input, self.limit)
        file = data_file(self.data, SUITES[suite].folder, f"{self.split}.tsv")
        return Sample.read(file, self.limit, shuffled=self.split == "dev")

    def contenders(self, suite: str, usual: Sequence[str]) -> list[Contender]:
        """Each preset with each style; `usual` are the presets when none is named."""
        from retone.evaluation.bench.runs import Contender

        presets = [name for name in self.presets or usual if name != "none"]
        styles = [self.style(suite, name) for name in self.styles or [TRAINED]] if presets else []
        settings = self.config, self.samples, self.seed, self.device, self.precision
        return [Contender(preset, style, *settings) for style in styles for preset in presets]

    def style(self, suite: str, name: str) -> str | None:
        from retone.evaluation.bench.fitted import trained_style
        from retone.evaluation.bench.suites import SUITES

        if name in (PAPER, TRAINED) and suite not in SUITES:
            raise UsageError(f"--style {name} needs a set with labelled rows to train on. Name a model or a folder.")
        if name == PAPER and not Path(name).is_dir():
            return trained_style(
                SUITES[suite], self.data, Recipe(self.base, mucola=True, device=self.device, paper=True)
            )
        if name == TRAINED:
            recipe = Recipe(self.base, mucola="mucola" in (self.presets or ()), device=self.device)
            return trained_style(SUITES[suite], self.data, recipe)
        return None if name == UNTRAINED else str(Path(name).resolve()) if Path(name).is_dir() else name

    def run(self, contenders: Sequence[Contender], sample: Sample) -> list[SavedRun]:
        from retone.evaluation.bench.runs import Runner
        from retone.evaluation.bench.saved import SavedRun

        earlier = [SavedRun.read(path) for path in self.saved or ()]
        return [*map(Runner(sample, self.runs, self.fresh, self.cost).run, contenders), *earlier]

    def scorer(self, suite: str, judges: JudgeFlags, metrics: Sequence[str], runs: Sequence[SavedRun]) -> Scorer:
        """With the judges that were named, and the benchmark's own for the rest."""
        from retone.evaluation.bench import fitted
        from retone.evaluation.bench.suites import SUITES
        from retone.evaluation.scoring import Scorer

        needed = {need for name in metrics for need in METRICS[name].needs}
        style = runs[0].header["style"] if runs else self.style(suite, (self.styles or [UNTRAINED])[0])
        panel = judges.panel(style, self.device)
        if "judge" in needed and not panel.judge:
            panel = replace(panel, judge=fitted.style_judge(SUITES[suite], self.data, self.device))
        if "grammar" in needed and not panel.grammar:
            panel = replace(panel, grammar=fitted.grammar_judge(self.data, self.device))
        return Scorer(panel, [name for name in metrics if style or name != "internal"])


def group(app: typer.Typer) -> typer.Typer:
    """The `bench` group of `app`, made on first use."""
    for known in app.registered_groups:
        if known.name == "bench" and known.typer_instance:
            return known.typer_instance
    bench = typer.Typer(help="Run and score presets on public data.")
    app.add_typer(bench, name="bench")
    return bench


def register(app: typer.Typer) -> None:
    bench = group(app)
    bench.command("yelp", help="Sentiment transfer, beside people and published systems.")(_transfer_command("yelp"))
    bench.command("detox", help="Toxic to neutral on ParaDetox, beside people.")(_transfer_command("detox"))
    bench.command()(speed)


def _transfer_command(suite: str) -> Callable[..., None]:
    @options.expand_groups
    def command(
        baselines: Annotated[
            bool, _data("--baselines/--no-baselines", None, "Also score people's and published outputs.")
        ] = True,
        score: Annotated[bool, _run("--score/--no-score", None, "Score the runs, or only make and save them.")] = True,
        report: Report = None,
        overwrite: options.Overwrite = False,
        as_json: Json = False,
        *,
        flags: BenchFlags,
        judges: JudgeFlags,
    ) -> None:
        metrics = check_metrics(comma_list(judges.metrics) or set(METRICS) - {"perplexity"})
        if report and not score:
            raise UsageError("--report shows scores, so it cannot go with --no-score.")

        from retone.evaluation.bench.comparison import compare
        from retone.evaluation.destinations import check_destinations, write_whole
        from retone.evaluation.report import check_formats, html_report

        check_formats(None, report)
        check_destinations([report], [flags.input], overwrite)
        sample = flags.sample(suite)
        others = sample.baselines(published=not flags.input and flags.split == "test") if baselines else sample.copy()
        runs = flags.run(flags.contenders(suite, [] if flags.saved else ["default"]), sample)
        comparison = compare(sample, runs, others, flags.scorer(suite, judges, metrics, runs) if score else None)
        print(json.dumps(comparison.to_json(), indent=2) if as_json else harmless(comparison.markdown()))
        if report:
            write_whole(report, html_report(f"retone bench {suite}", comparison.systems, comparison.signature))

    return command


@options.expand_groups
def speed(
    checks: Annotated[str, _run("--checks", "A,B", "The parts to measure.")] = ",".join(SPEED_CHECKS),
    paper_rows: Annotated[int, _run("--paper-rows", "N", "Sentences for the `paper` check.", min=1)] = 4,
    scale: Annotated[int, _run("--scale", "N", "Rows for the `scale` check, which also runs ten times N.", min=1)] = 20,
    plot: Annotated[Path | None, options.flag("Files", "--plot", "FILE", "J against cost: .svg, .png or .pdf.")] = None,
    readings: Annotated[
        Path | None, options.flag("Files", "--readings", "FILE", "A reader's marks, to plot in place of J.")
    ] = None,
    overwrite: options.Overwrite = False,
    as_json: Json = False,
    *,
    flags: BenchFlags,
    judges: JudgeFlags,
) -> None:
    """Time and memory on Yelp.

    For each preset, `presets` gives cost beside quality, and `rival` times it beside its own model, prompted.
    For the first, `single` times one sentence, `cold` a start, and `scale` ten times the input.
    `paper` times the paper's sampler against a plain loop.
    """
    wanted = comma_list(checks)
    metrics = check_metrics(["j", *(comma_list(judges.metrics) or ("hit", "fine", "bertscore", "mixed"))])
    if not wanted or not set(wanted) <= set(SPEED_CHECKS):
        raise UsageError(f"--checks takes some of {', '.join(SPEED_CHECKS)}, not {checks!r}.")
    if readings and not (plot and "rival" in wanted):
        raise UsageError("--readings needs --plot and the `rival` check.")
    costed = readings or ("presets" in wanted and flags.cost)
    if plot and not (costed and plot.suffix in (".svg", ".png", ".pdf")):
        raise UsageError("--plot takes a .svg, .png or .pdf file, and needs the `presets` check with its cost.")

    from retone.evaluation.bench.against_rival import against_rival, plot_acceptance, system_of
    from retone.evaluation.bench.comparison import compare
    from retone.evaluation.bench.readings import acceptance
    from retone.evaluation.bench.speed import SpeedChecks, SpeedReport
    from retone.evaluation.destinations import check_destinations
    from retone.evaluation.report import check_formats

    check_formats(None, plot)
    check_destinations([plot], [flags.input, readings], overwrite)
    sample, contenders = flags.sample("yelp"), flags.contenders("yelp", ["default", "fast"])
    accepted = acceptance(readings) if readings else {}
    if readings and (unread := [name for name in map(system_of, contenders) if name not in accepted]):
        raise UsageError(f"{readings} has no marks for the system {unread[0]!r}.")
    timed = [name for name in wanted if name not in ("presets", "rival")]
    if timed and not contenders:
        raise UsageError(f"The `{timed[0]}` check needs a preset to run.")
    runs = flags.run(contenders, sample) if "presets" in wanted else []
    timings = [timing for name in timed for timing in SpeedChecks(contenders[0], sample, paper_rows, scale).run(name)]
    races = [race for one in contenders if "rival" in wanted and (race := against_rival(one, sample))]
    timings += [timing for race in races for timing in race.timings()]
    scorer = flags.scorer("yelp", judges, metrics, runs) if runs else None
    whole = [run for run in runs if sample.among(run.rows) == sample]
    smaller = [compare(sample.among(run.rows), [run], {}, scorer) for run in runs if run not in whole]
    found = SpeedReport(compare(sample, whole, {}, scorer), timings, smaller)
    print(json.dumps(found.to_json(), indent=2) if as_json else harmless(found.markdown()))
    if plot and readings:
        plot_acceptance(races, accepted, plot)
    elif plot:
        found.plot(plot)

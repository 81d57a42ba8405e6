"""`retone bench`: run presets on public data and score them."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from retone.cli import options
from retone.cli.commands.evaluate import Json, JudgeFlags, comma_list
from retone.cli.console import harmless, say
from retone.errors import UsageError
from retone.evaluation.metrics import METRICS, check_metrics
from retone.settings.styles import DEFAULT_STYLE
from retone.training.recipe import Recipe

if TYPE_CHECKING:
    from retone.evaluation.bench.comparison import Comparison
    from retone.evaluation.bench.runs import Contender
    from retone.evaluation.bench.saved import SavedRun
    from retone.evaluation.bench.suites import Sample
    from retone.evaluation.scoring import Scorer

TRAINED, UNTRAINED, PAPER = "trained", "untrained", "paper"
SPEED_CHECKS = ("presets", "rival")
SAMPLES_A_PROMPT = 20
OUTSIDE_LM = "HuggingFaceTB/SmolLM2-135M-Instruct"
_TONES = {  # for each aim: the built-in style, the data's folder, and the prefix of its tables' names
    "non-toxic": ("toxicity", "paradetox", ""),
    "polite": ("politeness", "politeness", "impolite-"),
    "formal": ("formality", "formality", ""),
}

_data, _run, _files = (partial(options.flag, panel) for panel in ("Data", "Run", "Files"))
Plot = Annotated[Path | None, _files("--plot", "FILE", "Also draw the results: .svg, .png or .pdf.")]


@dataclass(frozen=True)
class BenchFlags:
    """The flags of every benchmark."""

    data: Annotated[Path | None, _data("--data", "FOLDER", "A folder from `retone data`; by default fetched.")] = None
    limit: Annotated[int | None, _data("--limit", "N", "Run only N rows.", min=1)] = None
    presets: Annotated[list[str] | None, _run("--preset", "NAME_OR_FILE", "Repeats.")] = None
    styles: Annotated[
        list[str] | None,
        _run("--style", "MODEL", "A model, `trained` (on train.tsv), `paper` (its guide) or `untrained`. Repeats."),
    ] = None
    config: options.Config = None
    seed: options.Seed = 0
    device: options.Device = "auto"
    precision: options.Precision = None
    fresh: Annotated[bool, _run("--fresh", None, "Discard these runs' saved rows, and start again.")] = False
    as_json: Json = False

    def contenders(self, suite: str, presets: Sequence[str] = ("default",), style: str = TRAINED) -> list[Contender]:
        """Each preset with each style. `presets` and `style` apply where the flags name none."""
        from retone.evaluation.bench.runs import Contender

        styles = [self._resolve_style(suite, name) for name in self.styles or [style]]
        shared = self.config, self.seed, self.device, self.precision
        return [Contender(preset, found, *shared) for found in styles for preset in self.presets or presets]

    def _resolve_style(self, suite: str, name: str) -> str | None:
        from retone.evaluation.bench.fitted import trained_style
        from retone.evaluation.bench.suites import SUITES

        if name in (PAPER, TRAINED) and suite not in SUITES:
            raise UsageError(f"--style {name} needs a set with labelled rows to train on. Name a model or a folder.")
        if name == PAPER and not Path(name).is_dir():
            return trained_style(SUITES[suite], self.data, Recipe(mucola=True, device=self.device, paper=True))
        if name == TRAINED:
            recipe = Recipe(mucola="mucola" in (self.presets or ()), device=self.device)
            return trained_style(SUITES[suite], self.data, recipe)
        return None if name == UNTRAINED else str(Path(name).resolve()) if Path(name).is_dir() else name

    def run(self, contenders: Sequence[Contender], sample: Sample) -> list[SavedRun]:
        from retone.evaluation.bench.runs import run

        return [run(contender, sample, fresh=self.fresh) for contender in contenders]

    def scorer(self, suite: str, judges: JudgeFlags, metrics: Sequence[str], runs: Sequence[SavedRun]) -> Scorer:
        """A scorer with the judges that were named, and the benchmark's own for any others that `metrics` need."""
        from retone.evaluation.bench import fitted
        from retone.evaluation.bench.suites import SUITES
        from retone.evaluation.scoring import Scorer

        needed = {need for name in metrics for need in METRICS[name].needs}
        panel = judges.panel(runs[0].header["style"], self.device)
        if "judge" in needed and not panel.judge:
            panel = replace(panel, judge=fitted.style_judge(SUITES[suite], self.data, self.device))
        if "grammar" in needed and not panel.grammar:
            panel = replace(panel, grammar=fitted.grammar_judge(self.data, self.device))
        return Scorer(panel, metrics)

    def show(self, figures: object, markdown: str) -> None:
        print(json.dumps(figures, indent=2) if self.as_json else harmless(markdown))


@dataclass(frozen=True)
class TransferFlags(BenchFlags):
    """The flags of the benchmarks that rewrite the rows of a table."""

    split: Annotated[Literal["test", "dev"], _data("--split", "test|dev", "Tune on dev; report on test.")] = "test"

    def sample(self, folder: str, prefix: str = "", *, shuffled: bool = False) -> Sample:
        from retone.evaluation.bench.suites import Sample, data_file

        file = data_file(self.data, folder, f"{prefix}{self.split}.tsv")
        return Sample.read(file, self.limit, shuffled=shuffled or self.split == "dev", pairs=folder == "snli")

    def compare(
        self, sample: Sample, contenders: Sequence[Contender], scorer_for: Callable[[Sequence[SavedRun]], Scorer]
    ) -> Comparison:
        """Run the contenders, and score them beside the copied input, people and any published systems."""
        from retone.evaluation.bench.comparison import compare

        baselines = sample.baselines(published=self.split == "test")  # read first, so that a bad file fails early
        runs = self.run(contenders, sample)
        return compare(sample, runs, baselines, scorer_for(runs))


def register(app: typer.Typer) -> None:
    bench = typer.Typer(help="Run and score presets on public data.")
    app.add_typer(bench, name="bench")
    for command in (yelp, detox, tone, counterfactual, generate, speed, table1, samplers):
        bench.command()(options.expand_groups(command))


def yelp(*, flags: TransferFlags, judges: JudgeFlags) -> None:
    """Sentiment transfer, beside people and published systems."""
    _transfer("yelp", flags, judges)


def detox(*, flags: TransferFlags, judges: JudgeFlags) -> None:
    """Toxic to neutral on ParaDetox, beside people."""
    _transfer("paradetox", flags, judges)


def _transfer(suite: str, flags: TransferFlags, judges: JudgeFlags) -> None:
    from retone.evaluation.bench.comparison import QUALITY, TABLE_1, TABLE_3

    metrics = _metrics(judges, [name for name in METRICS if name != "perplexity"])
    found = flags.compare(flags.sample(suite), flags.contenders(suite), partial(flags.scorer, suite, judges, metrics))
    flags.show(found.to_json(), found.markdown(QUALITY | TABLE_1 | TABLE_3))


def tone(
    to: Annotated[list[str] | None, _data("--to", "AIM", f"{', '.join(_TONES)}; by default all.")] = None,
    *,
    flags: TransferFlags,
    judges: JudgeFlags,
) -> None:
    """The built-in tone styles, beside people's and published rewrites where there are any."""
    aims = to or [*_TONES]
    if unknown := [aim for aim in aims if aim not in _TONES]:
        raise UsageError(f"There is no benchmark for --to {unknown[0]}. Choose from {', '.join(_TONES)}.")
    if len(aims) > 1 and (flags.styles or judges.judge):
        raise UsageError("--style and --judge apply to a single tone. Name it with --to.")
    judged = [*["hit"] * bool(judges.judge), *["fine"] * bool(judges.grammar)]
    metrics = _metrics(judges, ["bertscore", "word_edits", "bleu", *judged])

    from retone.evaluation.bench.comparison import QUALITY
    from retone.evaluation.scoring import Scorer

    scorer, found = Scorer(judges.panel(None, flags.device), metrics), {}
    for aim in aims:
        style, folder, prefix = _TONES[aim]
        sample = flags.sample(folder, prefix, shuffled=True)
        found[aim] = flags.compare(sample, flags.contenders(folder, style=style), lambda _: scorer)
    page = "\n\n".join(f"## {aim}\n\n{one.markdown(QUALITY)}" for aim, one in found.items())
    flags.show({aim: one.to_json() for aim, one in found.items()}, page)


def counterfactual(
    suite: Annotated[Literal["imdb", "snli"], _data("--set", None, "Whole reviews, or hypotheses of pairs.")] = "imdb",
    *,
    flags: TransferFlags,
    judges: JudgeFlags,
) -> None:
    """Flipping a classifier with few edits, beside people's revisions and published systems."""
    reviews = suite == "imdb"
    judges = replace(judges, judge=judges.judge or (DEFAULT_STYLE if reviews else None))
    metrics = _metrics(judges, ["internal", *["hit"] * bool(judges.judge), "word_edits", "perplexity"])

    from retone.evaluation.scoring import Scorer

    sample = flags.sample(suite, shuffled=True)
    contenders = [
        replace(one, options={"goal": goal}, title=f"{one.name}, {goal}")
        for one in flags.contenders(suite, style=TRAINED if reviews else "facebook/bart-large-mnli")
        for goal in (("boundary", "verdict") if reviews else ("verdict",))
    ]
    found = flags.compare(
        sample, contenders, lambda runs: Scorer(judges.panel(runs[0].header["style"], flags.device), metrics)
    )
    flags.show(found.to_json(), found.markdown({"Flips (internal is by the classifier that guided the run)": metrics}))


def generate(
    to: Annotated[list[str] | None, _data("--to", "AIM", "Repeats; negative and positive by default.")] = None,
    best_of: Annotated[
        bool, _run("--best-of/--no-best-of", None, "Add the best of many plain draws. It doubles the time.")
    ] = True,
    judge: Annotated[str | None, _run("--judge", "MODEL", "A classifier of the style; Yelp's by default.")] = None,
    grammar: Annotated[str | None, _run("--grammar", "MODEL", "A CoLA classifier.")] = None,
    lm: Annotated[str, _run("--lm", "MODEL", "For perplexity: a model that guides no run.")] = OUTSIDE_LM,
    *,
    flags: BenchFlags,
) -> None:
    """Continue the standard prompts in each style, beside plain draws and published systems."""
    if len(flags.styles or ()) > 1:
        raise UsageError("Generation is compared under one style, so name one --style.")

    from retone.evaluation.bench.generation import MEASURES, compare_generation, plain_baselines, read_prompts
    from retone.evaluation.bench.suites import data_file

    sample = read_prompts(data_file(flags.data, "prompts", "prompts.txt"), to or ["negative", "positive"], flags.limit)
    contenders = [replace(one, task="generate", samples=SAMPLES_A_PROMPT) for one in flags.contenders("yelp")]
    runs = flags.run(contenders, sample)
    if contenders[0].load().generation_settings.experts.surprisal.weight:
        runs += plain_baselines(contenders[0], runs[0], sample, best_of=best_of, fresh=flags.fresh)
    scorer = flags.scorer("yelp", JudgeFlags(judge=judge, grammar=grammar), ["hit", "fine"], runs)
    report = compare_generation(sample, runs, scorer, lm)
    flags.show(report.to_json(), report.markdown({"Quality": MEASURES}))


def speed(
    checks: Annotated[str, _run("--checks", "A,B", "What to measure: presets, rival or both.")] = ",".join(
        SPEED_CHECKS
    ),
    plot: Plot = None,
    readings: Annotated[
        Path | None, _files("--readings", "FILE", "Marks of acceptance, to plot in place of J.")
    ] = None,
    overwrite: options.Overwrite = False,
    *,
    flags: TransferFlags,
    judges: JudgeFlags,
) -> None:
    """Time and memory on Yelp.

    `presets` gives each preset's cost and quality. `rival` times each preset beside its own base model, prompted.
    """
    wanted = comma_list(checks)
    metrics = check_metrics(["j", *_metrics(judges, ["hit", "fine", "bertscore", "mixed"])])
    if not wanted or not set(wanted) <= set(SPEED_CHECKS):
        raise UsageError(f"--checks takes some of {', '.join(SPEED_CHECKS)}, not {checks!r}.")
    if readings and not (plot and "rival" in wanted):
        raise UsageError("--readings needs --plot and the `rival` check.")
    if plot and not (readings or "presets" in wanted):
        raise UsageError("--plot needs --readings or the `presets` check.")
    _check_plot(plot, overwrite, readings)

    from retone.evaluation.bench.comparison import compare
    from retone.evaluation.bench.readings import acceptance, read_marks
    from retone.evaluation.bench.speed import SpeedReport, against_rival, system_of

    sample, contenders = flags.sample("yelp"), flags.contenders("yelp", ["default", "fast"])
    accepted = {system: acceptance(rows) for system, rows in read_marks(readings).items()} if readings else {}
    if readings and (unread := [name for name in map(system_of, contenders) if name not in accepted]):
        raise UsageError(f"{readings} has no marks for the system {unread[0]!r}.")
    runs = flags.run(contenders, sample) if "presets" in wanted else []
    races = [race for one in contenders if "rival" in wanted and (race := against_rival(one, sample))]
    scorer = flags.scorer("yelp", judges, metrics, runs) if runs else None
    report = SpeedReport(compare(sample, runs, {}, scorer), races)
    flags.show(report.to_json(), report.markdown())
    if plot and readings:
        report.plot_acceptance(accepted, plot)
    elif plot:
        report.plot_j(plot)


def table1(*, flags: TransferFlags, judges: JudgeFlags) -> None:
    """Remake the paper's Table 1: fetch Yelp, fit the guide, run the sampler and its baselines, and score them."""
    from retone.evaluation.bench import comparison, table1, yardstick
    from retone.models import int8
    from retone.models.runtime import Runtime

    metrics, presets = _metrics(judges, table1.MEASURES), flags.presets or [*table1.PASSES_A_ROW]
    flags = replace(flags, presets=presets)
    if not flags.precision and Runtime.choose(flags.device).device == "cpu" and int8.available():
        flags = replace(flags, precision="int8")  # float32 would take several times as long
    sample = flags.sample("yelp")
    say(table1.forecast(len(sample.sources), presets, yardstick.seconds_per_pass()))
    found = flags.compare(sample, flags.contenders("yelp", style=PAPER), partial(flags.scorer, "yelp", judges, metrics))
    printed = {"As the paper prints it, for all 1,000 rows and with its own judge": table1.printed()}
    flags.show(found.to_json(), found.markdown(comparison.TABLE_1 | comparison.TABLE_3, printed))


def samplers(
    calls: Annotated[int, _run("--calls", "N", "Model calls for each sentence and kernel.", min=1)] = 1000,
    plot: Plot = None,
    overwrite: options.Overwrite = False,
    *,
    flags: BenchFlags,
) -> None:
    """Compare step sizes, caps and proposals on one energy, with equal numbers of model calls."""
    if len(flags.presets or ()) > 1 or len(flags.styles or ()) > 1:
        raise UsageError("Kernels are compared on one energy, so name one --preset and one --style.")
    _check_plot(plot, overwrite)

    from retone.evaluation.bench.samplers import compare_samplers, short_sentences
    from retone.evaluation.bench.suites import data_file

    sample = short_sentences(data_file(flags.data, "yelp", "dev.tsv"), flags.limit)
    (contender,) = flags.contenders("yelp", ["paper"])
    report = compare_samplers(contender, sample, calls, fresh=flags.fresh)
    flags.show(report.to_json(), report.markdown())
    if plot:
        report.plot(plot)


def _metrics(judges: JudgeFlags, default: Sequence[str]) -> list[str]:
    return check_metrics(comma_list(judges.metrics) or default)


def _check_plot(plot: Path | None, overwrite: bool, *inputs: Path | None) -> None:
    """Fail before the benchmark runs if its plot could not be written."""
    if plot and plot.suffix not in (".svg", ".png", ".pdf"):
        raise UsageError(f"--plot takes a .svg, .png or .pdf file, not {plot.name}.")

    from retone.evaluation.destinations import check_destinations
    from retone.evaluation.report import check_formats

    check_formats(None, plot)
    check_destinations([plot], inputs, overwrite)

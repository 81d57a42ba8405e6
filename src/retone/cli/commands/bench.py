"""`retone bench`: run presets on public data and score them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from retone.cli import options
from retone.cli.commands.evaluate import Json, JudgeFlags, comma_list, show
from retone.cli.console import say
from retone.errors import UsageError
from retone.evaluation.destinations import check_destination
from retone.evaluation.metrics import METRICS, TABLE_1, TABLE_3, check_metrics, roles
from retone.extras import require
from retone.models.locating import CONFIG
from retone.settings.styles import DEFAULT_STYLE
from retone.training.recipe import Recipe

if TYPE_CHECKING:
    from retone.evaluation.bench.comparison import Comparison
    from retone.evaluation.bench.runs import Contender
    from retone.evaluation.bench.suites import Sample
    from retone.evaluation.scoring import Scorer

TRAINED, UNTRAINED, PAPER = "trained", "untrained", "paper"
SAMPLES_A_PROMPT = 20
OUTSIDE_LM = "HuggingFaceTB/SmolLM2-135M-Instruct"  # for the perplexity of continuations, since GPT-2 writes some
# The paired differences that test the cyclical step and the cap have standard deviations of about 100 and 265, so this
# many sentences give them intervals of about ±14 and ±37. They give an accuracy one of about ±0.05.
DEV_ROWS = 200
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

        styles = [self.resolve_style(suite, name) for name in self.styles or [style]]
        shared = self.config, self.seed, self.device, self.precision
        return [Contender(preset, found, *shared) for found in styles for preset in self.presets or presets]

    def resolve_style(self, suite: str, name: str, seed: int = 0) -> str | None:
        """The model that `--style NAME` stands for. One that needs fitting is fitted with `seed`, once."""
        from retone.evaluation.bench.fitted import trained_style

        if name == TRAINED or (name == PAPER and not Path(name, CONFIG).is_file()):
            mucola = not seed and (name == PAPER or "mucola" in (self.presets or ()))
            recipe = Recipe(mucola=mucola, seed=seed, device=self.device, paper=name == PAPER)
            return trained_style(suite, self.data, recipe)
        return None if name == UNTRAINED else str(Path(name).resolve()) if Path(name).is_dir() else name

    def file(self, folder: str, name: str) -> Path:
        from retone.evaluation.bench.suites import data_file

        return data_file(self.data, folder, name)


@dataclass(frozen=True)
class ScoredFlags(JudgeFlags, BenchFlags):
    """The flags of the benchmarks whose outputs are judged."""

    def measures(self, default: Sequence[str]) -> list[str]:
        return check_metrics(comma_list(self.metrics) or default)

    def scorer(self, suite: str | None, metrics: Sequence[str], first: Contender) -> Scorer:
        """Score with the judges that were named, and with the `suite`'s own for any others that `metrics` need."""
        from retone.evaluation.bench.fitted import judge_of
        from retone.evaluation.scoring import Scorer

        panel = self.panel(first.style or DEFAULT_STYLE, self.device)
        if suite and "judge" in roles(metrics) and not panel.judge:
            panel = replace(panel, judge=judge_of(suite, self.data, self.device))
        if suite and "grammar" in roles(metrics) and not panel.grammar:
            panel = replace(panel, grammar=judge_of("cola", self.data, self.device))
        return Scorer(panel, metrics, continuations=first.task == "generate")


@dataclass(frozen=True)
class TransferFlags(ScoredFlags):
    """The flags of the benchmarks that rewrite the rows of a table."""

    split: Annotated[Literal["test", "dev"], _data("--split", "test|dev", "Tune on dev; report on test.")] = "test"

    def sample(self, folder: str, prefix: str = "", *, shuffled: bool = False) -> Sample:
        from retone.evaluation.bench.suites import Sample

        file = self.file(folder, f"{prefix}{self.split}.tsv")
        return Sample.read(file, self.limit, shuffled=shuffled or self.split == "dev")

    def compare(
        self, suite: str | None, sample: Sample, contenders: Sequence[Contender], metrics: Sequence[str]
    ) -> Comparison:
        """Run the contenders, and score them beside the copied input, people and any published systems."""
        from retone.evaluation.bench.comparison import compare
        from retone.evaluation.bench.runs import run

        baselines = sample.baselines()  # before the runs, so that a bad file or judge fails early
        scorer = self.scorer(suite, metrics, contenders[0])
        return compare(sample, [run(one, sample, fresh=self.fresh) for one in contenders], baselines, scorer)


def register(app: typer.Typer) -> None:
    bench = typer.Typer(help="Run and score presets on public data.")
    app.add_typer(bench, name="bench")
    for command in (yelp, detox, tone, counterfactual, generate, speed, table1, paper, curve, samplers):
        bench.command()(options.expand_groups(command))


def yelp(*, flags: TransferFlags) -> None:
    """Sentiment transfer, beside people and published systems."""
    _transfer("yelp", flags)


def detox(*, flags: TransferFlags) -> None:
    """Toxic to neutral on ParaDetox, beside people."""
    _transfer("paradetox", flags)


def _transfer(suite: str, flags: TransferFlags) -> None:
    from retone.evaluation.bench.comparison import QUALITY

    metrics = flags.measures([name for name in METRICS if name != "perplexity"])
    found = flags.compare(suite, flags.sample(suite), flags.contenders(suite), metrics)
    papers = {"The measures of the paper's Table 1": TABLE_1, "The measures of the paper's Table 3": TABLE_3}
    show(found.to_json(), found.markdown(QUALITY | papers), flags.as_json)


def tone(
    to: Annotated[Literal["non-toxic", "polite", "formal"], _data("--to", None, "The tone.")], *, flags: TransferFlags
) -> None:
    """A built-in tone, beside people's and published rewrites where there are any."""
    style, folder, prefix = _TONES[to]
    judged = [name for name, judge in (("hit", flags.judge), ("fine", flags.grammar)) if judge]
    metrics = flags.measures([*judged, "bertscore", "word_edits", "bleu"])
    sample = flags.sample(folder, prefix, shuffled=True)
    found = flags.compare(None, sample, flags.contenders(folder, style=style), metrics)
    show(found.to_json(), found.markdown({"Quality": metrics}), flags.as_json)


def counterfactual(
    suite: Annotated[Literal["imdb", "snli"], _data("--set", None, "Whole reviews, or hypotheses of pairs.")] = "imdb",
    *,
    flags: TransferFlags,
) -> None:
    """Flipping a classifier with few edits, beside people's revisions and published systems."""
    reviews = suite == "imdb"
    flags = replace(flags, judge=flags.judge or (DEFAULT_STYLE if reviews else None))
    metrics = flags.measures(["internal", *(["hit"] if flags.judge else []), "word_edits", "perplexity"])
    sample = flags.sample(suite, shuffled=True)
    contenders = [
        replace(one, options={"goal": goal}, title=f"{one.name}, {goal}")
        for one in flags.contenders(suite, style=TRAINED if reviews else "facebook/bart-large-mnli")
        for goal in (("boundary", "verdict") if reviews else ("verdict",))
    ]
    found, title = flags.compare(None, sample, contenders, metrics), "Flips (internal is by the run's own classifier)"
    show(found.to_json(), found.markdown({title: metrics}), flags.as_json)


def generate(
    to: Annotated[list[str] | None, _data("--to", "AIM", "Repeats; negative and positive by default.")] = None,
    best_of: Annotated[
        bool, _run("--best-of/--no-best-of", None, "Add the best of many plain draws. It doubles the time.")
    ] = True,
    *,
    flags: ScoredFlags,
) -> None:
    """Continue the standard prompts in each style, beside plain draws and published systems."""
    if len(flags.styles or ()) > 1:
        raise UsageError("Generation is compared under one style, so name one --style.")
    metrics = flags.measures(["hit", *TABLE_3, "perplexity"])

    from retone.evaluation.bench.comparison import compare
    from retone.evaluation.bench.generation import plain_draws, published, read_prompts
    from retone.evaluation.bench.runs import run

    sample = read_prompts(flags.file("prompts", "prompts.txt"), to or ["negative", "positive"], flags.limit)
    contenders = [replace(one, task="generate", samples=SAMPLES_A_PROMPT) for one in flags.contenders("yelp")]
    baselines = published(sample)
    scorer = replace(flags, lm=flags.lm or OUTSIDE_LM).scorer("yelp", metrics, contenders[0])
    runs = [run(one, sample, fresh=flags.fresh) for one in contenders]
    found = compare(sample, [*runs, *plain_draws(runs[0], best_of=best_of, fresh=flags.fresh)], baselines, scorer)
    show(found.to_json(), found.markdown({"Quality": metrics}), flags.as_json)


def speed(
    checks: Annotated[str, _run("--checks", "A,B", "What to measure: presets, rival or both.")] = "presets,rival",
    plot: Plot = None,
    readings: Annotated[
        Path | None, _files("--readings", "FILE", "Marks of acceptance, to plot in place of J.")
    ] = None,
    overwrite: options.Overwrite = False,
    *,
    flags: TransferFlags,
) -> None:
    """Time and memory on Yelp.

    `presets` gives each preset's cost and quality. `rival` times each preset beside its own base model, prompted.
    """
    wanted = comma_list(checks)
    metrics = check_metrics(["j", *flags.measures(["hit", "fine", "bertscore", "mixed"])])
    if not wanted or not set(wanted) <= {"presets", "rival"}:
        raise UsageError(f"--checks takes presets, rival or both, not {checks!r}.")
    if readings and not (plot and "rival" in wanted):
        raise UsageError("--readings needs --plot and the `rival` check.")
    if plot and not (readings or "presets" in wanted):
        raise UsageError("--plot needs --readings or the `presets` check.")
    _check_plot(plot, overwrite, readings)

    from retone.evaluation.bench.comparison import compare
    from retone.evaluation.bench.readings import acceptance, read_marks
    from retone.evaluation.bench.runs import run
    from retone.evaluation.bench.speed import SpeedReport, against_rival, system_of

    sample, contenders = flags.sample("yelp"), flags.contenders("yelp", ["default", "fast"])
    accepted = {system: acceptance(rows) for system, rows in read_marks(readings).items()} if readings else {}
    if readings and (unread := [name for name in map(system_of, contenders) if name not in accepted]):
        raise UsageError(f"{readings} has no marks for the system {unread[0]!r}.")
    scorer = flags.scorer("yelp", metrics, contenders[0]) if "presets" in wanted else None
    runs = [run(one, sample, fresh=flags.fresh) for one in contenders if scorer]
    races = [race for one in contenders if "rival" in wanted and (race := against_rival(one, sample))]
    report = SpeedReport(compare(sample, runs, {}, scorer), races)
    show(report.to_json(), report.markdown(), flags.as_json)
    if plot and readings:
        report.plot_acceptance(accepted, plot)
    elif plot:
        report.plot_j(plot)


def table1(*, flags: TransferFlags) -> None:
    """Remake the paper's Table 1: fetch Yelp, fit the guide, run the sampler and its baselines, and score them."""
    from retone.evaluation.bench.paper import PASSES_A_ROW, forecast, printed
    from retone.evaluation.bench.yardstick import seconds_per_pass

    flags, presets = _in_int8(flags), flags.presets or [*PASSES_A_ROW]
    metrics, sample = flags.measures(TABLE_1), flags.sample("yelp")
    say(forecast(dict.fromkeys(presets, len(sample.sources)), seconds_per_pass()))
    found = flags.compare("yelp", sample, flags.contenders("yelp", presets, PAPER), metrics)
    show(found.to_json(), found.markdown({"Table 1": metrics}, printed(1)), flags.as_json)


def paper(
    rows: Annotated[
        list[str] | None, _data("--rows", "PRESET=N", "One system's rows, in place of --limit. Repeats.")
    ] = None,
    guides: Annotated[int, _run("--guides", "N", "Guides to fit, by seed, unless --style names them.", min=1)] = 3,
    guide_rows: Annotated[int, _data("--guide-rows", "N", "The rows on which guides are compared.", min=1)] = 200,
    prompts: Annotated[int | None, _data("--prompts", "N", "Only the first N of Table 4's prompts.", min=1)] = None,
    samples: Annotated[int, _run("--samples", "N", "Continuations of each prompt.", min=1)] = SAMPLES_A_PROMPT,
    *,
    flags: TransferFlags,
) -> None:
    """Remake the paper's Tables 1 to 4 as one report, with Table 1's spread over several guides."""
    from retone.evaluation.bench.paper import PASSES_A_ROW, PaperReport, forecast
    from retone.evaluation.bench.yardstick import seconds_per_pass

    flags, presets, test = _in_int8(flags), flags.presets or [*PASSES_A_ROW], replace(flags, limit=None).sample("yelp")
    total, metrics = len(test.sources), check_metrics([*TABLE_1, *TABLE_3, *comma_list(flags.metrics)])
    counts = dict.fromkeys(presets, min(flags.limit or total, total))
    for preset, _, count in (given.rpartition("=") for given in rows or ()):
        if preset not in counts or not count.isdecimal() or not int(count):
            raise UsageError(f"--rows takes one of {', '.join(counts)} and a count above 0, as in {presets[0]}=300.")
        counts[preset] = min(int(count), total)
    say(forecast(counts, seconds_per_pass()))
    first, *others = flags.styles or [PAPER] * guides
    systems = replace(flags, presets=[*counts], styles=[first]).contenders("yelp")
    report = PaperReport(systems, flags.scorer("yelp", metrics, systems[0]), flags.fresh)
    other_guides = [flags.resolve_style("yelp", name, seed) or DEFAULT_STYLE for seed, name in enumerate(others, 1)]
    report.add_table_1(test, [*counts.values()], other_guides, min(guide_rows, counts[presets[0]]))
    report.add_table_2()
    report.add_tables_3_and_4(prompts, samples)
    show(report.to_json(), report.markdown(), flags.as_json)


def curve(
    margins: Annotated[
        list[float] | None, _run("--margin", "M", "A point where the classifier's energy levels off. Repeats.")
    ] = None,
    weights: Annotated[
        list[float] | None, _run("--weight", "W", "A point where that energy is a raw logit. Repeats.")
    ] = None,
    plot: Plot = None,
    overwrite: options.Overwrite = False,
    *,
    flags: ScoredFlags,
) -> None:
    """BERTScore against external accuracy on Yelp's dev rows, as the classifier pulls harder.

    By default there is a curve for each form of its energy: margins of 0, 1.5 and 2, and weights of 50, 100 and 200.
    """
    _check_plot(plot, overwrite)

    from retone.evaluation.bench.paper import plot_curves, printed

    dev = _in_int8(replace(TransferFlags(**vars(flags)), split="dev", limit=flags.limit or DEV_ROWS))
    metrics, sample = check_metrics([*TABLE_1, *comma_list(flags.metrics)]), dev.sample("yelp")
    if not (margins or weights):
        margins, weights = [0, 1.5, 2], [50, 100, 200]
    energies = [
        *(("margin", one, {"energy": "margin", "margin": one}) for one in sorted(set(margins or ()))),
        *(("weight", one, {"energy": "logit", "margin": 0, "weight": one}) for one in sorted(set(weights or ()))),
    ]
    contenders, points = [], []
    for one in dev.contenders("yelp", ["paper"], PAPER):
        for key, value, energy in energies:
            config = {"experts": {"classifier": energy}}
            contenders.append(replace(one, title=f"{one.name}, {key} {value:g}").with_config(config))
            points.append((f"{one.name}, {key}\n{Path(one.style or '').name}", value))
    found = dev.compare("yelp", sample, contenders, metrics)
    show(found.to_json(), found.markdown({"By the classifier's energy": metrics}, printed(1)), flags.as_json)
    if plot:
        plot_curves(found, points, plot)


def samplers(
    calls: Annotated[int, _run("--calls", "N", "Model calls for each sentence and kernel.", min=1)] = 120,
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

    sample = short_sentences(flags.file("yelp", "dev.tsv"), flags.limit or DEV_ROWS)
    (contender,) = flags.contenders("yelp", ["paper"])
    report = compare_samplers(contender, sample, calls, fresh=flags.fresh)
    show(report.to_json(), report.markdown(), flags.as_json)
    if plot:
        report.plot(plot)


def _in_int8(flags: TransferFlags) -> TransferFlags:
    """On a CPU this is the fastest precision, though `auto` prefers bfloat16 where there is any."""
    from retone.models import int8
    from retone.models.runtime import Runtime

    can = not flags.precision and Runtime.choose(flags.device).device == "cpu" and int8.available()
    return replace(flags, precision="int8") if can else flags


def _check_plot(plot: Path | None, overwrite: bool, *inputs: Path | None) -> None:
    """Fail before the benchmark runs if its plot could not be written."""
    if plot:
        if plot.suffix not in (".svg", ".png", ".pdf"):
            raise UsageError(f"--plot takes a .svg, .png or .pdf file, not {plot.name}.")
        require("matplotlib")
        check_destination(plot, overwrite, *inputs)

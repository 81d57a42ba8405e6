"""The flags that commands share, singly (`Annotated` types) and in groups (dataclasses, see `expand_groups`)."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, get_type_hints

import typer

from retone.files import ReadOptions
from retone.files.formats import FORMATS, one_of
from retone.settings.styles import BUILT_IN

_BUILT_IN_AIMS = ", ".join(label for rules in BUILT_IN.values() for label in rules.targets)


def flag(panel: str, name: str, metavar: str | None, help: str, **settings: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=help, rich_help_panel=panel, **settings)


_style, _run, _files, _reading = (functools.partial(flag, panel) for panel in ("Style", "Run", "Files", "Reading"))

To = Annotated[
    list[str] | None,
    _style(
        "--to",
        "LABEL",
        f"The label to reach: {_BUILT_IN_AIMS}. With --style, one of its labels, `not:A,B` to avoid A and B, "
        "or `others` for every label that the text lacks.",
    ),
]
ToColumn = Annotated[str | None, _style("--to-column", "NAME", "The column that holds each row's target label.")]
Glossary = Annotated[
    Path | None, _style("--glossary", "FILE", "Terms and their replacements: the columns `text` and `rewrite`.")
]
Labels = Annotated[str | None, _style("--labels", "A,B", "Names for the classifier's labels, in its order.")]
Revision = Annotated[str | None, _style("--revision", "REV", "The classifier's branch, tag or commit.")]
Threshold = Annotated[float | None, _style("--threshold", "P", "The least probability that counts as a label.")]
Activation = Annotated[
    Literal["auto", "softmax", "sigmoid"],
    _style("--activation", "KIND", "auto, softmax (one label a text) or sigmoid (any number of them)."),
]
Language = Annotated[str, _style("--language", "CODE", "The language of the texts.")]
TrustRemoteCode = Annotated[bool, _style("--trust-remote-code", None, "Let a model run the code that it ships.")]

Preset = Annotated[str, _run("--preset", "NAME", "default, fast, words, sample, paper and more, or a TOML file.")]
Config = Annotated[Path | None, _run("--config", "FILE.toml", "Settings that override the preset's.")]
Drafters = Annotated[
    list[str] | None,
    _run(
        "--drafter",
        "MODEL|URL|column:NAME|words",
        "What writes the rewrites, in place of the preset's model. Several are tried in order.",
    ),
]
DrafterModel = Annotated[
    str | None, _run("--drafter-model", "NAME", "The model at a drafter's URL. Its key goes in RETONE_DRAFTER_KEY.")
]
Samples = Annotated[int, _run("--samples", "N", "Up to N different results for each text, best first.")]
Seed = Annotated[int, _run("--seed", "N", "The same seed and input give the same output.")]
Device = Annotated[str, _run("--device", "NAME", "auto, cpu, cuda or mps.")]
Precision = Annotated[
    Literal["auto", "fp32", "bf16", "int8"] | None, _run("--precision", "NAME", "auto, fp32, bf16 or int8.")
]

Column = Annotated[str | None, _files("--column", "NAME", "The column of texts; by default `text`, or the only one.")]
Overwrite = Annotated[bool, _files("--overwrite", None, "Replace the output file if it exists.")]


@dataclass(frozen=True)
class StyleFlags:
    styles: Annotated[
        list[str] | None,
        _style(
            "--style",
            "MODEL",
            "A classifier's hub name, folder or module:object, or a built-in style. Give one --to for each --style.",
        ),
    ] = None
    labels: Labels = None
    revision: Revision = None
    threshold: Threshold = None
    activation: Activation = "auto"
    language: Language = "en"
    trust_remote_code: TrustRemoteCode = False


@dataclass(frozen=True)
class DescribingFlags(StyleFlags):
    describe: Annotated[str | None, _style("--describe", "TEXT", "A style in your own words, in place of --to.")] = None
    examples: Annotated[
        Path | None, _style("--examples", "FILE", "Pairs in that style: the columns `text` and `rewrite`.")
    ] = None


@dataclass(frozen=True)
class RunFlags:
    preset: Preset = "default"
    config: Config = None
    samples: Samples = 1
    seed: Seed = 0
    strength: Annotated[float | None, _run("--strength", "0..1", "Ask for a mild rewrite (0) or a strong one (1).")] = (
        None
    )
    avoid: Annotated[list[str] | None, _run("--avoid", "WORD", "A word that must not be added. Repeatable.")] = None
    avoid_file: Annotated[Path | None, _run("--avoid-file", "FILE", "Words that must not be added, one a line.")] = None
    device: Device = "auto"
    precision: Precision = None
    ray: Annotated[
        str | None, _run("--ray", "ADDRESS", "Spread the rows over a Ray cluster; `local` starts one here.")
    ] = None
    ray_workers: Annotated[
        int | None, _run("--ray-workers", "N", "Copies of the models; by default one for each GPU, or else CPU.", min=1)
    ] = None


@dataclass(frozen=True)
class FileFlags:
    input: Annotated[str | None, _files("--input", "FILE|-", f"A {one_of(f.title for f in FORMATS)} file.")] = None
    column: Column = None
    output: Annotated[
        Path | None, _files("--output", "FILE", "Write here, in the format of its extension. A stopped run resumes.")
    ] = None
    overwrite: Overwrite = False
    limit: Annotated[
        int | None, _files("--limit", "N", "Try N random rows, and estimate the time for the whole file.", min=1)
    ] = None
    only: Annotated[list[str] | None, _files("--only", "STATUS", "Write only rows with this status. Repeatable.")] = (
        None
    )
    json: Annotated[bool, _files("--json", None, "Print one JSON object for each result.")] = False
    trace: Annotated[Path | None, _files("--trace", "FILE", "Save every draft or sampler step as JSON Lines.")] = None
    no_escape: Annotated[
        bool, _files("--no-escape", None, "In CSV and TSV, put no ' before a cell that starts with =, +, - or @.")
    ] = False


@dataclass(frozen=True)
class ReadFlags(ReadOptions):
    """Pass it to `open_table` as it is. The reader's messages name these flags, so a command that reads takes them."""

    format: Annotated[str | None, _reading("--format", "NAME", f"{one_of(f.name for f in FORMATS)}.")] = None
    encoding: Annotated[str | None, _reading("--encoding", "NAME", "Such as utf-8, windows-1250 or shift-jis.")] = None
    delimiter: Annotated[str | None, _reading("--delimiter", "CHAR", "One character, or `tab`.")] = None
    quotes: Annotated[
        bool | None, _reading("--quotes/--no-quotes", None, 'Whether " wraps cells or is part of them.')
    ] = None
    header_line: Annotated[
        int | None, _reading("--header-line", "N", "The header's line; 0 for none, naming the columns 1, 2, ...", min=0)
    ] = None
    sheet: Annotated[str | None, _reading("--sheet", "NAME", "The workbook's sheet.")] = None


def expand_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a dataclass of flags as one keyword-only parameter. Typer sees each field as a flag.

    @expand_groups
    def probe(file: Path, *, reading: ReadFlags) -> None: ...
    """
    parameters: list[inspect.Parameter] = []
    groups: dict[str, Any] = {}
    for parameter in inspect.signature(command, eval_str=True).parameters.values():
        if isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation):
            groups[parameter.name] = parameter.annotation
            members = inspect.signature(parameter.annotation).parameters.values()
            types = get_type_hints(parameter.annotation, include_extras=True)
            parameters += [
                member.replace(kind=member.KEYWORD_ONLY, annotation=types[member.name]) for member in members
            ]
        else:
            parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))

    @functools.wraps(command)
    def expanded(**values: Any) -> None:
        built = {
            name: group(**{field.name: values.pop(field.name) for field in fields(group)})
            for name, group in groups.items()
        }
        command(**values, **built)

    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded

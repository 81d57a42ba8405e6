"""Results for a person: lines on standard output, and remarks on them on standard error."""

from __future__ import annotations

import os
import re
from functools import partial
from itertools import groupby
from operator import itemgetter

import typer

from retone.cli.console import harmless, say, warn
from retone.files.spelling import as_line
from retone.results import Result, interleave

_PAINTS = {"new": partial(typer.style, fg="green", bold=True), "gap": partial(typer.style, fg="red", underline=True)}


def plain_line(result: Result, *, terminal: bool) -> str:
    if not terminal:
        return as_line(result.output)
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return _printable(result.output)
    return coloured_line(result)


def coloured_line(result: Result) -> str:
    """The output with new text in green and a red underline at each deletion. No text is added, so it can be copied."""
    new = [False] * len(result.output)
    gaps, position = set(), 0
    for part in interleave(result.text, result.edits):
        if isinstance(part, str):
            position += len(part)
        elif part.new:
            new[position : position + len(part.new)] = [True] * len(part.new)
            position += len(part.new)
        else:
            gaps.add(min(position, len(result.output) - 1))
    kinds = ["new" if is_new else "gap" if index in gaps else "" for index, is_new in enumerate(new)]
    runs = groupby(zip(kinds, result.output, strict=True), itemgetter(0))
    texts = ((kind, _printable("".join(map(itemgetter(1), run)))) for kind, run in runs)
    return "".join(_PAINTS[kind](text) if kind else text for kind, text in texts)


def _printable(text: str) -> str:
    """Escape control characters, but keep line breaks, which a terminal should show."""
    return "\n".join(harmless(as_line(line)) for line in re.split(r"\r?\n", text))


def remark(result: Result, where: str, *, explain: bool) -> None:
    """Report on standard error what plain output has no field for: failures, warnings and explanations."""
    if result.status == "not_reached":
        reasons = [sentence.reason for sentence in result.sentences if sentence.status == "not_reached"]
        for reason in reasons or [result.reason or f"the output is not {result.target}"]:
            warn(f"{where}: not_reached: {reason}")
    for warning in result.warnings:
        warn(f"{where}: {warning}")
    for note in result.caught:
        say(f"{where}: {note}")
    if explain:
        for edit, changes in zip(result.edits, result.explanation, strict=False):
            energies = ", ".join(f"{expert} {change:+.2f}" for expert, change in changes.items())
            say(f"{where}: {edit.old!r} -> {edit.new!r}: {energies}")

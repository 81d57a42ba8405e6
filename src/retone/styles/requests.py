"""Steps that rewriting and generation share: validating a request, resolving its aims and reporting results."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from retone.errors import UsageError
from retone.results import AimResult, Result
from retone.settings import MAX_TEXT_CHARACTERS
from retone.settings.styles import aim_names
from retone.styles.aims import Aim
from retone.styles.protocol import StyleModel, Verdict
from retone.styles.setup import Setup


def check_text(text: object, what: str = "text") -> None:
    if not isinstance(text, str):
        raise UsageError(f"The {what} must be a string, not {type(text).__name__}.")
    if len(text) > MAX_TEXT_CHARACTERS:
        raise UsageError(
            f"The {what} has {len(text):,} characters, and the limit is {MAX_TEXT_CHARACTERS:,}. Split it."
        )


def resolve_aims(
    setup: Setup, to: str | Sequence[str], text: str | None, context: str | None = None
) -> list[tuple[Aim, ...]]:
    """The sets of aims that `to` asks for, each with one aim per style. Only `others` gives more than one set.

    With no text, `others` means every label. `context` applies to the first style only.
    """
    names = aim_names(to) or [""] * setup.styles[0].is_described  # a described style needs no label
    if len(names) != len(setup.labellings):
        raise UsageError(
            f"Give one aim for each style: there are {len(setup.labellings)} styles and {len(names)} aims."
        )
    first, *others = setup.labellings
    if context is not None:
        check_text(context, "context")
        first = first.given(context)
    choices = [
        labelling.others(text) if labelling.means_others(name) else [labelling.aim(name)]
        for labelling, name in zip((first, *others), names, strict=True)
    ]
    return list(product(*choices))


def bundled(results: Sequence[Result]) -> Result:
    return replace(results[0], alternatives=tuple(results[1:]))


def with_aims(
    result: Result, styles: Sequence[StyleModel], before: Sequence[Verdict], after: Sequence[Verdict]
) -> Result:
    """The result, with each style's verdict on its text and on its output."""
    aims = tuple(
        AimResult(style.aim.labelling.guide.name, style.aim.name, old.probability, new.probability, new.met)
        for style, old, new in zip(styles, before, after, strict=True)
    )
    return replace(result, aims=aims, probability_before=before[0].probability, probability_after=after[0].probability)


def unmet_aim(verdicts: Sequence[Verdict]) -> str | None:
    return next((verdict.fault for verdict in verdicts if verdict.fault), None)

"""What a caller asks for: which text, and the options of one call."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import regex
from pydantic import BeforeValidator, Field, field_validator

from retone.errors import UsageError
from retone.settings.base import Schema
from retone.settings.glossary import glossary_entries
from retone.settings.styles import Pairs

MAX_TEXT_CHARACTERS = 1_000_000
MAX_SAMPLES = 100
MAX_TOKENS = 200
_USUAL_TOKENS = 12

OnFail = Literal["leave", "best", "original", "empty"]
Task = Literal["transfer", "generate", "check"]

_ONLY_FOR = {
    "transfer": (
        *("keep", "keep_regex", "max_edits", "verify", "min_similarity"),
        *("on_fail", "explain", "keep_meaning", "goal", "glossary"),
    ),
    "generate": ("tokens", "full_sentence", "include"),
    "check": ("suggest",),
}


def _one_or_many(value: Any) -> Any:
    return (value,) if isinstance(value, str) else value


Texts = Annotated[tuple[str, ...], BeforeValidator(_one_or_many)]


class Options(Schema):
    """The options of one call. Pass them as keywords to `transfer`, `check` or `generate`, or in a `Request`.

    An option that belongs to another method is an error. Only `verify` changes which models a `Retoner` holds.

    Attributes:
        samples: The most results to return for each text and label, up to 100.
        seed: The same seed and input give the same output.
        strength: From 0 to 1. A drafter is asked for a mild rewrite below 1/3, and for a strong one from 2/3.
        keep: Words or phrases that must not be edited.
        keep_regex: Regular expressions whose matches must not be edited.
        avoid: Words that must not be brought in.
        glossary: A mapping from terms to their replacements.
        max_edits: The most words to edit in one text.
        verify: A second classifier that must agree. If it accepts no rewrite, the status is `not_reached`.
        min_similarity: From 0 to 1: how close in meaning a rewrite must stay, by a sentence encoder.
        on_fail: `leave` keeps a sentence that fails as it was, and `best` uses its closest rewrite. `original` returns
            the whole text unchanged, and `empty` returns nothing. By default, the preset decides.
        explain: Fill in the result's `explanation`.
        trace: Fill in the result's `trace`.
        tokens: For `generate`: a fixed length, up to 200 tokens. Without it, `default` and `fast` finish the sentence
            in 4 to 40 tokens, and other presets write 12.
        full_sentence: For `generate`: stop at the end of a sentence, after half to twice `tokens`.
        include: For `generate`: words that the continuation must contain.
        keep_meaning: Refuse a rewrite that changes the facts. By default it is on for tones and described styles.
        suggest: For `check`: also rewrite each sentence that is found.
        goal: `verdict` rewrites all that a reader would find against the label. `boundary` makes the fewest edits that
            flip your classifier.
    """

    samples: int = Field(default=1, ge=1, le=MAX_SAMPLES)
    seed: int = Field(default=0, ge=0)
    strength: float | None = Field(default=None, ge=0, le=1)
    keep: Texts = ()
    keep_regex: Texts = ()
    avoid: Texts = ()
    glossary: Annotated[Pairs, BeforeValidator(glossary_entries)] = ()
    max_edits: int | None = Field(default=None, ge=0)
    verify: str | None = None
    min_similarity: float | None = Field(default=None, ge=0, le=1)
    on_fail: OnFail | None = None
    explain: bool = False
    trace: bool = False
    tokens: int | None = Field(default=None, ge=1, le=MAX_TOKENS)
    full_sentence: bool = False
    include: Texts = ()
    keep_meaning: bool | None = None
    suggest: bool = False
    goal: Literal["verdict", "boundary"] = "verdict"

    @property
    def length(self) -> int:
        """Of a continuation, in tokens, for a writer that cannot choose it."""
        return self.tokens or _USUAL_TOKENS

    def check_suits(self, task: Task) -> None:
        """Refuse an option that only another task would heed. `check` may suggest rewrites, so it heeds transfer's."""
        heeded = {task, "transfer"} if task == "check" else {task}
        for name in (name for other, names in _ONLY_FOR.items() if other not in heeded for name in names):
            if getattr(self, name) != Options.model_fields[name].default:
                raise UsageError(f"The option {name!r} is not for {task}.")

    @field_validator("keep_regex")
    @classmethod
    def _compiles(cls, patterns: tuple[str, ...]) -> tuple[str, ...]:
        for pattern in patterns:
            try:
                regex.compile(pattern)
            except regex.error as error:
                raise ValueError(f"{pattern!r} is not a regular expression ({error})") from None
        return patterns


@dataclass(frozen=True)
class Request:
    """One row for `Retoner.run`. Use it when rows differ in their labels, options, drafts or context.

    Attributes:
        text: The text to rewrite or check, or the prompt to continue.
        to: The label to reach, or a tuple with one label for each style.
        row: The row's number. It is copied to the result, and with the seed it fixes the random draws.
        options: This row's `Options`.
        drafts: Your own rewrites of the whole text, to be checked and trimmed.
        context: The fixed first text, for a classifier of pairs.
        frozen: Set it if the text is a paragraph of a document: the `(start, end)` spans that must not be edited.
        is_title: Whether that paragraph is a heading.
    """

    text: str
    to: str | tuple[str, ...]
    row: int = 0
    options: Options = field(default_factory=Options.of)
    drafts: Sequence[str] = ()
    context: str | None = None
    frozen: Sequence[tuple[int, int]] | None = None
    is_title: bool = False

    @property
    def is_paragraph(self) -> bool:
        return self.frozen is not None

"""What a caller asks for: which text, and the options of one call."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import regex
from pydantic import BeforeValidator, Field, field_validator

from retone.errors import UsageError
from retone.settings.base import Table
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


class Options(Table):
    """The options of one call. None of them changes which models a `Retoner` holds, except `verify`."""

    samples: int = Field(default=1, ge=1, le=MAX_SAMPLES)
    seed: int = Field(default=0, ge=0)
    strength: float | None = Field(default=None, ge=0, le=1)
    keep: Texts = ()
    keep_regex: Texts = ()
    avoid: Texts = ()
    glossary: Annotated[Pairs, BeforeValidator(glossary_entries)] = ()  # each term, with its replacement
    max_edits: int | None = Field(default=None, ge=0)
    verify: str | None = None
    min_similarity: float | None = Field(default=None, ge=0, le=1)
    on_fail: OnFail | None = None  # by default, the preset's
    explain: bool = False
    trace: bool = False
    tokens: int | None = Field(default=None, ge=1, le=MAX_TOKENS)  # by default a sentence, or else `length`
    full_sentence: bool = False
    include: Texts = ()
    keep_meaning: bool | None = None  # by default, for the tone styles and described ones
    suggest: bool = False  # for `check`: rewrite each sentence that it finds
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
    """One text and its aim, or one aim for each style. `row` keys its random streams."""

    text: str
    to: str | tuple[str, ...]
    row: int = 0
    options: Options = field(default_factory=Options.of)
    drafts: Sequence[str] = ()  # the caller's own rewrites of the whole text, to be checked and trimmed
    context: str | None = None  # the fixed first text, for a classifier of pairs
    frozen: Sequence[tuple[int, int]] | None = None  # given for a document's paragraph: the spans never to edit
    is_title: bool = False  # that paragraph is a heading

    @property
    def is_paragraph(self) -> bool:
        return self.frozen is not None

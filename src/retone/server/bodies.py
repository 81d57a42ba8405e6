"""What a client may send. No field names a model, a path, a setting or a pattern, and an unknown field is refused."""

from __future__ import annotations

from typing import Annotated, Self

from pydantic import Base64Bytes, BaseModel, ConfigDict, Field, NonNegativeInt, model_validator

from retone.server.limits import Limits
from retone.server.styles import SamplerName
from retone.settings import MAX_TEXT_CHARACTERS, Options, Request
from retone.settings.request import OnFail

_MIN_COST = 20  # even an empty text takes a pass through the classifier
_CHARACTERS_PER_TOKEN = 5
_AIM = ("to", "describe", "style")

Text = Annotated[str, Field(max_length=MAX_TEXT_CHARACTERS)]
Phrase = Annotated[str, Field(min_length=1, max_length=Limits.entry_characters)]
Phrases = Annotated[list[Phrase], Field(max_length=Limits.list_entries)]
Samples = Annotated[int, Field(ge=1, le=Limits.samples, description="Different results for each text, best first.")]
Share = Annotated[float, Field(ge=0, le=1)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, use_attribute_docstrings=True)


class StyleChoice(Body):
    to: Phrase | None = None
    """A label, `not:A,B`, or `others`."""
    describe: Annotated[str, Field(max_length=Limits.description_characters)] | None = None
    """A style in words, in place of `to` and `style`."""
    style: Phrase | None = None
    """A name from `GET /v1/styles`. By default, the first."""
    seed: int = Field(0, ge=0, lt=2**32)

    @model_validator(mode="after")
    def _has_one_aim(self) -> Self:
        if (self.to is None) == (self.describe is None) or (self.describe and self.style):
            raise ValueError("Give `to`, with any `style`, or else `describe`")
        return self

    @property
    def aim(self) -> str:
        return self.to or ""


class Span(Body):
    """`texts[row][start:end]`, counted in Unicode code points."""

    row: NonNegativeInt = 0
    start: NonNegativeInt
    end: int = Field(ge=1)

    def pattern(self) -> str:
        # Anchored and possessive, for linear time. `regex` unrolls exact counts, and a look-behind would be quadratic.
        return rf"(?s)\A.{{0,{self.start}}}+\K.{{1,{self.end - self.start}}}"


class Texts(StyleChoice):
    """What `/v1/check` and `/v1/transfer` share."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"texts": ["The soup was cold."], "to": "positive"}]})

    texts: list[Text] = Field(min_length=1, max_length=Limits.texts)
    """`GET /v1/styles` gives this server's limit on the length of each."""
    keep_spans: list[Span] = Field([], max_length=Limits.list_entries)
    """Character ranges never to edit."""
    glossary: dict[str, str] | list[list[str]] = Field({}, max_length=Limits.glossary_entries)
    """Each term with its replacement, as an object or as pairs."""
    parts: bool = False
    """The texts are parts of a longer one, so one with no sentiment is `skipped`."""

    @model_validator(mode="after")
    def _spans_fit(self) -> Self:
        for index, span in enumerate(self.keep_spans):
            if span.row >= len(self.texts) or not span.start < span.end <= len(self.texts[span.row]):
                raise ValueError(
                    f"keep_spans.{index}: texts has no row {span.row} with {span.start} to {span.end} in it"
                )
        return self

    def requests(self) -> list[Request]:
        options = Options.of(**self.model_dump(exclude={"texts", *_AIM, "keep_spans", "parts"}))
        requests = []
        for row, text in enumerate(self.texts):
            patterns = tuple(span.pattern() for span in self.keep_spans if span.row == row)
            own = options.model_copy(update={"keep_regex": patterns})
            requests.append(Request(text, self.aim, row, own, frozen=() if self.parts else None))
        return requests

    def costs(self) -> list[int]:
        return [max(len(text), _MIN_COST) for text in self.texts]


class CheckBody(Texts):
    suggest: bool = False
    """Give each finding its closest rewrite."""


class TransferBody(Texts):
    samples: Samples = 1
    strength: Share | None = None
    """From barely across (0) to unmistakable (1)."""
    keep: Phrases = []
    """Words and phrases never to edit, wherever they occur."""
    avoid: Phrases = []
    """Words never to bring in."""
    max_edits: int | None = Field(None, ge=0, le=MAX_TEXT_CHARACTERS)
    """The most words to edit in one text. At 0, the text is only scored."""
    min_similarity: Share | None = None
    keep_meaning: bool | None = None
    """By default, only for the tone styles."""
    on_fail: OnFail | None = None
    """By default a sentence that fails is left as it was written. `best` uses its closest rewrite."""
    explain: bool = False
    """Give what each edit did to each expert's energy."""

    def costs(self) -> list[int]:
        return [cost * (1 + self.samples // 2) for cost in super().costs()]


class GenerateBody(StyleChoice):
    model_config = ConfigDict(json_schema_extra={"examples": [{"prompts": ["The movie"], "to": "positive"}]})

    prompts: list[Annotated[str, Field(max_length=Limits.prompt_characters)]] = Field(
        min_length=1, max_length=Limits.texts
    )
    samples: Samples = 1
    strength: Share | None = None
    tokens: int = Field(12, ge=1, le=Limits.tokens)
    """The length, in the language model's tokens. Leave it out for a whole sentence."""
    full_sentence: bool = False
    include: Phrases = []
    """Words that each continuation must hold."""
    avoid: Phrases = []

    def requests(self) -> list[Request]:
        options = Options.of(**self.model_dump(exclude={"prompts", *_AIM}, exclude_unset=True))
        return [Request(prompt, self.aim, row, options) for row, prompt in enumerate(self.prompts)]

    def costs(self) -> list[int]:
        return [(len(prompt) + _CHARACTERS_PER_TOKEN * self.tokens) * self.samples for prompt in self.prompts]


class TraceBody(StyleChoice):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "The soup was cold.", "to": "positive"}]})

    text: str = Field(max_length=Limits.trace_characters)
    sampler: SamplerName = "paper"
    """`served` is the server's own preset, which takes no `steps`."""
    steps: int = Field(40, ge=1, le=Limits.trace_steps)

    def requests(self) -> list[Request]:
        return [Request(self.text, self.aim, options=Options.of(seed=self.seed, trace=True, on_fail="best"))]

    def costs(self) -> list[int]:
        return [max(len(self.text), _MIN_COST) * self.steps]


class Upload(Body):
    model_config = ConfigDict(frozen=True)

    name: str = Field(min_length=1, max_length=255)
    """Its extension gives the format, such as .md, .docx or .csv."""
    data: Base64Bytes = Field(strict=False)
    column: str | None = None
    """In a table; by default `text`, or else the column with the most text."""
    columns: Annotated[tuple[NonNegativeInt, ...], Field(min_length=1, strict=False)] | None = None
    """One or more columns by their places, from 0, in place of `column`."""
    header: bool | None = None
    """Whether a CSV file's first row is a header. By default it is, unless it looks like data."""


class PartsBody(StyleChoice):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "It was cold. We paid.", "to": "positive"}]})

    text: Text | None = None
    file: Upload | None = None

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.text is None) == (self.file is None):
            raise ValueError("Give `text` or `file`")
        return self


class Change(Body):
    """Put `new` in place of `start` to `end`."""

    start: NonNegativeInt
    end: NonNegativeInt
    new: str = Field(max_length=Limits.prompt_characters)


class RowEdit(Change):
    """Put `new` in place of `start` to `end` of a row that `/v1/parts` gave."""

    row: NonNegativeInt


class RowGroups(Body):
    row: NonNegativeInt
    groups: list[list[Change]] = Field(max_length=Limits.edits)
    """The edits in a group stand or fall together."""


class PlaceBody(Body):
    file: Upload
    rows: list[RowGroups] = Field(max_length=Limits.rows)


class ExportBody(Body):
    file: Upload
    edits: list[RowEdit] = Field(max_length=Limits.edits)

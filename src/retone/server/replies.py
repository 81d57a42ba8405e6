"""What the server sends back, as OpenAPI describes it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Self, get_type_hints

from pydantic import BaseModel, ConfigDict, create_model

from retone.results import AimResult, Edit, Result, SentenceResult, Status, TraceStep
from retone.server.limits import Limits


class Reply(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Sample(Reply):
    """One rewrite or continuation, as `retone transfer --json` prints it. Fields with defaults appear only if set."""

    row: int
    sample: int
    text: str
    target: str
    output: str
    status: Status
    probability_before: float | None
    probability_after: float | None
    aims: list[AimResult]
    edits: list[Edit]
    """Applying these to `text` gives `output`. Offsets count Unicode code points."""
    windowed: bool = False
    error: str | None = None
    reason: str | None = None
    warnings: list[str] = []
    caught: list[str] = []
    explanation: list[dict[str, float | None]] = []
    drafter: str | None = None
    sentences: list[SentenceResult]
    """The sentences that needed a rewrite."""


class Results(Reply):
    results: list[Sample]
    """One for each sample, in the order of the input."""

    @classmethod
    def of(cls, results: Iterable[Result]) -> Self:
        return cls(results=[Sample(**sample.to_dict()) for result in results for sample in result.with_alternatives()])


class Findings(Reply):
    findings: list[list[SentenceResult]]
    """For each text, the sentences that are not in the style."""


_STEP_FIELDS: dict[str, Any] = {name: (kind, ...) for name, kind in get_type_hints(TraceStep).items()}
Step: Any = create_model("Step", __doc__=TraceStep.__doc__, **_STEP_FIELDS)  # or a named tuple would be a JSON array


class Traced(Reply):
    result: Sample
    trace: list[Step]
    """Empty if the text needed no edit."""


class StyleFacts(Reply):
    name: str
    labels: list[str]
    targets: list[str]
    """The plain choices for `to`."""
    tone: bool
    """A tone keeps the meaning, ignores `strength`, and can be traced only with the sampler `served`."""


class Styles(Reply):
    styles: list[StyleFacts]
    limits: Limits
    suffixes: list[str]
    """Of the files that `/v1/parts` takes."""
    describes: bool
    """Whether a request may `describe` its style."""


class Part(Reply):
    start: int
    end: int


class TextRow(Reply):
    text: str
    parts: list[Part] = []
    """The paragraphs to send to `/v1/transfer`, each as one text."""
    frozen: list[Part] = []
    """Code and links, to send as `keep_spans`."""
    line: int | None = None
    """In a file."""
    column: int | None = None
    """For a cell or a line of text, its place among `columns`."""
    problem: str | None = None
    """Why this row cannot be read. It has no text, and is exported as it was."""


class Parts(Reply):
    rows: list[TextRow]
    """One row for a text. For a file, one for each paragraph, or for each cell of the `chosen` columns."""
    columns: list[str] = []
    chosen: list[int] = []
    """Places among `columns`. Cells are listed across each row of the file, and then down."""
    column: str | None = None
    """The name of the first that is chosen."""
    header: bool | None = None
    """For a CSV file, whether it was read as having a header."""
    notes: list[str] = []
    """What had to be guessed about the file, and what of it was not read."""


class Placed(Reply):
    refused: list[list[int]]
    """For each row asked about, the places of the groups to leave out. The file can hold all the others together."""


class Activity(Reply):
    loading: str | None
    """The model that requests are waiting for."""
    downloaded: int
    """How many bytes of that model have arrived, or 0 if it is not downloading."""


class Health(Reply):
    status: str
    requests: int
    """How many are running or waiting."""


class Problem(Reply):
    detail: str
    """What was wrong, in one line."""

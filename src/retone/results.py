"""What a run returns, in Python and as JSON."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Status = Literal["changed", "already", "not_reached", "skipped", "error"]


@dataclass(frozen=True)
class Edit:
    """Put `new` in place of `text[start:end]`, which is `old`."""

    start: int
    end: int
    old: str
    new: str


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits that are in order and do not overlap."""
    return "".join(part if isinstance(part, str) else part.new for part in interleave(text, edits))


def interleave(text: str, edits: Iterable[Edit]) -> Iterator[str | Edit]:
    """The untouched stretches of `text` and its edits, in reading order."""
    position = 0
    for edit in edits:
        yield text[position : edit.start]
        yield edit
        position = edit.end
    yield text[position:]


@dataclass(frozen=True)
class AimResult:
    """How one style's classifier reads the text before and after."""

    style: str
    target: str
    probability_before: float
    probability_after: float
    met: bool


class TraceStep(NamedTuple):
    """One chain after one step. Step 0 is the start; `model_calls` is the running count for the sentence."""

    sentence: int
    chain: int
    step: int
    text: str
    energy: float
    energies: Mapping[str, float]  # each expert's weighted share of `energy`
    step_size: float
    accepted: bool
    model_calls: int


@dataclass(frozen=True)
class Result:
    """One rewrite or continuation. Applying `edits` to `text` gives `output`, exactly."""

    text: str
    target: str
    output: str
    status: Status
    row: int = 0
    sample: int = 0
    probability_before: float | None = None
    probability_after: float | None = None
    aims: tuple[AimResult, ...] = ()
    edits: tuple[Edit, ...] = ()
    windowed: bool = False  # the text is longer than the classifier's window
    error: str | None = None
    reason: str | None = None  # why the status is `not_reached`
    warnings: tuple[str, ...] = ()
    explanation: tuple[Mapping[str, float], ...] = ()  # for each edit, the change in each expert's weighted energy
    alternatives: tuple[Result, ...] = field(default=(), repr=False)
    trace: tuple[TraceStep, ...] = field(default=(), repr=False)

    def with_alternatives(self) -> list[Result]:
        """This result, then its alternatives."""
        return [self, *self.alternatives]

    def to_dict(self) -> dict[str, Any]:
        """The JSON object for this sample alone. Fields that are seldom set appear only when they are."""
        occasional = {
            "windowed": self.windowed,
            "error": self.error,
            "reason": self.reason,
            "warnings": list(self.warnings),
            "explanation": [dict(changes) for changes in self.explanation],
        }
        return {
            "row": self.row,
            "sample": self.sample,
            "text": self.text,
            "target": self.target,
            "output": self.output,
            "status": self.status,
            "probability_before": self.probability_before,
            "probability_after": self.probability_after,
            "aims": [dict(vars(aim)) for aim in self.aims],
            "edits": [dict(vars(edit)) for edit in self.edits],
            **{name: value for name, value in occasional.items() if value},
        }

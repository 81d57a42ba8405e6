"""What a run returns, in Python, as JSON and in a notebook."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any, Literal, NamedTuple

from retone.notebook.edits import marked
from retone.notebook.plots import Line, Plot, side_by_side

Status = Literal["changed", "already", "not_reached", "skipped", "error"]


@dataclass(frozen=True)
class Edit:
    """Put `new` in place of `text[start:end]`, which is `old`."""

    start: int
    end: int
    old: str
    new: str

    def shifted(self, offset: int) -> Edit:
        return Edit(self.start + offset, self.end + offset, self.old, self.new)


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
    """One style's probability for the target, before and after the rewrite."""

    style: str
    target: str
    probability_before: float
    probability_after: float
    met: bool


@dataclass(frozen=True)
class SentenceResult:
    """The outcome for `text[start:end]`, a sentence that needed a rewrite."""

    start: int
    end: int
    status: Literal["changed", "not_reached"]
    confidence: float  # the chance that a careful reader accepts its rewrite, or the suggestion
    reason: str
    suggestion: str | None = None  # the closest rewrite of a sentence that failed

    def edits_among(self, edits: Iterable[Edit]) -> list[Edit]:
        """Those of its text's edits that lie within this sentence."""
        return [edit for edit in edits if self.start <= edit.start and edit.end <= self.end]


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
    origin: str | None = None  # when ranking drafts: "source", "draft", or "path" (a combination of their edits)
    fault: str | None = None  # the check that it fails


class Trace(tuple[TraceStep, ...]):
    """Every step of every chain. In a notebook it plots itself."""

    def to_svg(self) -> str:
        """The energies, the step size and the acceptance rate so far, with a line for each chain."""
        grouped: dict[tuple[int, int], list[TraceStep]] = {}
        for step in self:
            grouped.setdefault((step.sentence, step.chain), []).append(step)
        chains = list(grouped.values())
        experts = dict.fromkeys(name for step in self for name in step.energies)
        plots: dict[str, Plot] = {
            "Energy": {"": [[(step.step, step.energy) for step in chain] for chain in chains]},
            "Change in each expert's energy": {name: [_changes(chain, name) for chain in chains] for name in experts},
            "Step size": {"": [[(step.step, step.step_size) for step in chain] for chain in chains]},
            "Acceptance rate": {"": [_acceptance_rates(chain) for chain in chains]},
        }
        return side_by_side(plots)

    def _repr_html_(self) -> str:
        return self.to_svg() if self else "<i>No steps: pass trace=True, and a text that needs an edit.</i>"


def _changes(chain: list[TraceStep], expert: str) -> Line:
    start = chain[0].energies.get(expert, 0.0)
    return [(step.step, step.energies.get(expert, 0.0) - start) for step in chain]


def _acceptance_rates(chain: list[TraceStep]) -> Line:
    accepted = accumulate(int(step.accepted) for step in chain)
    return [(step.step, count / step.step) for step, count in zip(chain, accepted, strict=True) if step.step]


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
    trace: tuple[TraceStep, ...] = field(default=(), repr=False)  # converted to a `Trace` on creation
    drafter: str | None = None  # where the edits came from
    retryable: bool = False  # the error came from a service or a user's expert, so another try may succeed
    sentences: tuple[SentenceResult, ...] = ()
    caught: tuple[str, ...] = ()  # what was refused or put back in a draft of the user's, or of a model at a URL

    def __post_init__(self) -> None:
        object.__setattr__(self, "trace", Trace(self.trace))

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
            "caught": list(self.caught),
            "explanation": [dict(changes) for changes in self.explanation],
            "drafter": self.drafter,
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
            "sentences": [dict(vars(sentence)) for sentence in self.sentences],
            **{name: value for name, value in occasional.items() if value},
        }

    def _repr_html_(self) -> str:
        return "".join(_as_html(result) for result in self.with_alternatives())


def _as_html(result: Result) -> str:
    parts = (part if isinstance(part, str) else (part.old, part.new) for part in interleave(result.text, result.edits))
    aims = (f"{aim.target} {aim.probability_before:.0%} → {aim.probability_after:.0%}" for aim in result.aims)
    facts = (result.status, *aims, result.error, result.reason, *result.warnings, *result.caught)
    return marked(parts, " · ".join(filter(None, facts)))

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
    """One change to a text.

    Attributes:
        start: Where it starts, as a Python index into the original text.
        end: Where it ends. For an insertion, that is `start`.
        old: What is there now: `text[start:end]`.
        new: What takes its place.
    """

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
    """How one style judges a text, before and after the rewrite.

    Attributes:
        style: The style's name.
        target: The label to reach.
        probability_before: That label's probability for the original.
        probability_after: Its probability for the rewrite.
        met: Whether the rewrite has reached it.
    """

    style: str
    target: str
    probability_before: float
    probability_after: float
    met: bool


@dataclass(frozen=True)
class SentenceResult:
    """The outcome for a sentence that needed a rewrite, or a finding of `check`.

    Attributes:
        start: Where the sentence starts in the original text.
        end: Where it ends.
        status: `changed` if a rewrite passed the checks, and otherwise `not_reached`.
        confidence: The chance that a careful reader accepts the rewrite or the suggestion. In a finding of `check`, it
            is the chance that the sentence is not in the style.
        reason: What was changed or what is wrong, quoting the words.
        suggestion: The closest rewrite of a sentence that failed. In a finding, the rewrite that `suggest` asked for.
    """

    start: int
    end: int
    status: Literal["changed", "not_reached"]
    confidence: float
    reason: str
    suggestion: str | None = None

    def edits_among(self, edits: Iterable[Edit]) -> list[Edit]:
        """Those of its text's edits that lie within this sentence."""
        return [edit for edit in edits if self.start <= edit.start and edit.end <= self.end]


class TraceStep(NamedTuple):
    """One chain after one step, or one draft. Step 0 is the start. `--trace` adds the `row` and the `target`.

    `model_calls` is the running count for the sentence. A call is one sequence through one model, and a backward pass
    counts as one more.
    """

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
    proposed: str | None = None  # the text that a Metropolis-Hastings step proposed, if its draw changed anything
    acceptance: float | None = None  # the probability of accepting that text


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
    """One rewrite or continuation. Applying `edits` to `text` gives `output`, exactly.

    In a notebook it is displayed as coloured edits.

    Attributes:
        text: The original text, or the prompt.
        target: The label that was asked for.
        output: The rewritten text, or the prompt with its continuation.
        status: `changed`, `already`, `not_reached`, `skipped` or `error`.
        row: The input's row, from 0.
        sample: This result's rank among those for its row and target, from 0.
        probability_before: The first style's probability of the target, for the original.
        probability_after: The same for the rewrite.
        aims: An `AimResult` for each style.
        edits: The `Edit`s, in order.
        windowed: Whether the text is longer than the classifier reads at once, and so was read in parts.
        error: Why the status is `error`.
        reason: Why the status is `not_reached`.
        warnings: Anything else that you should know about this result.
        explanation: With `explain=True`: for each edit, the change in each expert's weighted energy.
        alternatives: With `samples` over 1: the other results.
        trace: With `trace=True`: every draft, or every step of every chain. In a notebook it plots itself.
        drafter: Where the edits came from: a model's name, `column:NAME`, `drafts`, `words`, `glossary`, or `signs` if
            only a rating or an emoji was changed.
        retryable: Whether the error came from a service or from your own expert, so that another try may succeed.
        sentences: A `SentenceResult` for each sentence that needed a rewrite.
        caught: What was refused or put back in your own draft, or in that of a model at a URL.
    """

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
    windowed: bool = False
    error: str | None = None
    reason: str | None = None
    warnings: tuple[str, ...] = ()
    explanation: tuple[Mapping[str, float], ...] = ()
    alternatives: tuple[Result, ...] = field(default=(), repr=False)
    trace: tuple[TraceStep, ...] = field(default=(), repr=False)
    drafter: str | None = None
    retryable: bool = False
    sentences: tuple[SentenceResult, ...] = ()
    caught: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "trace", Trace(self.trace))

    def with_alternatives(self) -> list[Result]:
        """This result, then its alternatives."""
        return [self, *self.alternatives]

    def to_dict(self) -> dict[str, Any]:
        """The object that `--json` prints for this sample. Fields that are seldom set appear only when they are."""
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

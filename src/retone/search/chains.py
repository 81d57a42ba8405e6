"""Running a preset's chains within its limits on steps and model calls, and recording the trace."""

from __future__ import annotations

from collections.abc import Sequence

from retone.models.meter import METER
from retone.results import TraceStep
from retone.sampling import Chain, Energy, Info, Kernel, State
from retone.sampling.runner import Walk, run_chains, start_chains
from retone.sampling.schedules import constant, cyclical
from retone.settings.schema import Sampler

Key = tuple[int, int, int, int]  # identifies a chain's random stream: seed, row, sentence and chain


def walk(
    sampler: Sampler,
    energy: Energy,
    kernel: Kernel,
    starts: Sequence[State],
    keys: Sequence[Key],
    trace: list[TraceStep] | None = None,
) -> list[Walk]:
    """The count of model calls is process-wide, so with `max_calls` or a trace, pass the chains of one text only."""
    calls_before = METER.calls

    def record(chain: Chain, info: Info, step_size: float) -> None:
        assert trace is not None
        parts, calls = energy.parts([chain.state])[0], METER.calls - calls_before
        sentence, number = chain.key[2:]
        step = (sentence, number, chain.age, chain.state.text, chain.energy, parts, step_size, info.accepted, calls)
        proposed = None if info.proposed is None else info.proposed.text
        trace.append(TraceStep(*step, proposed=proposed, acceptance=info.acceptance))

    size = sampler.step_size
    return run_chains(
        kernel,
        start_chains(energy, starts, keys),
        cyclical(size, sampler.min_step_size, sampler.cycle) if sampler.cycle else constant(size),
        sampler.steps,
        observe=None if trace is None else record,
        stop=lambda: sampler.max_calls is not None and METER.calls - calls_before >= sampler.max_calls,
    )

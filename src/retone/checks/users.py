"""A user's experts and checks, from Python or from a config, as `Check`s."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from torch import Tensor

from retone.checks.check import NEEDS_MODEL, Check, Fault, OfStates
from retone.errors import ExpertError, RetoneError, UsageError
from retone.lattice.word_states import as_words
from retone.models.memo import Memo
from retone.plugins import construct, imported
from retone.sampling import Energy, Expert, Place, State, Term
from retone.sampling.black_box import BlackBox, Scorer
from retone.settings import Settings

UserExpert = Term | Expert | Scorer
T = TypeVar("T")


def users_checks(settings: Settings, given: Sequence[UserExpert]) -> list[Check]:
    checks = []
    for name, table in settings.experts.custom.items():
        if table.weight:
            found = imported(table.path)
            expert = construct(found, **table.options) if isinstance(found, type) else found
            fields = table.model_dump(exclude={"path", "options"}, exclude_none=True)
            checks.append(Check(name, expert, **fields))
    for number, one in enumerate(given, start=1):
        checks.append(Check(**vars(one)) if isinstance(one, Term) else Check(f"expert {number}", one))  # type: ignore[arg-type]
    if unused := next((check for check in checks if not check.weight and check.limit < math.inf), None):
        raise UsageError(f"The check {unused.name!r} has a limit, but its weight of 0 leaves it out. Raise that.")
    return [replace(check, expert=_Guarded(check.expert)) for check in checks if check.weight]


def for_drafts(check: Term) -> Check:
    """A user's check, adapted to drafts. Its expert scores each once, as a state with a slot for each word."""
    assert isinstance(check, Check)
    energy = Energy([replace(check, weight=1)])
    known = Memo[tuple[str, str], float](lambda pairs: energy([as_words(*pair) for pair in pairs]))
    expert = OfStates(lambda states: known([(state.source.text, state.text) for state in states]))
    return replace(check, expert=expert, stage=NEEDS_MODEL)


def first_fault(checks: Sequence[Term], state: State) -> Fault | None:
    """The fault of the first check whose limit the state reaches."""
    limited = (check for check in checks if isinstance(check, Check) and check.limit < math.inf)
    return next((check.fault(state) for check in limited if check.expert.energy([state])[0] >= check.limit), None)


class _Guarded(Expert):
    """Wraps what a user's expert raises in `ExpertError`, so that it is not reported as a bug in retone."""

    def __init__(self, given: Any) -> None:
        is_expert = all(hasattr(given, method) for method in ("energy", "slopes", "salience"))
        if not (is_expert or callable(given)):
            raise UsageError(
                f"{given!r} is neither a subclass of retone.sampling.Expert nor a function from texts to scores."
            )
        self._expert: Expert = given if is_expert else BlackBox(given)

    def energy(self, states: Sequence[State]) -> Tensor:
        return _called(self._expert.energy, states)

    def slopes(self, places: Sequence[Place], units: Sequence[Tensor]) -> Sequence[Tensor] | None:
        return _called(self._expert.slopes, places, units)

    def salience(self, states: Sequence[State]) -> Sequence[Tensor] | None:
        return _called(self._expert.salience, states)


def _called(method: Callable[..., T], *arguments: Any) -> T:
    try:
        return method(*arguments)
    except RetoneError:
        raise
    except Exception as error:
        raise ExpertError(f"{type(error).__name__}: {error}") from error

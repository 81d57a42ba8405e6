"""The exact check that a rewrite follows the glossary."""

from __future__ import annotations

import math

from retone.checks.check import NO_MODEL, Check, OfStates
from retone.sampling import State
from retone.styles.plan import Plan


def glossary_checks(plan: Plan) -> list[Check]:
    """It rules out a rewrite that brings a replaced term back or, where the meaning is kept, drops a replacement."""

    def fault(state: State) -> str | None:
        return plan.glossary.fault(state.source.text, state.text, keeps_terms=plan.keeps_meaning)

    expert = OfStates(lambda states: [math.inf if fault(state) else 0 for state in states])
    return [Check("glossary", expert, stage=NO_MODEL, limit=1, reason=fault, explains=False)] if plan.glossary else []

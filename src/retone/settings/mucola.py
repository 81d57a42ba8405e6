"""The keys of `sampler.options` for the `mucola` kernel. The defaults are those of its authors."""

from __future__ import annotations

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

from retone.settings.base import Schema


class MucolaOptions(Schema):
    margin: float = 2  # -ε: how far the target's logit must lead
    drift: PositiveFloat = 5  # the bound of the similarity constraint, which only transfer has
    damping: NonNegativeFloat = 0.1  # a constraint's weight is its multiplier plus this times its excess
    first_noise: PositiveFloat = 0.5  # it falls geometrically
    last_noise: PositiveFloat = 0.05
    cooling_steps: PositiveInt = 50
    multiplier_period: PositiveInt = 50  # multipliers also move when a constraint fails at 0, or in a stalled state
    streak: PositiveInt = 5  # satisfying steps in a row that make an answer
    step_size_rise: NonNegativeFloat = 0.01  # for each stalled step once there is an answer, until a new one stands
    max_step_size: PositiveFloat = 0.45
    patience: PositiveInt = 40  # unchanged steps before a chain stops
    patience_unanswered: PositiveInt = 140

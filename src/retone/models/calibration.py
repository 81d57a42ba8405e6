"""How an editor's scores foretell a reader's verdict. `fitting/calibrate.py` fits this to marks of its own drafts."""

from __future__ import annotations

import math
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel, TypeAdapter

CALIBRATION = "calibration.json"
ANY_OTHER_STYLE = "other"


class Calibration(BaseModel, frozen=True):
    """A logistic regression for one style, from the energies of the checks to the chance that a reader accepts."""

    weights: dict[str, float]  # the logits that a unit of each check's energy costs, by the check's name
    bias: float
    given_bias: float  # in its place for someone else's draft, whose likelihood and number of edits say nothing
    passes_at: float = 0.5  # the editor's probability for the style from which a rewrite counts as being in it
    flags_at: float | None = None  # the probability under which a sentence is rewritten. By default, see `tone.sure`
    reports_at: float = 0.5  # the probability under which `check` reports a sentence, where a false alarm costs more

    def confidence(self, energies: Mapping[str, float], *, given: bool) -> float:
        cost = sum(self.weights.get(name, 0) * energy for name, energy in energies.items())
        return (1 + math.tanh(((self.given_bias if given else self.bias) - cost) / 2)) / 2  # a sigmoid


def read_calibrations(folder: Path) -> dict[str, Calibration]:
    """By the name of each built-in style, and `ANY_OTHER_STYLE`."""
    return TypeAdapter(dict[str, Calibration]).validate_json((folder / CALIBRATION).read_bytes())

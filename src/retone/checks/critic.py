"""What the editor makes of a rewrite, read beside its source."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from retone.checks.check import Fault
from retone.lattice.slots import Pair, pair_of
from retone.models.language_model import Marked
from retone.models.memo import Memo
from retone.sampling import Expert, State
from retone.styles.editor_guide import EditorGuide
from retone.styles.plan import Plan

FAULTS = {
    "style": "some of the old style remains",
    "language": "it does not read naturally",
    "meaning": "it may change the meaning",
    "opposite": "it may say the opposite",
}
_WORTH_NAMING = 0.15  # the chance of a fault from which it is given as the reason


class Critic(Expert):
    """-log of the chance that the editor gives the rewrite no mark that counts as a fault."""

    def __init__(self, guide: EditorGuide, plan: Plan) -> None:
        ignored = [] if all(style.known_to_critic for style in plan.styles) else ["style"]
        ignored += [] if plan.sentiment or plan.keeps_meaning else ["meaning", "opposite"]
        self.guide, self._faults = guide, [mark for mark in FAULTS if mark not in ignored]
        self._marks = Memo[Pair, Marked](
            lambda pairs: guide.marks(
                [one.source for one in pairs], [one.rewrite for one in pairs], plan.style_for_editor
            )
        )

    def energy(self, states: Sequence[State]) -> Tensor:
        doubts = [sum(found.marks[mark] for mark in self._faults) for found in self._read(states)]
        return -(1 - torch.tensor(doubts, dtype=torch.float64)).clamp(min=1e-9).log()

    def surprisals(self, states: Sequence[State]) -> list[float]:
        """-log of the chance that the editor would write each rewrite."""
        return [found.surprisal for found in self._read(states)]

    def fault(self, state: State) -> Fault:
        """The likeliest fault."""
        marks = self._read([state])[0].marks
        if marks[mark := max(self._faults, key=marks.__getitem__)] < _WORTH_NAMING:
            return Fault("the editor is not sure that this is right", decisive=True)
        return Fault(FAULTS[mark], decisive=True, of_style=mark == "style")

    def reason(self, state: State) -> str:
        return self.fault(state).reason

    def _read(self, states: Sequence[State]) -> list[Marked]:
        return self._marks([*map(pair_of, states)])

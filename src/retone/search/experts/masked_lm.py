"""The masked LM over word pieces: the paper's E_mlm, and the pieces that it proposes.

A position's own term of E_mlm is linear in its token, so its masked logits are part of the proposal's slope. Acceptance
needs every masked pass of the new state.
"""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from retone.models.masked import MaskedLM
from retone.models.memo import Memo
from retone.sampling import Expert, Place, Shortlist, Space, State
from retone.settings import Settings
from retone.text.continuation import Continuation
from retone.text.piece_passage import CONTINUES, PiecePassage


class MaskedLMExpert(Expert):
    """Minus the sum, over positions, of the raw logit of each token with that position masked.

    It caches the pass over each masked sequence, since the energy and both directions of a move all need it.
    """

    def __init__(self, model: MaskedLM) -> None:
        self.model = model
        self._passes = Memo[tuple[int, ...], Tensor](model.features)

    def energy(self, states: Sequence[State]) -> Tensor:
        rows = [*map(_pieces, states)]
        features = self._masked_at([(row, at) for row in rows for at in range(len(row))])
        logits = self.model.logits_of(torch.stack(features), torch.tensor([piece for row in rows for piece in row]))
        return -torch.stack([part.sum() for part in logits.double().split([*map(len, rows)])])

    def slopes(self, places: Sequence[Place], units: Sequence[Tensor]) -> list[Tensor]:
        """A position's own term is linear in its token. The other positions' terms are left out."""
        found = []
        for ((space, _), slot), features, listed in zip(places, self.features(places), units, strict=True):
            logits = self.model.logits_of(features, listed)
            if isinstance(space, PiecePassage) and len(space.pieces(slot, space.source[slot])) > 1:
                # A contraction has no logit of its own, so it counts as the likeliest piece.
                logits[listed == space.source[slot]] = logits.max()
            found.append(-logits)
        return found

    def features(self, places: Sequence[Place]) -> list[Tensor]:
        """What predicts a new unit for each place. It does not depend on the unit that is there."""
        rows = [_pieces(state.put({slot: self.model.mask_id})) for state, slot in places]
        return self._masked_at([(row, row.index(self.model.mask_id)) for row in rows])

    def _masked_at(self, places: Sequence[tuple[list[int], int]]) -> list[Tensor]:
        return self._passes([tuple(self.model.between(row[:at], row[at + 1 :])) for row, at in places])


def _pieces(state: State) -> list[int]:
    if isinstance(state.space, PiecePassage):
        return [piece for slot, unit in enumerate(state.units) for piece in state.space.pieces(slot, unit)]
    return list(state.units)


class PieceCandidates:
    """The masked LM's likeliest pieces, with the source's and the current one."""

    def __init__(self, expert: MaskedLMExpert, allowed: Tensor, settings: Settings) -> None:
        self.expert, self._size = expert, settings.words.shortlist
        # Otherwise the masked LM's logits enter the proposal as the slope of E_mlm.
        self._as_prior = settings.sampler.proposal == "masked" or not settings.experts.masked_lm.weight
        continues = torch.tensor([piece.startswith(CONTINUES) for piece in expert.model.tokens.pieces])
        self._inside_word, self._word_start = allowed.nonzero()[:, 0], (allowed & ~continues).nonzero()[:, 0]

    def likeliest(self, space: Space, slot: int, logits: Tensor | None = None) -> Tensor:
        """The pieces that may be brought in at the slot. With `logits` [vocabulary], only a shortlist's worth."""
        assert isinstance(space, PiecePassage | Continuation)
        units = self._inside_word if space.continues_word(slot) else self._word_start
        if logits is None or not 0 < self._size < len(units):
            return units
        return units[logits[units].topk(self._size).indices]

    def everything(self, space: Space, slot: int) -> Tensor:
        return _including(self.likeliest(space, slot), space.source[slot])

    def shortlists(self, places: Sequence[Place]) -> list[Shortlist]:
        found, rows = [], self.expert.model.logits(self.expert.features(places)).cpu() if places else ()
        for place, logits in zip(places, rows, strict=True):
            (space, _), slot = place
            units = _including(self.likeliest(space, slot, logits), space.source[slot], place.unit)
            found.append(Shortlist(units, logits[units].double() * self._as_prior))
        return found


def _including(units: Tensor, *wanted: int) -> Tensor:
    missing = [unit for unit in dict.fromkeys(wanted) if not (units == unit).any()]
    return torch.cat([units, torch.tensor(missing, dtype=torch.long)])

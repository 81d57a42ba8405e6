"""The masked LM over word pieces: the paper's E_mlm, and the pieces that it proposes.

A position's own term of E_mlm is linear in its token, so its masked logits are part of the proposal's slope. Acceptance
needs every masked pass of the new state.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from retone.models.masked import MaskedLM
from retone.models.memo import Memo
from retone.sampling import Expert, Place, Shortlist, Space, State
from retone.settings import Settings
from retone.text.continuation import Continuation
from retone.text.piece_passage import CONTINUES, PiecePassage


class MaskedPasses:
    """Caches the masked LM's pass over each sequence, since the energy and both directions of a move all need it."""

    def __init__(self, model: MaskedLM) -> None:
        self.model = model
        self._features = Memo[tuple[int, ...], Tensor](model.features)

    def features(self, places: Sequence[Place]) -> list[Tensor]:
        return self._features([tuple(self.model.between(s.units[:at], s.units[at + 1 :])) for s, at in places])


class MaskedLMExpert(Expert):
    """Minus the sum, over positions, of the raw logit of each token with that position masked."""

    def __init__(self, passes: MaskedPasses) -> None:
        self.passes = passes

    def energy(self, states: Sequence[State]) -> Tensor:
        places = [Place(state, slot) for state in states for slot in range(len(state.units))]
        tokens = torch.tensor([place.unit for place in places])
        logits = self.passes.model.logits_of(torch.stack(self.passes.features(places)), tokens).double()
        return -torch.stack([part.sum() for part in logits.split([len(state.units) for state in states])])

    def slopes(self, places: Sequence[Place], units: Sequence[Tensor]) -> list[Tensor]:
        """A position's own term is linear in its token. The other positions' terms are left out."""
        features = self.passes.features(places)
        return [-self.passes.model.logits_of(vector, listed) for vector, listed in zip(features, units, strict=True)]


class PieceCandidates:
    """The masked LM's `shortlist` likeliest pieces, with the source's and the current one.

    With `as_prior`, the masked LM's logits are the proposal's prior. Otherwise they enter it as the slope of E_mlm.
    """

    def __init__(self, passes: MaskedPasses, allowed: Tensor, shortlist: int, *, as_prior: bool) -> None:
        self.passes, self.shortlist, self.as_prior = passes, shortlist, as_prior
        continues = torch.tensor([piece.startswith(CONTINUES) for piece in passes.model.tokens.pieces])
        self._allowed = {True: allowed, False: allowed & ~continues}  # by whether the slot is inside a word

    @classmethod
    def of(cls, passes: MaskedPasses, allowed: Tensor, settings: Settings) -> PieceCandidates:
        as_prior = settings.sampler.proposal == "masked" or not settings.experts.masked_lm.weight
        return cls(passes, allowed, settings.words.shortlist, as_prior=as_prior)

    def writable(self, space: Space, slot: int) -> Tensor:
        """[vocabulary]: the pieces that may be brought in at the slot."""
        assert isinstance(space, PiecePassage | Continuation)
        return self._allowed[space.continues_word(slot)]

    def everything(self, space: Space, slot: int) -> Tensor:
        return self._mask(space, slot).nonzero()[:, 0]

    def shortlists(self, places: Sequence[Place]) -> list[Shortlist]:
        if not places:
            return []
        model, features = self.passes.model, self.passes.features(places)
        masks = [self._mask(place.state.space, place.slot) for place in places]
        if not 0 < self.shortlist < self._allowed[False].sum():
            (rows,) = model.reduced(features, lambda logits, _: [logits[:, : len(masks[0])]])
            return [self._listed(mask.nonzero()[:, 0], row[mask]) for mask, row in zip(masks, rows, strict=True)]
        own = torch.tensor([[place.state.space.source[place.slot], place.unit] for place in places])

        def likeliest(logits: Tensor, run: slice) -> tuple[Tensor, Tensor]:
            allowed, kept = (part.to(logits.device, non_blocking=True) for part in (torch.stack(masks[run]), own[run]))
            best = logits[:, : allowed.shape[1]].masked_fill(~allowed, -math.inf).topk(self.shortlist).indices
            units = torch.cat([best, kept], 1).sort().values
            return units, logits.gather(1, units)

        units, rows = model.reduced(features, likeliest)
        firsts = units.diff(prepend=units[:, :1] - 1) > 0
        return [self._listed(one[first], row[first]) for one, row, first in zip(units, rows, firsts, strict=True)]

    def _listed(self, units: Tensor, logits: Tensor) -> Shortlist:
        return Shortlist(units, logits.double() * self.as_prior)

    def _mask(self, passage: Space, slot: int) -> Tensor:
        mask = self.writable(passage, slot).clone()
        mask[passage.source[slot]] = True
        return mask

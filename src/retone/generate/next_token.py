"""The causal LM's part in generation: the tokens that may come next, and how surprising a continuation is."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from retone.generate.repetition import Repetition
from retone.models.language_model import LanguageModel
from retone.sampling import Place, Shortlist, State
from retone.sampling.protocols import Units
from retone.settings.schema import Words
from retone.text.continuation import ENDINGS, Continuation, ends_sentence
from retone.text.vocabulary import EMPTY
from retone.text.wording import Wording

_NOTHING = Shortlist(torch.tensor([EMPTY]), torch.zeros(1, dtype=torch.float64))
# The bonus for a required word, on top of the one that offsets its rarity, so that it seldom has to be forced in.
_HASTE = 1.5


class Demands(NamedTuple):
    """The requirements that a continuation must meet."""

    wording: Wording
    included: Mapping[str, Units]  # the tokens of each word to include
    shortest: int | None  # the fewest tokens in a full sentence; None if no full sentence is required


class NextTokens:
    """The LM's `shortlist` likeliest tokens, narrowed so that every continuation drawn from them meets the demands."""

    def __init__(
        self,
        model: LanguageModel,
        allowed: Tensor,
        demands: Demands,
        settings: Words,
        repetition: Repetition,
    ) -> None:
        self.demands, self.settings, self.repetition, self._model = demands, settings, repetition, model
        speller, spellings = model.speller, model.speller.spellings
        self._joins, self._opens = speller.joins_word, speller.opens_word
        self._endings = [spellings.index(mark) for mark in ENDINGS if mark in spellings]
        self._always = torch.tensor(sorted({*self._endings, *(t for row in demands.included.values() for t in row)}))
        self._barred = ~allowed
        self._barred[self._always] = True  # these are appended to every shortlist, so must not also be in its top k
        self._size = min(settings.shortlist or len(allowed), int((~self._barred).sum()))
        self._free = torch.tensor([allowed[token] for token in self._always.tolist()], dtype=torch.bool)
        self._odds: dict[Units, Shortlist] = {}

    def shortlists(self, places: Sequence[Place]) -> list[Shortlist]:
        open_places = [place for place in places if not self._ended(place)]
        odds = dict(zip(open_places, self.odds([state.units[:slot] for state, slot in open_places]), strict=True))
        return [self._narrowed(place, *odds[place]) if place in odds else _NOTHING for place in places]

    def odds(self, prefixes: Sequence[Units]) -> list[Shortlist]:
        """The LM's own log-probabilities after each prefix."""
        rows = list(dict.fromkeys(prefixes))  # includes known prefixes, to keep their attention cache for later
        if new := [index for index, row in enumerate(rows) if row not in self._odds]:
            log_p = self._model.next_logits(rows, new).log_softmax(1)
            likeliest = log_p.masked_fill(self._barred.to(log_p.device), -math.inf).topk(self._size).indices
            units = torch.cat([likeliest, self._always.to(log_p.device).expand(len(new), -1)], 1)
            for index, listed, values in zip(new, units.cpu(), log_p.gather(1, units).cpu().double(), strict=True):
                self._odds[rows[index]] = Shortlist(listed, values)
        return [self._odds[prefix] for prefix in prefixes]

    def surprisals(self, state: State) -> list[float]:
        """-log p of each token of the continuation. It is infinite for a token that is not on its shortlist."""
        slots = [slot for slot in state.space.editable if state.units[slot] != EMPTY]
        odds = self.odds([state.units[:slot] for slot in slots])
        return [-float(p[u == state.units[slot]].logsumexp(0)) for slot, (u, p) in zip(slots, odds, strict=True)]

    def _ended(self, place: Place) -> bool:
        space, before = continuation_of(place.state), place.state.units[: place.slot]
        if self.demands.shortest is None or place.slot - space.first < self.demands.shortest:
            return False
        added = space.added(before)
        return before[-1] == EMPTY or (ends_sentence(added) and not self.demands.wording.missing(added))

    def _narrowed(self, place: Place, units: Tensor, log_p: Tensor) -> Shortlist:
        space, demands = continuation_of(place.state), self.demands
        before, left = place.state.units[: place.slot], len(place.state.units) - place.slot
        done = before[space.first :]
        pending = [demands.included[word] for word in demands.wording.missing(space.added(before))]
        forced = [word[size] for word in pending for size in range(1, len(word)) if done[-size:] == word[:size]]
        closing = demands.shortest is not None  # a full sentence needs a slot for its final punctuation
        if not forced and left <= sum(map(len, pending)) + closing:
            forced = [word[0] for word in pending] or self._endings
        prior = log_p / self.settings.temperature
        if space.earlier:
            prior = prior - self.settings.variety * self.repetition(space.earlier, done, units)
        if forced:
            keep = torch.isin(units, torch.tensor(forced))
            return Shortlist(units[keep], prior[keep])
        keep = torch.cat([torch.ones(self._size, dtype=torch.bool), self._free])
        if not done and not space.prompt[-1:].strip():
            keep &= self._opens[units] | self._joins[units]
        elif not done or any(done[-len(word) :] == word for word in demands.included.values()):
            keep &= ~self._joins[units]  # do not extend the prompt's last word or a required word
        if not done and space.prompt[-1:].isspace() and space.prompt.strip():
            keep &= self._opens[units]
        for word in pending:
            keep |= units == word[0]
            prior = prior + (_rarity(word[0]) + _HASTE) * (units == word[0])
        return Shortlist(units[keep], prior[keep]) if keep.any() else Shortlist(units[:1], prior[:1])


def _rarity(token: int) -> float:
    """Estimate -log frequency by Zipf's law. Byte-level BPE lists 256 bytes, then merges from most frequent down."""
    return math.log(max(token - 256, 0) + 10)


def continuation_of(state: State) -> Continuation:
    assert isinstance(state.space, Continuation)
    return state.space

"""Beam search for one line of text after each of many prompts."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import torch
from rapidfuzz.distance import Prefix
from torch import Tensor

from retone.drafters.guesses import guessed
from retone.models.batching import sent
from retone.models.language_model import LanguageModel, Line, Row
from retone.models.tokens import Tokens
from retone.pauses import pause
from retone.progress import within_batch

_SPARE_CHOICES = 4  # tokens listed for each line beyond its search's width, for the draws
_SKIP = 6  # the most tokens of its source that a line may pass over, and still be copying it


@dataclass(frozen=True)
class Order:
    prompt: Row
    longest: int  # tokens; a line that has not ended by then is dropped
    width: int = 1
    gap: float = math.inf  # nats behind the best line at which another is given up
    banned: Sequence[Row] = ()  # runs of tokens that a line may not hold
    rng: np.random.Generator | None = None  # with it, beams are drawn and not picked
    temperature: float = 0.0
    source: Row = ()  # what the line will mostly copy
    loyalty: float = 0.0  # nats gained for each token copied in order, and lost for any other


class _Beam(NamedTuple):
    score: float  # the log-probability, with the noise of any draws
    tokens: Row
    copied: int = 0  # how far into the source it has come


@dataclass(eq=False)
class _Search:
    order: Order
    live: list[_Beam] = field(default_factory=lambda: [_Beam(0.0, ())])
    ended: list[_Beam] = field(default_factory=list)

    @property
    def rows(self) -> list[Row]:
        return [self.order.prompt + line.tokens for line in self.live]

    @property
    def growth(self) -> int:
        """About how many tokens it will add to its prompt."""
        return self.order.width * self.order.longest // 2

    def with_guesses(self, worth: float) -> list[Line]:
        """Each live line, with the tokens that are likely to follow it."""
        order = self.order
        return [
            Line.after(order.prompt, (line.tokens + guessed(order.source, line.tokens, worth))[: order.longest])
            for line in self.live
        ]

    def barred(self, line: _Beam, end: int) -> list[int]:
        tokens = [run[-1] for run in self.order.banned if line.tokens[len(line.tokens) - len(run) + 1 :] == run[:-1]]
        return tokens if line.tokens else [*tokens, end]

    def ahead(self, line: _Beam) -> Row:
        return self.order.source[line.copied : line.copied + _SKIP]

    def advance(self, values: np.ndarray, tokens: np.ndarray, end: int, closings: Mapping[int, Row]) -> None:
        """Extend the live lines by their likeliest next `tokens` [live, choices], whose log-odds are `values`."""
        order = self.order
        values, tokens = (part[:, : order.width + _SPARE_CHOICES] for part in (values, tokens))
        if order.rng is not None:
            values = values + order.temperature * (order.rng.gumbel(size=values.shape) - np.euler_gamma)
        offers = [
            (line.score + value, line, token)
            for line, row, chosen in zip(self.live, values.tolist(), tokens.tolist(), strict=True)
            for value, token in zip(row, chosen, strict=True)
            if value > -math.inf
        ]
        grown = []
        for score, line, token in sorted(offers, key=itemgetter(0), reverse=True)[: order.width]:
            added = (*closings[token], end) if token in closings else (token,)
            grown.append(_Beam(score, line.tokens + added, line.copied + self._passed(line, token)))
        best = sorted([*grown, *self.ended], reverse=True)[: order.width]
        best = [line for line in best if line.score >= best[0].score - order.gap]
        self.ended = [line for line in best if line.tokens[-1] == end]
        self.live = [line for line in best if line.tokens[-1] != end and len(line.tokens) < order.longest]

    def _passed(self, line: _Beam, token: int) -> int:
        ahead = self.ahead(line)
        return ahead.index(token) + 1 if token in ahead else 0


def write_lines(model: LanguageModel, orders: Sequence[Order]) -> list[list[str]]:
    """For each order, up to `width` lines, the likeliest first.

    Searches share each pass. The longest begin first, and each that ends makes way for another.
    """
    searches = [_Search(order) for order in orders]
    waiting = deque(sorted(searches, key=lambda search: -search.order.longest))
    live: list[_Search] = []
    ended: list[Line] = []  # the editor's mark follows a line's end, so that is read with the next pass
    while waiting or live:
        pause()
        within_batch(1 - (len(waiting) + len(live)) / len(searches))
        _admit(model, waiting, live)
        ready, lines = _next_pass(model, live, ended)
        model.read(lines)
        while ready:  # a search goes on for as long as its guesses were right
            _step(ready, model.following([row for search in ready for row in search.rows]), model.tokens)
            ready = [search for search in ready if search.live and all(map(model.has_read, search.rows))]
        done, live = [search for search in live if not search.live], [search for search in live if search.live]
        if model.answers:
            ended = [
                Line.after(s.order.prompt, line.tokens[:-1] + model.encode("\n")) for s in done for line in s.ended
            ]
    model.read(ended)
    return [[model.tokens.line(line.tokens[:-1]) for line in search.ended] for search in searches]


def _admit(model: LanguageModel, waiting: deque[_Search], live: list[_Search]) -> None:
    """Move searches to `live`, while one pass can attend to them all. The tree is cut back only when none is live."""
    if is_fresh := not live:
        model.make_room(min(sum(s.growth for s in waiting), model.sizes.group), [s.order.prompt for s in waiting])
    while waiting:
        together = [*live, waiting[0]]
        growth = sum(search.growth for search in together)
        fits = _nodes([search.order.prompt for search in together]) + growth <= model.sizes.group
        if live and not (fits and (is_fresh or model.has_room(growth))):
            return
        live.append(waiting.popleft())


def _nodes(rows: Sequence[Row]) -> int:
    """The size of a tree of these rows."""
    return sum(len(row) - Prefix.similarity(before, row) for before, row in pairwise([(), *sorted(rows)]))


def _next_pass(model: LanguageModel, live: Sequence[_Search], ended: list[Line]) -> tuple[list[_Search], list[Line]]:
    """As many of the searches as one pass can serve, and the lines that they need read."""
    worth, size = model.sizes.free / sum(len(search.live) for search in live), len(ended)
    lines = [*ended]
    for count, search in enumerate(live):
        own = search.with_guesses(worth)
        size += sum(max(model.unread(line.row), 1) for line in own)
        if count and size > model.a_run:
            return [*live[:count]], lines
        lines += own
    return [*live], lines


def _step(searches: Sequence[_Search], following: Tensor, vocabulary: Tokens) -> None:
    """`following` [lines, vocabulary] is each live line's next token. All the tokens that end a line count as one.

    Only each line's few likeliest leave the device, and all at once.
    """
    lines, device, (_, width) = [(s, line) for s in searches for line in s.live], following.device, following.shape
    end, every_end, flat = vocabulary.line_ends[0], sent(vocabulary.line_ends, device), following.view(-1)
    ending = following[:, every_end].logsumexp(1)
    following.index_fill_(1, every_end, -math.inf)[:, end] = ending
    barred = [row * width + token for row, (search, line) in enumerate(lines) for token in search.barred(line, end)]
    flat.index_fill_(0, sent(barred, device), -math.inf)
    for loyalty in {search.order.loyalty for search in searches} - {0}:
        loyal = {row: {*s.ahead(line), end} for row, (s, line) in enumerate(lines) if s.order.loyalty == loyalty}
        following[sent([*loyal], device)] -= loyalty
        flat[sent([row * width + token for row, tokens in loyal.items() for token in tokens], device)] += 2 * loyalty
    likeliest = following.topk(min(max(search.order.width for search in searches) + _SPARE_CHOICES, width))
    values, tokens = torch.stack([likeliest.values, likeliest.indices.float()]).cpu().numpy()
    start, tokens = 0, tokens.astype(int)
    for search in searches:
        own, start = slice(start, start + len(search.live)), start + len(search.live)
        search.advance(values[own], tokens[own], end, vocabulary.closings)

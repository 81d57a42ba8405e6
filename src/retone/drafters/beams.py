"""Beam search for one line of text after each of many prompts."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from retone.models.batching import sent
from retone.models.language_model import LanguageModel, Line, Row
from retone.models.tokens import Tokens
from retone.pauses import pause
from retone.progress import within_batch

_SPARE_CHOICES = 4  # tokens listed for each line beyond its search's width, for the draws
_COPIED = 0.75  # the assumed chance that a token guessed from the source is right, if the one before it was
_MOST_GUESSES = 16  # fewer tokens than this are guessed for one row in a pass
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


class _Line(NamedTuple):
    score: float  # the log-probability, with the noise of any draws
    tokens: Row
    copied: int = 0  # how far into the source it has come


@dataclass
class _Search:
    order: Order
    live: list[_Line] = field(default_factory=lambda: [_Line(0.0, ())])
    ended: list[_Line] = field(default_factory=list)

    @property
    def rows(self) -> list[Row]:
        return [self.order.prompt + line.tokens for line in self.live]

    @property
    def nodes(self) -> int:
        """About how many it will read."""
        return len(self.order.prompt) + self.order.width * self.order.longest // 2

    def guessed(self, row: Row, count: int) -> Line:
        """The row, and up to `count` tokens that follow its last in the source: a rewrite is mostly a copy."""
        source, written = self.order.source, len(row) - len(self.order.prompt)
        places = [at + 1 for at, token in enumerate(source) if written and token == row[-1]]
        start = min(places, key=lambda at: abs(at - written), default=written)
        return Line(row + source[start : start + min(count, self.order.longest - written)], len(self.order.prompt))

    def barred(self, line: _Line, end: int) -> list[int]:
        tokens = [run[-1] for run in self.order.banned if line.tokens[len(line.tokens) - len(run) + 1 :] == run[:-1]]
        return tokens if line.tokens else [*tokens, end]

    def ahead(self, line: _Line) -> Row:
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
            grown.append(_Line(score, line.tokens + added, line.copied + self._passed(line, token)))
        best = sorted([*grown, *self.ended], reverse=True)[: order.width]
        best = [line for line in best if line.score >= best[0].score - order.gap]
        self.ended = [line for line in best if line.tokens[-1] == end]
        self.live = [line for line in best if line.tokens[-1] != end and len(line.tokens) < order.longest]

    def _passed(self, line: _Line, token: int) -> int:
        ahead = self.ahead(line)
        return ahead.index(token) + 1 if token in ahead else 0


def write_lines(model: LanguageModel, orders: Sequence[Order]) -> list[list[str]]:
    """For each order, up to `width` lines, the likeliest first."""
    searches = [_Search(order) for order in orders]
    for group in _groups(searches, model.sizes.group):
        model.make_room(sum(search.nodes for search in group), [s.order.prompt for s in searches if s.live])
        while live := [search for search in group if search.live]:
            pause()
            within_batch(sum(not search.live for search in searches) / len(searches))
            # A search goes on for as long as its guesses were right. Then one pass serves them all.
            if not (ready := [search for search in live if all(map(model.has_read, search.rows))]):
                unread = [(search, row) for search in live for row in search.rows if not model.has_read(row)]
                guesses = _best_guess_length(len(unread), model.sizes.free)
                model.read([search.guessed(row, guesses) for search, row in unread])
            ready = ready or live
            _step(ready, model.following([row for search in ready for row in search.rows]), model.tokens)
        if model.answers:  # they follow a line's end, which takes one token to read while the line is in the tree
            end = model.encode("\n")
            model.read([Line.after(s.order.prompt, line.tokens[:-1] + end) for s in group for line in s.ended])
    return [[model.tokens.line(line.tokens[:-1]) for line in search.ended] for search in searches]


def _best_guess_length(rows: int, free: int) -> int:
    """How many tokens to guess for each row, so that a token that proves right costs least.

    A pass costs as much as `free` tokens before it has read any, and a wrong guess wastes those that follow it.
    """
    return min(range(_MOST_GUESSES), key=lambda count: (free + rows * (count + 1)) / (1 - _COPIED ** (count + 1)))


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


def _groups(searches: Sequence[_Search], size: int) -> Iterator[list[_Search]]:
    """Searches of like length, which end at about the same step."""
    group: list[_Search] = []
    nodes = 0
    for search in sorted(searches, key=lambda search: len(search.order.prompt)):
        if group and nodes + search.nodes > size:
            yield group
            group, nodes = [], 0
        group.append(search)
        nodes += search.nodes
    if group:
        yield group

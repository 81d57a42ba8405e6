"""Beam search for one line of text after each of many prompts."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from retone.models.language_model import LanguageModel, Row
from retone.pauses import pause

_NODES_A_GROUP = 700  # prompts decoded together share a tree of about this size
_FREE_NODES = 12  # a pass of so few tokens waits on memory, and costs little more than a pass of one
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

    def guessed(self, row: Row, count: int) -> Row:
        """The row, and up to `count` tokens that follow its last in the source: a rewrite is mostly a copy."""
        source, written = self.order.source, len(row) - len(self.order.prompt)
        places = [at + 1 for at, token in enumerate(source) if written and token == row[-1]]
        start = min(places, key=lambda at: abs(at - written), default=written)
        return row + source[start : start + min(count, self.order.longest - written)]

    def advance(self, following: Tensor, ends: Tensor) -> None:
        """`following` [live, vocabulary] is each line's next token. All the tokens in `ends` count as one."""
        order, end = self.order, int(ends[0])
        following[:, end] = following[:, ends].logsumexp(1)
        following[:, ends[1:]] = -math.inf
        for row, line in enumerate(self.live):
            barred = [run[-1] for run in order.banned if line.tokens[len(line.tokens) - len(run) + 1 :] == run[:-1]]
            following[row, barred if line.tokens else [*barred, end]] = -math.inf
            if order.loyalty:
                following[row] -= order.loyalty
                following[row, [*{*self._ahead(line), end}]] += 2 * order.loyalty
        values, tokens = following.topk(min(order.width + 4, following.shape[1]))
        if order.rng is not None:
            values += order.temperature * torch.from_numpy(order.rng.gumbel(size=values.shape) - np.euler_gamma).to(
                values
            )
        grown = [
            _Line(line.score + value, (*line.tokens, token), line.copied + self._passed(line, token))
            for line, row, chosen in zip(self.live, values.tolist(), tokens.tolist(), strict=True)
            for value, token in zip(row, chosen, strict=True)
            if value > -math.inf
        ]
        best = sorted([*grown, *self.ended], reverse=True)[: order.width]
        best = [line for line in best if line.score >= best[0].score - order.gap]
        self.ended = [line for line in best if line.tokens[-1] == end]
        self.live = [line for line in best if line.tokens[-1] != end and len(line.tokens) < order.longest]

    def _ahead(self, line: _Line) -> Row:
        return self.order.source[line.copied : line.copied + _SKIP]

    def _passed(self, line: _Line, token: int) -> int:
        ahead = self._ahead(line)
        return ahead.index(token) + 1 if token in ahead else 0


def write_lines(model: LanguageModel, orders: Sequence[Order]) -> list[list[str]]:
    """For each order, up to `width` lines, the likeliest first."""
    searches, ends = [_Search(order) for order in orders], torch.tensor(model.tokens.line_ends)
    for group in _groups(searches):
        model.clear()
        while live := [search for search in group if search.live]:
            pause()
            if unread := [(search, row) for search in live for row in search.rows if not model.has_read(row)]:
                model.following([search.guessed(row, max(_FREE_NODES // len(unread) - 1, 0)) for search, row in unread])
            for search in live:
                search.advance(model.following(search.rows), ends)
        if model.answers:  # they follow a line's end, which takes one token to read while the line is in the tree
            end = model.encode("\n")
            if rows := [search.order.prompt + line.tokens[:-1] + end for search in group for line in search.ended]:
                model.following(rows)
    return [[model.tokens.line(line.tokens[:-1]) for line in search.ended] for search in searches]


def _groups(searches: Sequence[_Search]) -> Iterator[list[_Search]]:
    """Searches of like length, which end at about the same step."""
    group: list[_Search] = []
    nodes = 0
    for search in sorted(searches, key=lambda search: len(search.order.prompt)):
        needed = len(search.order.prompt) + search.order.width * search.order.longest // 2
        if group and nodes + needed > _NODES_A_GROUP:
            yield group
            group, nodes = [], 0
        group.append(search)
        nodes += needed
    if group:
        yield group

"""Writing lines of text after many prompts at once: for each the likeliest line, and the best detours from it.

A detour leaves that line at one token, where another was nearly as likely, and goes on as the model likes. Unlike the
beams of a beam search, no line waits for another, so one pass can confirm a long guess for each.
"""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Sequence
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
    width: int = 1  # the most lines to write
    gap: float = math.inf  # nats behind the first line at which a detour is given up
    banned: Sequence[Row] = ()  # runs of tokens that a line may not hold
    seed: Row | None = None  # with it, tokens are drawn and not picked
    temperature: float = 0.0
    source: Row = ()  # what the line will mostly copy
    loyalty: float = 0.0  # nats gained for each token copied in order, and lost for any other
    expected: Row = ()  # a better guess at the line than its source, such as an earlier draft


class _Draft(NamedTuple):
    """A line as far as it has been written."""

    search: _Search
    score: float = 0.0  # the log-probability, with the noise of any draws
    tokens: Row = ()
    copied: int = 0  # how far into the source it has come

    @property
    def row(self) -> Row:
        return self.search.order.prompt + self.tokens

    @property
    def ahead(self) -> Row:
        return self.search.order.source[self.copied : self.copied + _SKIP]

    def barred(self, end: int) -> list[int]:
        banned = self.search.order.banned
        tokens = [run[-1] for run in banned if self.tokens[len(self.tokens) - len(run) + 1 :] == run[:-1]]
        return tokens if self.tokens else [*tokens, end]

    def with_guesses(self, worth: float) -> list[Line]:
        """The line as it is, and after each token that is guessed to follow."""
        order, ended = self.search.order, self.search.ended
        like = ended[0].tokens[:-1] if ended else order.expected or order.source
        tokens = (self.tokens + guessed(like, self.tokens, worth))[: order.longest]
        return [Line.after(order.prompt, tokens[:size]) for size in range(len(self.tokens), len(tokens) + 1)]

    def then(self, token: int, value: float, vocabulary: Tokens) -> _Draft:
        added = (*vocabulary.closings[token], vocabulary.line_ends[0]) if token in vocabulary.closings else (token,)
        passed = self.ahead.index(token) + 1 if token in self.ahead else 0
        return _Draft(self.search, self.score + value, self.tokens + added, self.copied + passed)


@dataclass(eq=False)
class _Search:
    order: Order
    ended: list[_Draft] = field(default_factory=list)
    # The turns that the first line did not take, each with what it costs. None once that line is over.
    turns: list[tuple[float, _Draft]] | None = field(default_factory=list)

    @property
    def growth(self) -> int:
        """About how many tokens it will add to its prompt. A detour is half as long as the first line."""
        return (self.order.width + 1) * self.order.longest // 4

    def advance(self, draft: _Draft, values: np.ndarray, tokens: np.ndarray, vocabulary: Tokens) -> list[_Draft]:
        """The lines that go on from one, given its likeliest next `tokens` and their log-probabilities."""
        order, values = self.order, values[: self.order.width + _SPARE_CHOICES]
        if order.seed is not None:  # a stream for each line, so that the order of the lines does not matter
            noise = np.random.default_rng((*order.seed, len(draft.tokens), *draft.tokens)).gumbel(size=len(values))
            values = values + order.temperature * (noise - np.euler_gamma)
        choices = sorted(zip(values.tolist(), tokens.tolist(), strict=False), reverse=True)[: order.width]
        best, *others = [draft.then(token, value, vocabulary) for value, token in choices]
        going = self._going([best], vocabulary)
        if self.turns is not None:
            self.turns += [(best.score - other.score, other) for other in others]
            if not going:
                cheapest = sorted((turn for turn in self.turns if turn[0] < order.gap), key=itemgetter(0))
                self.turns = None
                return self._going([detour for _, detour in cheapest[: order.width - 1]], vocabulary)
        return going

    def _going(self, drafts: Sequence[_Draft], vocabulary: Tokens) -> list[_Draft]:
        """Set aside the lines that have ended, and drop those that are too unlikely or too long."""
        least = self.ended[0].score - self.order.gap if self.ended else -math.inf
        drafts, end = [draft for draft in drafts if draft.score > least], vocabulary.line_ends[0]
        self.ended += [draft for draft in drafts if draft.tokens[-1] == end]
        return [draft for draft in drafts if draft.tokens[-1] != end and len(draft.tokens) < self.order.longest]


def write_lines(model: LanguageModel, orders: Sequence[Order]) -> list[list[str]]:
    """For each order, up to `width` lines, the likeliest first.

    Searches share each pass. The longest begin first, and each that ends makes way for another.
    """
    searches = [_Search(order) for order in orders]
    waiting = deque(sorted(searches, key=lambda search: -search.order.longest))
    live: list[_Draft] = []
    ends: list[Line] = []  # the editor's mark follows a line's end, so that is read with the next pass
    while waiting or live:
        pause()
        live += map(_Draft, _admitted(model, waiting, {draft.search for draft in live}))
        count, lines = _next_pass(model, live, ends)
        model.read(lines)
        ready, later, live = live[:count], live[count:], []
        counts = {draft.search: len(draft.search.ended) for draft in ready}
        while ready:  # a line goes on for as long as its guess was right
            going = _step(ready, model.following([draft.row for draft in ready]), model.tokens)
            ready = [draft for draft in going if model.has_read(draft.row)]
            live += [draft for draft in going if not model.has_read(draft.row)]
        live += later
        ended = (draft for search, before in counts.items() for draft in search.ended[before:] if model.answers)
        ends = [Line.after(draft.search.order.prompt, draft.tokens[:-1] + model.encode("\n")) for draft in ended]
        within_batch(1 - (len(waiting) + len({draft.search for draft in live})) / len(searches))
    model.read(ends)
    ranked = (sorted(search.ended, key=lambda draft: -draft.score) for search in searches)
    return [[model.tokens.line(draft.tokens[:-1]) for draft in drafts] for drafts in ranked]


def _admitted(model: LanguageModel, waiting: deque[_Search], live: set[_Search]) -> list[_Search]:
    """Take searches for as long as one pass can attend to them all. The tree is cut back only when none is live."""
    if not live:
        model.make_room(min(sum(s.growth for s in waiting), model.sizes.group), [s.order.prompt for s in waiting])
    taken: list[_Search] = []
    while waiting:
        together = [*live, *taken, waiting[0]]
        growth = sum(search.growth for search in together)
        fits = _nodes([search.order.prompt for search in together]) + growth <= model.sizes.group
        if together[1:] and not (fits and (not live or model.has_room(growth))):
            break
        taken.append(waiting.popleft())
    return taken


def _nodes(rows: Sequence[Row]) -> int:
    """The size of a tree of these rows."""
    return sum(len(row) - Prefix.similarity(before, row) for before, row in pairwise([(), *sorted(rows)]))


def _next_pass(model: LanguageModel, live: Sequence[_Draft], ends: Sequence[Line]) -> tuple[int, list[Line]]:
    """How many of the live lines one pass can serve, and what it must read."""
    lines, size = [*ends], len(ends)
    for count, draft in enumerate(live):
        own = draft.with_guesses(worth=model.sizes.free / len(live))
        size += max(model.unread(draft.row) - 1, 0) + sum(not model.has_read(line.row) for line in own)
        if count and size > model.a_run:
            return count, lines
        lines += own
    return len(live), lines


def _step(drafts: Sequence[_Draft], following: Tensor, vocabulary: Tokens) -> list[_Draft]:
    """`following` [drafts, vocabulary] is each one's next token. All the tokens that end a line count as one.

    Only each line's few likeliest leave the device, and all at once.
    """
    orders, device, (_, width) = [draft.search.order for draft in drafts], following.device, following.shape
    end, every_end, flat = vocabulary.line_ends[0], sent(vocabulary.line_ends, device), following.view(-1)
    ending = following[:, every_end].logsumexp(1)
    following.index_fill_(1, every_end, -math.inf)[:, end] = ending
    barred = [row * width + token for row, draft in enumerate(drafts) for token in draft.barred(end)]
    flat.index_fill_(0, sent(barred, device), -math.inf)
    for loyalty in {order.loyalty for order in orders} - {0}:
        loyal = {row: {*drafts[row].ahead, end} for row, order in enumerate(orders) if order.loyalty == loyalty}
        following[sent([*loyal], device)] -= loyalty
        flat[sent([row * width + token for row, tokens in loyal.items() for token in tokens], device)] += 2 * loyalty
    likeliest = following.topk(min(max(order.width for order in orders) + _SPARE_CHOICES, width))
    values, tokens = torch.stack([likeliest.values, likeliest.indices.float()]).cpu().numpy()
    steps = zip(drafts, values, tokens.astype(int), strict=True)
    return [going for draft, odds, choices in steps for going in draft.search.advance(draft, odds, choices, vocabulary)]

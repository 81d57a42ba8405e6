"""A causal language model that reads many texts at once, and reads a beginning that they share only once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from retone.errors import UsageError
from retone.models.adapter import Adapter
from retone.models.batching import sent
from retone.models.decoder import Speller
from retone.models.engines.protocol import MOST_NODES, Engine
from retone.models.meter import METER

Row = tuple[int, ...]

_TREES_OF_NOTES = 10
_NODES_A_READ = 8  # to attend to so many for a group of rows costs about as much as to read one again


class Marked(NamedTuple):
    surprisal: float  # of a line, after its prompt
    marks: dict[str, float]  # the probability of each, after that line


class LanguageModel:
    """Every row is read after `preamble`. What has been read is a tree of tokens, kept until it is `cleared`.

    Scores outlast the tree, so a line that the model has written costs nothing to score. They include the
    log-probability of the first token of each of `answers`.
    """

    def __init__(
        self, engine: Engine, adapter: Adapter | None = None, preamble: str = "", answers: Sequence[str] = ()
    ) -> None:
        self.name, self.tokens, self.sizes, self._device = engine.name, engine.tokens, engine.sizes, engine.device
        self.encode: Callable[[str], Row] = lru_cache(self.sizes.tree)(
            lambda text: tuple(engine.tokens.encode([text], special=False)[0])
        )
        tokenizer = self.tokens.tokenizer
        start = tokenizer.bos_token_id if tokenizer.bos_token_id is not None else tokenizer.eos_token_id
        self._preamble = (start, *self.encode(preamble))
        self.room = min(self.tokens.window, MOST_NODES) - len(self._preamble)  # the longest row
        self._pass = engine.open(adapter)
        self._paths: dict[Row, list[int]] = {}  # each beginning's nodes, after the preamble's
        self._nodes = 0
        self._following = torch.empty(0)  # [tree, vocabulary]: the log-probability of each token after each node
        self.answers, self._answer_names = [self.encode(answer)[0] for answer in answers], [*answers]
        self._notes: dict[Row, list[float]] = {}  # for each row that has been read, its last token's and the answers'
        self._fresh_notes: list[tuple[list[Row], Tensor]] = []  # still on the device

    @cached_property
    def speller(self) -> Speller:
        return Speller(self.tokens, self.following([()]).shape[1])

    def clear(self) -> None:
        """Forget the tree, but for the preamble."""
        self._paths.clear()
        self._nodes = min(self._nodes, len(self._preamble))

    def make_room(self, nodes: int, rows: Sequence[Row]) -> None:
        """For so many more nodes. A tree that would grow large is cut back to the part that best serves `rows`."""
        if len(self._paths) + nodes <= self.sizes.roomy:
            return
        base = len(self._preamble)
        used = sorted({node - base for row in rows for node in self._read_part(row)})
        gains = [
            (count * _NODES_A_READ - node, node + 1) for count, node in enumerate(used, 1) if node < self.sizes.group
        ]
        _, kept = max([(0, 0), *gains])
        while len(self._paths) > kept:
            self._paths.popitem()
        self._nodes = min(self._nodes, base + kept)

    def has_read(self, row: Row) -> bool:
        return row in self._paths

    def read(self, rows: Sequence[Row]) -> None:
        self._bound_notes()
        for _ in self._visit(rows, self.sizes.tree - len(self._preamble)):
            pass

    def following(self, rows: Sequence[Row]) -> Tensor:
        """[rows, vocabulary]: the log-probability of each token after each row."""
        self._bound_notes()
        runs = self._visit(rows, self.sizes.tree - len(self._preamble))
        parts = [self._following[sent([*map(self._last_node, run)], self._device)] for run in runs]
        return torch.cat(parts) if parts[1:] else parts[0]

    def next_logits(self, rows: Sequence[Row], wanted: Sequence[int]) -> Tensor:
        """`following` for the `wanted` rows. The tree is cleared once most of it leads to none of `rows`."""
        if len(self._paths) > self.sizes.roomy + len({node for row in rows for node in self._paths.get(row[:-1], ())}):
            self.clear()
        return self.following([rows[index] for index in wanted])

    def score(self, rows: Sequence[Row]) -> list[tuple[list[float], list[float]]]:
        """For each row, the surprisal of each of its tokens, and the log-probability of each answer after it."""
        self._bound_notes()
        self._fetch_notes()
        new = sorted({*rows} - self._notes.keys())  # sorted, like rows share a tree
        if new:
            self.make_room(sum(len(row) - len(self._read_part(row)) for row in new), new)
        for _ in self._visit(new, self.sizes.group):
            pass
        self._fetch_notes()
        notes = ([self._notes[row[:size]] for size in range(1, len(row) + 1)] for row in rows)
        return [([-note[0] for note in own], own[-1][1:]) for own in notes]

    def marked(self, prompts: Sequence[Row], lines: Sequence[Row], marks: Sequence[str]) -> list[Marked]:
        """Each line after its prompt, where `marks` are among the answers."""
        scores = self.score([prompt + line for prompt, line in zip(prompts, lines, strict=True)])
        answers = torch.tensor([own for _, own in scores], dtype=torch.float64).view(-1, len(self.answers))
        chances = answers[:, [*map(self._answer_names.index, marks)]].softmax(1).tolist()
        return [
            Marked(sum(surprisals[len(prompt) :]), dict(zip(marks, own, strict=True)))
            for prompt, (surprisals, _), own in zip(prompts, scores, chances, strict=True)
        ]

    def _fetch_notes(self) -> None:
        for rows, notes in self._fresh_notes:
            self._notes.update(zip(rows, notes.tolist(), strict=True))
        self._fresh_notes.clear()

    def _bound_notes(self) -> None:
        if len(self._notes) + sum(len(rows) for rows, _ in self._fresh_notes) > _TREES_OF_NOTES * self.sizes.tree:
            self._notes.clear()
            self._fresh_notes.clear()
            self.clear()

    def _visit(self, rows: Sequence[Row], most: int) -> Iterator[Sequence[Row]]:
        """Each run of the rows, while it is in the tree, which has at most `most` nodes."""
        base = len(self._preamble)
        if longest := max((len(row) for row in rows if len(row) > self.room), default=0):
            raise UsageError(
                f"With its prompt a sentence needs {base + longest} tokens, and {self.name} has room for "
                f"{base + self.room}. Choose a model with a longer window."
            )
        if self._nodes < base:
            self._read(self._preamble, range(base), [[]] * base)
        done = 0
        while done < len(rows):
            new: dict[Row, None] = {}
            end = done
            for row in rows[done:]:
                unread = []
                while row and row not in self._paths and row not in new:
                    unread.append(row)
                    row = row[:-1]
                if unread and len(self._paths) + len(new) + len(unread) > most and (self._paths or new):
                    break
                new.update(dict.fromkeys(reversed(unread)))
                end += 1
            if new:
                self._grow(list(new))
            if end > done:
                yield rows[done:end]
            if end < len(rows):
                self.clear()
            done = end

    def _read_part(self, row: Row) -> Sequence[int]:
        """The nodes of as much of it as is in the tree."""
        while row and row not in self._paths:
            row = row[:-1]
        return self._paths.get(row, ())

    def _last_node(self, row: Row) -> int:
        return self._paths[row][-1] if row else len(self._preamble) - 1

    def _grow(self, beginnings: list[Row]) -> None:
        base, first, paths = len(self._preamble), self._nodes, []
        for node, row in enumerate(beginnings, first):
            paths.append([*self._paths.get(row[:-1], ()), node])
            self._paths[row] = paths[-1]
        tokens = [row[-1] for row in beginnings]
        self._read(tokens, [base + len(path) - 1 for path in paths], paths)
        parents = [path[-2] if len(path) > 1 else base - 1 for path in paths]
        own = self._following[sent(parents, self._device), sent(tokens, self._device)]
        answers = self._following[first : self._nodes, sent(self.answers, self._device)]
        self._fresh_notes.append((beginnings, torch.cat([own[:, None], answers], 1)))

    def _read(self, tokens: Sequence[int], positions: Sequence[int], paths: Sequence[list[int]]) -> None:
        """New nodes, each with its path past the preamble."""
        try:
            for start in range(0, len(tokens), self.sizes.a_pass):
                part = slice(start, start + self.sizes.a_pass)
                own, places = paths[part], sent(positions[part], self._device)
                with METER.count(len({path[-1] for path in own if path} - {path[-2] for path in own if len(path) > 1})):
                    logits = self._pass(sent(tokens[part], self._device), places, self._visible(places, own))
                if not len(self._following):
                    with torch.inference_mode(False):  # it outlasts the caller's mode
                        self._following = torch.empty(self.sizes.tree, logits.shape[1], device=self._device)
                torch.log_softmax(logits, 1, out=self._following[self._nodes : self._nodes + len(own)])
                self._nodes += len(own)
        except BaseException:  # such as Ctrl-C, after which paths would lead to nodes that were never read
            self._paths.clear()
            self._nodes = 0
            raise

    def _visible(self, positions: Tensor, paths: Sequence[list[int]]) -> Tensor:
        """[new, kept + new]: each new node sees the preamble before it, and its path."""
        columns = torch.arange(self._nodes + len(paths), device=self._device)
        visible = columns <= positions.clamp(max=len(self._preamble) - 1)[:, None]
        rows = np.repeat(np.arange(len(paths)) * len(columns), [*map(len, paths)])
        visible.view(-1).index_fill_(0, sent(rows + np.fromiter(chain(*paths), np.int64), self._device), True)
        return visible

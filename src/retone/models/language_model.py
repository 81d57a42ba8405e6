"""A causal language model that reads many texts at once, and reads a beginning that they share only once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from retone.errors import UsageError
from retone.models.adapter import Adapter
from retone.models.engines.protocol import MOST_NODES, Engine
from retone.models.meter import METER

Row = tuple[int, ...]

_PASS_NODES = 128  # bounds the memory of one pass
_ROOMY = 384  # attention grows with the tree, so past this many nodes a new one is cheaper


class LanguageModel:
    """Every row is read after `preamble`. What has been read is a tree of tokens, kept until it is `cleared`."""

    def __init__(self, engine: Engine, adapter: Adapter | None = None, preamble: str = "") -> None:
        self.name, self.tokens, self._engine = engine.name, engine.tokens, engine
        tokenizer = self.tokens.tokenizer
        start = tokenizer.bos_token_id if tokenizer.bos_token_id is not None else tokenizer.eos_token_id
        self._preamble = (start, *self.encode(preamble))
        self.room = min(self.tokens.window, MOST_NODES) - len(self._preamble)  # the longest row
        self._pass = engine.open(adapter)
        self._paths: dict[Row, list[int]] = {}  # each beginning's nodes, after the preamble's
        self._log_probabilities: list[Tensor] = []  # of the token after each node

    def encode(self, text: str) -> Row:
        return tuple(self.tokens.encode([text], special=False)[0])

    def clear(self) -> None:
        """Forget all but the preamble."""
        self._paths.clear()
        del self._log_probabilities[len(self._preamble) :]

    def following(self, rows: Sequence[Row]) -> Tensor:
        """[rows, vocabulary]: the log-probability of each token after each row."""
        return torch.stack([steps[-1] for steps in self._steps(rows, MOST_NODES - len(self._preamble))])

    def score(self, rows: Sequence[Row], answers: Sequence[int] = ()) -> list[tuple[list[float], list[float]]]:
        """For each row, the surprisal of each of its tokens, and the log-probability of each answer after it."""
        order = sorted(range(len(rows)), key=rows.__getitem__)  # so that like rows share a tree
        found = {}
        for index, steps in zip(order, self._steps([rows[index] for index in order], _ROOMY), strict=True):
            picked = [step[token] for step, token in zip(steps, rows[index], strict=False)]
            values = torch.stack([*picked, *(steps[-1][answer] for answer in answers)]).tolist()
            found[index] = ([-value for value in values[: len(picked)]], values[len(picked) :])
        return [found[index] for index in range(len(rows))]

    def _steps(self, rows: Sequence[Row], most: int) -> Iterator[list[Tensor]]:
        """For each row, the log-probabilities before each of its tokens and after its last."""
        base = len(self._preamble)
        if longest := max((len(row) for row in rows if len(row) > self.room), default=0):
            raise UsageError(
                f"With its prompt a sentence needs {base + longest} tokens, and {self.name} has room for "
                f"{base + self.room}. Choose a model with a longer window."
            )
        if len(self._log_probabilities) < base:
            self._read([(token, depth, []) for depth, token in enumerate(self._preamble)])
        done = 0
        while done < len(rows):
            new: dict[Row, None] = {}
            end = done
            for row in rows[done:]:
                unread = [row[:size] for size in range(1, len(row) + 1) if row[:size] not in self._paths]
                unread = [start for start in unread if start not in new]
                if unread and len(self._paths) + len(new) + len(unread) > most and (self._paths or new):
                    break
                new.update(dict.fromkeys(unread))
                end += 1
            self._grow(list(new))
            for row in rows[done:end]:
                yield [self._log_probabilities[node] for node in (base - 1, *self._paths.get(row, ()))]
            if end < len(rows):
                self.clear()
            done = end

    def _grow(self, beginnings: Sequence[Row]) -> None:
        base, first = len(self._preamble), len(self._log_probabilities)
        for node, row in enumerate(beginnings, first):
            self._paths[row] = [*self._paths.get(row[:-1], ()), node]
        self._read([(row[-1], base + len(row) - 1, self._paths[row]) for row in beginnings])

    def _read(self, nodes: Sequence[tuple[int, int, list[int]]]) -> None:
        """Each node is a token, its position, and its path past the preamble."""
        try:
            for start in range(0, len(nodes), _PASS_NODES):
                tokens, positions, paths = zip(*nodes[start : start + _PASS_NODES], strict=True)
                columns = torch.arange(len(self._log_probabilities) + len(tokens))
                visible = (columns < len(self._preamble)) & (columns <= torch.tensor(positions)[:, None])
                visible[[row for row, path in enumerate(paths) for _ in path], [n for path in paths for n in path]] = (
                    True
                )
                with METER.count(len({path[-1] for path in paths if path} - {n for p in paths for n in p[:-1]})):
                    logits = self._pass(torch.tensor(tokens), torch.tensor(positions), visible)
                self._log_probabilities += logits.log_softmax(1)
        except BaseException:  # such as Ctrl-C, after which paths would lead to nodes that were never read
            self._paths.clear()
            self._log_probabilities.clear()
            raise

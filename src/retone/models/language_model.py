"""A causal language model that reads many texts at once, and reads a beginning that they share only once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from retone.errors import UsageError
from retone.models.adapter import Adapter
from retone.models.decoder import Speller
from retone.models.engines.protocol import MOST_NODES, Engine
from retone.models.meter import METER

Row = tuple[int, ...]

_PASS_NODES = 128  # bounds the memory of one pass
_ROOMY = 384  # attention grows with the tree, so past this many nodes a new one is cheaper
_MOST_NOTES = 20_000


class _Note(NamedTuple):
    """What is kept of a row that has been read."""

    surprisal: float  # of its last token
    answers: list[float]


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
        self.name, self.tokens, self._engine = engine.name, engine.tokens, engine
        tokenizer = self.tokens.tokenizer
        start = tokenizer.bos_token_id if tokenizer.bos_token_id is not None else tokenizer.eos_token_id
        self._preamble = (start, *self.encode(preamble))
        self.room = min(self.tokens.window, MOST_NODES) - len(self._preamble)  # the longest row
        self._pass = engine.open(adapter)
        self._paths: dict[Row, list[int]] = {}  # each beginning's nodes, after the preamble's
        self._log_probabilities: list[Tensor] = []  # of the token after each node
        self.answers, self._answer_names = [self.encode(answer)[0] for answer in answers], [*answers]
        self._notes: dict[Row, _Note] = {}

    def encode(self, text: str) -> Row:
        return tuple(self.tokens.encode([text], special=False)[0])

    @cached_property
    def speller(self) -> Speller:
        return Speller(self.tokens, self.following([()]).shape[1])

    def clear(self) -> None:
        """Forget the tree, but for the preamble."""
        self._paths.clear()
        del self._log_probabilities[len(self._preamble) :]

    def has_read(self, row: Row) -> bool:
        return row in self._paths

    def following(self, rows: Sequence[Row]) -> Tensor:
        """[rows, vocabulary]: the log-probability of each token after each row."""
        self._bound_notes()
        return torch.stack([*self._visit(rows, MOST_NODES - len(self._preamble))])

    def next_logits(self, rows: Sequence[Row], wanted: Sequence[int]) -> Tensor:
        """`following` for the `wanted` rows. The tree is cleared once most of it leads to none of `rows`."""
        if len(self._paths) > _ROOMY + len({node for row in rows for node in self._paths.get(row[:-1], ())}):
            self.clear()
        return self.following([rows[index] for index in wanted])

    def score(self, rows: Sequence[Row]) -> list[tuple[list[float], list[float]]]:
        """For each row, the surprisal of each of its tokens, and the log-probability of each answer after it."""
        self._bound_notes()
        for _ in self._visit(sorted({*rows} - self._notes.keys()), _ROOMY):  # sorted, like rows share a tree
            pass
        notes = ([self._notes[row[:size]] for size in range(1, len(row) + 1)] for row in rows)
        return [([note.surprisal for note in own], own[-1].answers) for own in notes]

    def marked(self, prompts: Sequence[Row], lines: Sequence[Row], marks: Sequence[str]) -> list[Marked]:
        """Each line after its prompt, where `marks` are among the answers."""
        scores, found = self.score([prompt + line for prompt, line in zip(prompts, lines, strict=True)]), []
        columns = [*map(self._answer_names.index, marks)]
        for prompt, (surprisals, answers) in zip(prompts, scores, strict=True):
            chances = torch.tensor(answers, dtype=torch.float64)[columns].softmax(0).tolist()
            found.append(Marked(sum(surprisals[len(prompt) :]), dict(zip(marks, chances, strict=True))))
        return found

    def _bound_notes(self) -> None:
        if len(self._notes) > _MOST_NOTES:
            self._notes.clear()
            self.clear()

    def _visit(self, rows: Sequence[Row], most: int) -> Iterator[Tensor]:
        """The log-probabilities after each row, read in trees of at most `most` nodes."""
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
            yield from map(self._after, rows[done:end])
            if end < len(rows):
                self.clear()
            done = end

    def _after(self, row: Row) -> Tensor:
        return self._log_probabilities[self._paths[row][-1] if row else len(self._preamble) - 1]

    def _grow(self, beginnings: Sequence[Row]) -> None:
        base, first = len(self._preamble), len(self._log_probabilities)
        for node, row in enumerate(beginnings, first):
            self._paths[row] = [*self._paths.get(row[:-1], ()), node]
        self._read([(row[-1], base + len(row) - 1, self._paths[row]) for row in beginnings])
        if beginnings:
            own = torch.stack([self._after(row[:-1])[row[-1]] for row in beginnings])
            answers = torch.stack([self._after(row)[self.answers] for row in beginnings])
            self._notes.update(zip(beginnings, map(_Note, (-own).tolist(), answers.tolist()), strict=True))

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

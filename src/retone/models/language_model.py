"""A causal language model that reads many texts at once, and reads a beginning that they share only once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple
from weakref import WeakSet

import numpy as np
import torch
from torch import Tensor

from retone.errors import TooLongError
from retone.models.adapter import Adapter
from retone.models.batching import sent
from retone.models.engines.protocol import MOST_NODES, Engine
from retone.models.meter import METER
from retone.models.speller import Speller
from retone.pauses import pause, pauses_are_awaited
from retone.progress import within_batch

Row = tuple[int, ...]

_TREES_OF_NOTES = 10  # how many trees' worth of scores are remembered
_NODES_A_READ = 8  # attending to 8 cached tokens costs about as much as recomputing one


_live: WeakSet[LanguageModel] = WeakSet()


def forget_earlier_work() -> None:
    """A pass rounds differently with other tokens in the tree, so each batch starts from an empty one."""
    for model in _live:
        model.forget()


class Line(NamedTuple):
    """A row whose first `start` tokens are a prompt. No logits are computed inside a prompt."""

    row: Row
    start: int

    @classmethod
    def after(cls, prompt: Row, tokens: Row = ()) -> Line:
        return cls(prompt + tokens, len(prompt))


class Marked(NamedTuple):
    surprisal: float  # of a line, after its prompt
    marks: dict[str, float]  # the probability of each, after that line


class LanguageModel:
    """Reads rows of tokens, each after `preamble`. The rows are kept as a tree, with a node for each token.

    For every node past a prompt it notes the log-probability of the node's token, and that of the first token of each
    of `answers` after it. Notes outlast the tree, so scoring a line that the model has just written costs nothing.
    """

    def __init__(
        self, engine: Engine, adapter: Adapter | None = None, preamble: str = "", answers: Sequence[str] = ()
    ) -> None:
        self.name, self.tokens, self.sizes, self._device = engine.name, engine.tokens, engine.sizes, engine.device
        self.encode: Callable[[str], Row] = lru_cache(self.sizes.tree)(
            lambda text: tuple(engine.tokens.encode([text], special=False)[0])
        )
        self._preamble = (self.tokens.start_id, *self.encode(preamble))
        self.room = min(self.tokens.window, MOST_NODES) - len(self._preamble)  # the longest row
        self._pass = engine.open(adapter)
        self._paths: dict[Row, list[int]] = {}  # each beginning's nodes, after the preamble's
        self._nodes = 0
        # The next-token log-probabilities after the recent nodes, in a ring, and then after the preamble.
        self._following = torch.empty(0)
        self._ring: list[int] = [-1] * min(self.sizes.recent, self.sizes.tree)  # the node in each slot
        self.answers, self._answer_names = [self.encode(answer)[0] for answer in answers], [*answers]
        self._notes: dict[Line, list[float]] = {}  # for each beginning of a line, its last token's and the answers'
        self._fresh_notes: list[tuple[list[Line], Tensor]] = []  # still on the device, and empty in `_notes`
        _live.add(self)

    @cached_property
    def speller(self) -> Speller:
        return Speller(self.tokens, self.following([()]).shape[1])

    @property
    def a_run(self) -> int:
        """How many tokens to read between two pauses. Large passes are cheaper, but others must wait for them."""
        return self.sizes.a_pass // 4 if pauses_are_awaited() else self.sizes.a_pass

    def clear(self) -> None:
        """Forget the tree, but for the preamble."""
        self._paths.clear()
        self._nodes = min(self._nodes, len(self._preamble))

    def forget(self) -> None:
        """Forget the tree and the notes."""
        self._notes.clear()
        self._fresh_notes.clear()
        self.clear()

    def has_room(self, nodes: int) -> bool:
        """Whether the tree can take so many more nodes, and stay cheap to attend to."""
        return self._nodes - len(self._preamble) + nodes <= self.sizes.roomy

    def make_room(self, nodes: int, rows: Sequence[Row]) -> None:
        """Prepare for so many more nodes. A tree that would grow too large is cut back to what best serves `rows`."""
        if self.has_room(nodes):
            return
        base = len(self._preamble)
        used = sorted({node - base for row in rows for node in self._read_part(row)})
        most = max(self.sizes.group, self.sizes.roomy - nodes)
        gains = [(count * _NODES_A_READ - node, node + 1) for count, node in enumerate(used, 1) if node < most]
        self._nodes = min(self._nodes, base + max([(0, 0), *gains])[1])
        self._paths = {row: path for row, path in self._paths.items() if path[-1] < self._nodes}

    def unread(self, row: Row) -> int:
        """How many of the row's tokens are not in the tree."""
        return len(row) - len(self._read_part(row))

    def has_read(self, row: Row) -> bool:
        """Whether the row is in the tree, and so recently that what follows it is still known."""
        if not row or row not in self._paths:
            return not row
        node = self._paths[row][-1]
        return self._ring[node % len(self._ring)] == node and self._nodes - node <= self.sizes.recent // 2

    def read(self, lines: Sequence[Line]) -> None:
        self._bound_notes()
        for _ in self._visit(lines, self.sizes.tree):
            pass

    def following(self, rows: Sequence[Row]) -> Tensor:
        """[rows, vocabulary]: the log-probability of each token after each row."""
        self._bound_notes()
        parts = [
            self._following[sent([self._slot(self._paths[row][-1] if row else 0) for row, _ in run], self._device)]
            for run in self._visit([*map(Line.after, rows)], self.sizes.tree)
        ]
        return torch.cat(parts) if parts[1:] else parts[0]

    def next_logits(self, rows: Sequence[Row], wanted: Sequence[int]) -> Tensor:
        """`following` for the `wanted` rows. The tree is cleared once most of it leads to none of `rows`.

        A token such as ".\\n" counts toward its punctuation, or else a sentence could seldom end.
        """
        if len(self._paths) > self.sizes.roomy + len({node for row in rows for node in self._paths.get(row[:-1], ())}):
            self.clear()
        following = self.following([rows[index] for index in wanted])
        closings = {token: marks[0] for token, marks in self.tokens.closings.items() if marks}
        if not closings:
            return following
        merged, marks = sent([*closings], self._device), sent([*closings.values()], self._device)
        chances = following.exp()
        return chances.index_add(1, marks, chances[:, merged]).index_fill(1, merged, 0).log()

    def score(self, lines: Sequence[Line]) -> list[tuple[list[float], list[float]]]:
        """For each line, the surprisal of each token past its prompt, and the log-probability of each answer after it.

        Other work may use the model between two passes, so each line's scores are taken as soon as they are known.
        """
        self._bound_notes()
        found = self._noted([line for line in lines if line in self._notes])
        if new := sorted({*lines} - found.keys()):  # sorted, like rows share a tree
            rows = [line.row for line in new]
            self.make_room(sum(map(self.unread, rows)), rows)
        for run in self._visit(new, max(self.sizes.group, self.sizes.roomy), noted=True):
            found |= self._noted(run)
            within_batch(len(found) / len(lines))
            pause()
        return [found[line] for line in lines]

    def marked(self, lines: Sequence[Line], marks: Sequence[str]) -> list[Marked]:
        """`marks` are among the answers."""
        scores = self.score(lines)
        answers = torch.tensor([own for _, own in scores], dtype=torch.float64).view(-1, len(self.answers))
        chances = answers[:, [*map(self._answer_names.index, marks)]].softmax(1).tolist()
        return [
            Marked(sum(surprisals), dict(zip(marks, own, strict=True)))
            for (surprisals, _), own in zip(scores, chances, strict=True)
        ]

    def _noted(self, lines: Sequence[Line]) -> dict[Line, tuple[list[float], list[float]]]:
        self._fetch_notes()

        def surprisals(row: Row, start: int) -> list[float]:
            return [-self._notes[Line(row[:size], start)][0] for size in range(start + 1, len(row) + 1)]

        return {line: (surprisals(*line), self._notes[line][1:]) for line in lines}

    def _fetch_notes(self) -> None:
        for lines, notes in self._fresh_notes:
            for line, note in zip(lines, notes.tolist(), strict=True):
                self._notes[line] = self._notes[line] or note  # a node that is read again has no parent's distribution
        self._fresh_notes.clear()

    def _bound_notes(self) -> None:
        if len(self._notes) > _TREES_OF_NOTES * self.sizes.tree:
            self.forget()

    def _visit(self, lines: Sequence[Line], most: int, *, noted: bool = False) -> Iterator[Sequence[Line]]:
        """Read the lines in runs, and yield each while what follows its lines is known. The tree stays under `most`."""
        base = len(self._preamble)
        if longest := max((len(row) for row, _ in lines if len(row) > self.room), default=0):
            raise TooLongError(
                f"With its prompt a sentence needs {base + longest} tokens, and {self.name} has room for "
                f"{base + self.room}. Choose a model with a longer window."
            )
        done = 0
        while done < len(lines):
            if self._nodes < base:
                self._read_preamble()
            due: dict[Row, int] = {}  # each beginning that this run reads, with the start of its line
            end = done
            for line in lines[done:]:
                unread = self._to_read(line, due, noted)
                size = len(due) + len(unread)
                is_full = self._nodes + size > most and (self._paths or due)
                is_long = end > done and size > self.a_run
                # A token can be in one line's prompt and not in another's. The second line then waits for a new run.
                if unread and (is_full or is_long or any(row in due for row in unread)):
                    break
                if is_long and line.row not in due:  # so long a run may overwrite this line's slot in the ring
                    break
                due |= dict.fromkeys(unread, line.start)
                end += 1
            if due:
                self._grow([Line(row, start) for row, start in due.items()])
            if end > done:
                yield lines[done:end]
            else:
                self.clear()
            done = end

    def _to_read(self, line: Line, due: Mapping[Row, int], noted: bool) -> list[Row]:
        """The beginnings of the line that must be read, shortest first, besides those that are `due` anyway."""
        (row, start), found = line, []
        # Past the prompt, a new node's note comes from what follows its parent. So this goes back over the new nodes,
        # to the first old one, which is read again unless what follows it is still known.
        while len(row) >= max(start, 1) and due.get(row) != start:
            needs_note = noted or len(row) > start
            is_old = row in self._paths and row not in due and (Line(row, start) in self._notes or not needs_note)
            if not (is_old and self.has_read(row)):
                found.append(row)
            row = row[:-1]
            if is_old:
                break
        while row and row not in due and row not in self._paths:  # a prompt needs only to be in the tree
            found.append(row)
            row = row[:-1]
        return found[::-1]

    def _read_part(self, row: Row) -> Sequence[int]:
        """The nodes of as much of it as is in the tree."""
        while row and row not in self._paths:
            row = row[:-1]
        return self._paths.get(row, ())

    def _slot(self, node: int) -> int:
        return node % len(self._ring) if node >= len(self._preamble) else len(self._ring)

    def _read_preamble(self) -> None:
        self.clear()
        self._nodes = 0
        for start in range(0, len(self._preamble), self.sizes.a_pass):
            tokens = self._preamble[start : start + self.sizes.a_pass]
            following = self._read(tokens, range(start, start + len(tokens)), [[]] * len(tokens), [len(tokens) - 1])
        if not len(self._following):
            with torch.inference_mode(False):  # it outlasts the caller's mode
                self._following = following.new_empty(len(self._ring) + 1, following.shape[1])
        self._following[-1] = following[-1]

    def _grow(self, beginnings: list[Line]) -> None:
        base, device, passes = len(self._preamble), self._device, -(-len(beginnings) // self.sizes.a_pass)
        for number in range(passes):
            lines = beginnings[number * len(beginnings) // passes : (number + 1) * len(beginnings) // passes]
            paths = []
            for node, (row, start) in enumerate(lines, self._nodes):
                paths.append([*self._paths.get(row[:-1], ()), node])
                self._paths[row] = paths[-1]
                self._ring[self._slot(node)] = node if len(row) >= start else -1
            tokens = [row[-1] for row, _ in lines]
            wanted = [at for at, (row, start) in enumerate(lines) if len(row) >= start]
            following = self._read(tokens, [base + len(path) - 1 for path in paths], paths, wanted or [0])
            if wanted:
                lines, paths = [lines[at] for at in wanted], [paths[at] for at in wanted]
                self._following[sent([self._slot(path[-1]) for path in paths], device)] = following
                parents = sent([self._slot(path[-2] if path[1:] else 0) for path in paths], device)
                own = self._following[parents, sent([row[-1] for row, _ in lines], device)][:, None]
                self._fresh_notes.append((lines, torch.cat([own, following[:, sent(self.answers, device)]], 1)))
                self._notes |= {line: [] for line in lines if line not in self._notes}

    def _read(
        self, tokens: Sequence[int], positions: Sequence[int], paths: Sequence[list[int]], wanted: Sequence[int]
    ) -> Tensor:
        """One pass over new nodes, each with its path past the preamble. Gives the log-probabilities after `wanted`."""
        places = sent(positions, self._device)
        try:
            with METER.count(len({path[-1] for path in paths if path} - {path[-2] for path in paths if path[1:]})):
                visible = self._visible(places, paths)
                logits = self._pass(sent(tokens, self._device), places, visible, sent(wanted, self._device))
        except BaseException:  # such as Ctrl-C, after which paths would lead to nodes that were never read
            self._paths.clear()
            self._nodes = 0
            raise
        self._nodes += len(paths)
        return torch.log_softmax(logits, 1, out=logits)

    def _visible(self, positions: Tensor, paths: Sequence[list[int]]) -> Tensor:
        """[new, kept + new]: each new node sees the preamble before it, and its path."""
        columns = torch.arange(self._nodes + len(paths), device=self._device)
        visible = columns <= positions.clamp(max=len(self._preamble) - 1)[:, None]
        rows = np.repeat(np.arange(len(paths)) * len(columns), [*map(len, paths)])
        visible.view(-1).index_fill_(0, sent(rows + np.fromiter(chain(*paths), np.int64), self._device), True)
        return visible

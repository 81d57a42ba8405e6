"""A causal language model as a scorer of many texts that differ by a word or two."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import torch
from torch import Tensor

from retone.models.agreement import PROBES, agrees
from retone.models.batching import map_by_length, pad, sent
from retone.models.loading import load_pretrained
from retone.models.meter import METER
from retone.models.runtime import Runtime
from retone.models.tokens import Tokens

_TREE_NODES = 128


@dataclass
class _Tree:
    """A prefix tree of sequences, flattened into one row so that a shared prefix is computed only once."""

    tokens: list[int] = field(default_factory=list)
    depths: list[int] = field(default_factory=list)
    paths: dict[int, list[int]] = field(default_factory=dict)  # each sequence's nodes, by its row number

    def add(self, row: int, tokens: Sequence[int]) -> None:
        path = []
        for node, token in zip(next(reversed(self.paths.values()), []), tokens, strict=False):
            if self.tokens[node] != token:
                break
            path.append(node)
        rest = tokens[len(path) :]
        self.depths += range(len(path), len(tokens))
        self.paths[row] = [*path, *range(len(self.tokens), len(self.tokens) + len(rest))]
        self.tokens += rest

    def visible(self, size: int) -> Tensor:
        """Attention mask [size, size]: a node sees itself and its ancestors. Each subtree's nodes are contiguous."""
        last = list(range(size))
        for path in self.paths.values():
            for node in path:
                last[node] = max(last[node], path[-1])
        nodes = torch.arange(size)
        return (nodes[None] <= nodes[:, None]) & (nodes[:, None] <= torch.tensor(last)[None])


class CausalLM:
    def __init__(self, name: str, runtime: Runtime) -> None:
        model, tokenizer = load_pretrained("causal", name)
        self.name, self.runtime = name, runtime
        self.tokens = Tokens(tokenizer, model.config)
        self.start_id: int = self.tokens.start_id
        self.output_weight: Tensor = model.get_output_embeddings().weight.data.to(runtime.device)
        self.body: Any = model.to(runtime.device)
        self.bare_head, self.reads_trees = False, False
        self._try_shortcuts(model)
        self.body = runtime.fast_twin(self.body)

    @METER.paused()
    def _try_shortcuts(self, model: Any) -> None:
        """Turn on each shortcut only if it gives the same results as the plain model.

        `bare_head` fails if the head has a bias, scale or cap. `reads_trees` fails if the model ignores `position_ids`.
        """
        rows = [[self.start_id, *ids] for ids in self.tokens.encode(PROBES, special=False)]

        def read() -> Tensor:
            return torch.tensor([value for values in self.surprisals(rows) for value in values])

        plain = read()
        self.body, self.bare_head = model.base_model, True
        if not agrees(read, plain):
            self.body, self.bare_head = model, False
        # Probes are too short to reveal a sliding window.
        self.reads_trees = not getattr(model.config, "sliding_window", None)
        self.reads_trees = self.reads_trees and agrees(read, plain)

    def states(self, output: Any) -> Tensor:
        """The input for `logits`, from the body's output: hidden states if `bare_head` is set, otherwise logits."""
        found: Tensor = output.last_hidden_state if self.bare_head else output.logits
        return found

    def logits(self, hidden: Tensor, common: int | None = None) -> Tensor:
        """Logits [..., tokens] from the body's hidden states: of all tokens, or of the first `common`.

        Always float32: a few of GPT-2's final features are so large that int8 would round the rest away.
        """
        return hidden.float() @ self.output_weight[:common].T if self.bare_head else hidden[..., :common].float()

    def surprisals(self, rows: Sequence[Sequence[int]], *, common: int | None = None) -> list[list[float]]:
        """-log p of each token of each row after its first.

        With `common`, the softmax covers only the token itself and the first `common` ids, which in a BPE vocabulary
        are the most frequent tokens.
        """
        trees: list[_Tree] = []
        share = self.reads_trees
        for row in sorted(range(len(rows)), key=lambda row: list(rows[row])):
            if not (trees and share) or len(trees[-1].tokens) >= max(_TREE_NODES, 3 * len(rows[row])):
                trees.append(_Tree())
            trees[-1].add(row, rows[row][:-1] or rows[row])  # nothing is predicted from the last token

        def run(batch: list[int]) -> list[dict[int, list[float]]]:
            chosen = [trees[index] for index in batch]
            with METER.count(sum(len(tree.paths) for tree in chosen)), torch.no_grad():
                hidden = self._hidden(chosen, share)
                found = [self._read(tree, states, rows, common) for tree, states in zip(chosen, hidden, strict=True)]
                values = iter(torch.cat(found).tolist())
                return [{row: [*islice(values, len(rows[row]) - 1)] for row in tree.paths} for tree in chosen]

        found = map_by_length([len(tree.tokens) for tree in trees], run, self.runtime.device)
        merged = {row: values for answers in found for row, values in answers.items()}
        return [merged[row] for row in range(len(rows))]

    def _hidden(self, trees: Sequence[_Tree], share: bool) -> Tensor:
        device = self.runtime.device
        ids, mask = pad([tree.tokens for tree in trees], 0, device)
        extra = {}
        if share:
            dtype = self.body.dtype
            visible = torch.stack([tree.visible(ids.shape[1]) for tree in trees])[:, None].to(device, non_blocking=True)
            mask = torch.where(visible, 0.0, torch.finfo(dtype).min).to(dtype)
            extra["position_ids"] = pad([tree.depths for tree in trees], 0, device)[0]
        return self.states(self.body(input_ids=ids, attention_mask=mask, use_cache=False, **extra))

    def _read(self, tree: _Tree, hidden: Tensor, rows: Sequence[Sequence[int]], common: int | None) -> Tensor:
        """The surprisals of the tree's rows, concatenated."""
        pairs = [pair for row, path in tree.paths.items() for pair in zip(path, rows[row][1:], strict=False)]
        nodes, tokens = sent([value for pair in pairs for value in pair], hidden.device).view(-1, 2).T
        logits = self.logits(hidden[: len(tree.tokens)], common)  # [nodes, common]
        inside = tokens < logits.shape[1]
        rare = (hidden[nodes].float() * self.output_weight[tokens]).sum(1) if self.bare_head else hidden[nodes, tokens]
        own, normaliser = torch.where(inside, logits[nodes, tokens * inside], rare), logits.logsumexp(1)[nodes]
        return torch.where(inside, normaliser, normaliser.logaddexp(own)) - own

"""BERTScore F1 (Zhang et al. 2020), with no IDF weights and no rescaling.

On every 20th Yelp test row it is within 3e-7 of the package bert-score (0.3.12), given the leading space that the
package asks for. Under transformers 5 it gets none, which adds 0.003.
The package cuts a text off at the model's window. Here a longer text is read one window after another.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor

from retone.disk_cache import cached
from retone.evaluation.identity import revision_of
from retone.evaluation.judges import Floats
from retone.models.batching import map_by_length, pad
from retone.models.loading import load_config, load_pretrained, load_tokenizer
from retone.models.runtime import Runtime
from retone.models.tokens import Tokens


class BertScore:
    """Compares texts by the token vectors of one layer of an encoder; `layer=None` is the last."""

    def __init__(self, name: str, layer: int | None, runtime: Runtime) -> None:
        self.name, self.layer, self._device = name, layer, runtime.device
        self._scope = f"bertscore in windows {revision_of(name)} {layer}"
        self._tokens = Tokens(load_tokenizer(name), load_config(name))

    def f1(self, sources: Sequence[str], outputs: Sequence[str]) -> Floats:
        pairs = list(zip(sources, outputs, strict=True))
        unlike = [(source, output) for source, output in pairs if source and output and source != output]
        scores = dict(zip(unlike, cached(self._scope, unlike, self._compare, "BERTScore"), strict=True))
        return np.array([scores.get(pair, float(pair[0] == pair[1])) for pair in pairs], dtype=np.float64)

    @cached_property
    def _encoder(self) -> Any:
        depth: dict[str, Any] = {"num_hidden_layers": self.layer} if self.layer else {}  # later layers are not loaded
        return load_pretrained("encoder", self.name, **depth)[0].to(self._device)

    def _compare(self, pairs: list[tuple[str, str]]) -> list[float]:
        texts = [*dict.fromkeys(text for pair in pairs for text in pair)]
        vectors = dict(zip(texts, self._embed(texts), strict=True))
        before, after = map(len, self._tokens.markers)
        return [_greedy_f1(vectors[source], vectors[output], before, after) for source, output in pairs]

    def _embed(self, texts: Sequence[str]) -> list[Tensor]:
        """Each text's unit-length token vectors, [tokens, width]."""
        model, tokens = self._encoder, self._tokens
        before, after = tokens.markers
        room = tokens.window - len(before) - len(after)
        # The leading space makes a byte-level tokenizer spell the first word as it does the others.
        encoded = tokens.encode([f" {text}" for text in texts], special=False)
        windows = [[ids[start : start + room] for start in range(0, len(ids) or 1, room)] for ids in encoded]
        rows = [[*before, *ids, *after] for own in windows for ids in own]

        @torch.inference_mode()
        def run(batch: list[int]) -> list[Tensor]:
            ids, mask = pad([rows[row] for row in batch], tokens.pad_id, self._device)
            hidden = torch.nn.functional.normalize(model(input_ids=ids, attention_mask=mask).last_hidden_state, dim=-1)
            return [hidden[index, : len(rows[row])].cpu().clone() for index, row in enumerate(batch)]

        vectors = iter(map_by_length([len(row) for row in rows], run, self._device))
        return [_joined([*islice(vectors, len(own))], len(before), len(after)) for own in windows]


def _joined(windows: Sequence[Tensor], before: int, after: int) -> Tensor:
    """One text's vectors, without the special tokens between its windows."""
    inner = (window[before : len(window) - after] for window in windows)
    return torch.cat([windows[0][:before], *inner, windows[-1][len(windows[-1]) - after :]])


def _greedy_f1(source: Tensor, output: Tensor, before: int, after: int) -> float:
    """Special tokens can be matched but are not themselves counted, as in the reference implementation."""
    if min(len(source), len(output)) <= before + after:
        return 0.0
    recall = _best_matches(source[before : len(source) - after], output).mean()
    precision = _best_matches(output[before : len(output) - after], source).mean()
    return float(2 * precision * recall / (precision + recall))


def _best_matches(tokens: Tensor, others: Tensor) -> Tensor:
    """Each token's highest similarity, found in blocks so that two long texts need little memory."""
    return torch.cat([(block @ others.T).amax(1) for block in tokens.split(512)])

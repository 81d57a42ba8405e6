"""What a user would try instead of retone: the same model in plain transformers, six examples, greedy and unchecked.

python -m retone.evaluation.bench.rival MODEL TARGET TEXT
"""

from __future__ import annotations

import copy
import sys
from collections.abc import Sequence
from typing import Any

import torch

from retone.models.engines.transformers_model import cache_name
from retone.models.loading import load_pretrained
from retone.models.runtime import native_bfloat16

_BATCH, _SPARE_TOKENS = 16, 12
_PAIRS = (
    ("The pasta was bland and overcooked.", "The pasta was tasty and perfectly cooked."),
    ("I will never book this hotel again.", "I will definitely book this hotel again."),
    ("They kept us waiting for an hour.", "They seated us right away."),
    ("Not worth the price.", "Well worth the price."),
    ("The mechanic was rude and left the car dirty.", "The mechanic was friendly and left the car clean."),
    ("It broke after a week.", "It still works after a year."),
)


class Rival:
    """The prompted model. It runs in bfloat16 where the hardware supports that, and otherwise in float32."""

    def __init__(self, name: str, device: str = "cpu") -> None:
        self.precision = "bfloat16" if native_bfloat16(device) else "float32"
        model, self._tokenizer = load_pretrained("causal", name, dtype=getattr(torch, self.precision))
        # Gradients are enabled, as when transformers loads a model. With frozen weights, torch applies the output layer
        # row by row, which can double the time and would make the comparison unfair.
        self._model, self._tokenizer.padding_side = model.to(device).requires_grad_(), "left"
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        spellings = self._tokenizer.batch_decode([[token] for token in range(len(self._tokenizer))])
        self._stops = [self._tokenizer.eos_token_id, *(token for token, text in enumerate(spellings) if "\n" in text)]
        self._examples: dict[str, tuple[torch.Tensor, Any]] = {}

    @torch.inference_mode()
    def rewrite(self, texts: Sequence[str], target: str) -> list[str]:
        """The examples are encoded once, and texts of like length share a batch."""
        lead, cache = self._read_examples(target)
        order, outputs = sorted(range(len(texts)), key=lambda row: len(texts[row])), [""] * len(texts)
        for rows in (order[start : start + _BATCH] for start in range(0, len(order), _BATCH)):
            lines = [f" {texts[row]}\n{target.title()}:" for row in rows]
            own = self._tokenizer(lines, padding=True, add_special_tokens=False, return_tensors="pt").to(lead.device)
            leads, past = lead.expand(len(rows), -1), copy.deepcopy(cache)
            past.batch_repeat_interleave(len(rows))
            written = self._model.generate(
                torch.cat([leads, own.input_ids], 1),
                attention_mask=torch.cat([torch.ones_like(leads), own.attention_mask], 1),
                do_sample=False,
                eos_token_id=self._stops,
                pad_token_id=self._tokenizer.pad_token_id,
                max_new_tokens=own.input_ids.shape[1] + _SPARE_TOKENS,
                **{cache_name(self._model): past},
            )[:, lead.shape[1] + own.input_ids.shape[1] :]
            for row, line in zip(rows, self._tokenizer.batch_decode(written, skip_special_tokens=True), strict=True):
                outputs[row] = line.partition("\n")[0].strip()
        return outputs

    def _read_examples(self, target: str) -> tuple[torch.Tensor, Any]:
        if target not in self._examples:
            old, step = ("negative", 1) if target == "positive" else ("positive", -1)
            shown = "".join(f"\n\n{old.title()}: {p[::step][0]}\n{target.title()}: {p[::step][1]}" for p in _PAIRS)
            task = f"Each {old} sentence is rewritten to be {target}, changing as few words as possible."
            lead = self._tokenizer(f"{task}{shown}\n\n{old.title()}:", return_tensors="pt").input_ids
            lead = lead.to(self._model.device)
            self._examples[target] = lead, self._model(lead, logits_to_keep=1)[cache_name(self._model)]
        return self._examples[target]


if __name__ == "__main__":
    print(*Rival(sys.argv[1]).rewrite(sys.argv[3:], sys.argv[2]), sep="\n")

"""What a user would try instead of retone: a prompted model in plain transformers, greedy and unchecked.

python -m retone.evaluation.bench.rival chat|plain MODEL TARGET TEXT
"""

from __future__ import annotations

import copy
import sys
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from retone.errors import UsageError
from retone.models.engines.transformers_model import cache_name
from retone.models.loading import load_pretrained
from retone.models.runtime import native_bfloat16

CHAT_MODEL = "HuggingFaceTB/SmolLM3-3B"

_BATCH, _SPARE_TOKENS = 16, 16
_EXAMPLES = tomllib.loads(Path(__file__).with_name("rival_examples.toml").read_text("utf-8"))
_RULES = "Edit as little as possible, and leave names, code and line breaks. Do not answer it. Give only the rewrite."
_TEXT = "\0"  # stands for the text in a prompt


class Rival:
    """It runs in bfloat16 where the hardware supports that, and otherwise in float32.

    With `chat`, it gets an instruction and examples as a conversation. Otherwise it continues a list of examples, which
    is quicker, but serves only for the sentiment of one line.
    """

    def __init__(self, name: str, device: str = "cpu", *, chat: bool = False) -> None:
        self.precision = "bfloat16" if native_bfloat16(device) else "float32"
        model, self._tokenizer = load_pretrained("causal", name, dtype=getattr(torch, self.precision))
        # Gradients are enabled, as when transformers loads a model. With frozen weights, torch applies the output layer
        # row by row, which can double the time and would make the comparison unfair.
        self._model, self._tokenizer.padding_side = model.to(device).requires_grad_(), "left"
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token
        self._chat, self._stops = chat, [self._tokenizer.eos_token_id]
        if not chat:
            spellings = self._tokenizer.batch_decode([[token] for token in range(len(self._tokenizer))])
            self._stops += [token for token, text in enumerate(spellings) if "\n" in text]
        self._examples: dict[str, tuple[torch.Tensor, Any, str]] = {}

    @torch.inference_mode()
    def rewrite(self, texts: Sequence[str], target: str) -> list[str]:
        """The examples are encoded once, and texts of like length share a batch."""
        lead, cache, after = self._read_examples(target)
        order, outputs = sorted(range(len(texts)), key=lambda row: len(texts[row])), [""] * len(texts)
        for rows in (order[start : start + _BATCH] for start in range(0, len(order), _BATCH)):
            lines = [f"{'' if self._chat else ' '}{texts[row]}{after}" for row in rows]
            own = self._tokenizer(lines, padding=True, add_special_tokens=False, return_tensors="pt").to(lead.device)
            leads, past = lead.expand(len(rows), -1), copy.deepcopy(cache)
            past.batch_repeat_interleave(len(rows))
            written = self._model.generate(
                torch.cat([leads, own.input_ids], 1),
                attention_mask=torch.cat([torch.ones_like(leads), own.attention_mask], 1),
                use_cache=True,
                do_sample=False,
                eos_token_id=self._stops,
                pad_token_id=self._tokenizer.pad_token_id,
                max_new_tokens=own.input_ids.shape[1] + _SPARE_TOKENS,
                **{cache_name(self._model): past},
            )[:, lead.shape[1] + own.input_ids.shape[1] :]
            for row, line in zip(rows, self._tokenizer.batch_decode(written, skip_special_tokens=True), strict=True):
                outputs[row] = (line if self._chat else line.partition("\n")[0]).strip()
        return outputs

    def _read_examples(self, target: str) -> tuple[torch.Tensor, Any, str]:
        """The tokens before the text, the attention cache after them, and what follows the text."""
        if target not in self._examples:
            before, after = self._prompt(target).split(_TEXT)
            lead = self._tokenizer(before, add_special_tokens=not self._chat, return_tensors="pt").input_ids
            lead = lead.to(self._model.device)
            cache = self._model(lead, logits_to_keep=1, use_cache=True)[cache_name(self._model)]
            self._examples[target] = lead, cache, after
        return self._examples[target]

    def _prompt(self, target: str) -> str:
        if (examples := _EXAMPLES.get("positive" if target == "negative" else target)) is None:
            raise UsageError(f"The rival has examples for negative, {', '.join(_EXAMPLES)}, but not for {target!r}.")
        pairs = [pair[::-1] if target == "negative" else pair for pair in examples["pairs"]]
        if not self._chat:
            old = "negative" if target == "positive" else "positive"
            shown = "".join(f"\n\n{old.title()}: {text}\n{target.title()}: {rewrite}" for text, rewrite in pairs)
            task = f"Each {old} sentence is rewritten to be {target}, changing as few words as possible."
            return f"{task}{shown}\n\n{old.title()}:{_TEXT}\n{target.title()}:"
        turns = [{"role": "system", "content": f"{examples['task'].format(target=target)} {_RULES}"}]
        for text, rewrite in pairs:
            turns += [{"role": "user", "content": text}, {"role": "assistant", "content": rewrite}]
        turns.append({"role": "user", "content": _TEXT})
        options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
        return str(self._tokenizer.apply_chat_template(turns, **options))


if __name__ == "__main__":
    kind, model, target, *texts = sys.argv[1:]
    print(*Rival(model, chat=kind == "chat").rewrite(texts, target), sep="\n")

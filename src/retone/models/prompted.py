"""An instruction-tuned text-to-text model used as a classifier, by the odds of its first word."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from retone.models.batching import map_by_length, pad
from retone.models.loading import load_pretrained
from retone.models.meter import METER
from retone.models.runtime import Runtime
from retone.models.tokens import Tokens


class PromptedClassifier:
    """`question` follows each text. The model writes nothing: only the logits of `answers` are read."""

    def __init__(self, name: str, runtime: Runtime, question: str, answers: tuple[str, ...]) -> None:
        model, tokenizer = load_pretrained("seq2seq", name)
        self.name, self.runtime = name, runtime
        self.tokens = Tokens(tokenizer, model.config)
        self._question = self.tokens.encode([question])[0]
        self._start: int = model.config.decoder_start_token_id
        first_tokens = [ids[0] for ids in self.tokens.encode(answers, special=False)]
        output = nn.Linear(1, 1, bias=False)
        output.weight = nn.Parameter(model.get_output_embeddings().weight[first_tokens], requires_grad=False)
        model.set_output_embeddings(output)
        self._model = runtime.fast_twin(model)
        self._answers = len(answers)

    def logits(self, texts: Sequence[str]) -> Tensor:
        """[texts, answers]"""
        room = self.tokens.window - len(self._question)
        rows = [ids[:room] + self._question for ids in self.tokens.encode(texts, special=False)]

        def run(batch: list[int]) -> list[list[float]]:
            ids, mask = pad([rows[row] for row in batch], self.tokens.pad_id, self.runtime.device)
            start = torch.full((len(batch), 1), self._start, device=ids.device)
            with METER.count(len(batch)), torch.inference_mode():
                found = self._model(input_ids=ids, attention_mask=mask, decoder_input_ids=start, use_cache=False)
                return list(found.logits[:, 0].tolist())

        found = map_by_length([len(row) for row in rows], run, self.runtime.device)
        return torch.tensor(found).view(len(rows), self._answers)

"""Fitting one calibrated classifier within a budget of tokens."""

from __future__ import annotations

import math
import shutil
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch.optim.swa_utils import AveragedModel

from retone.models.loading import quietly
from retone.progress import progress
from retone.training.calibration import fit_temperature, fold_temperature
from retone.training.examples import Examples
from retone.training.fit import BATCH_ROWS, fit, predict

MAX_TOKENS = 256
TOKENS_PER_BATCH = 768  # long texts go in smaller batches, or the budget would buy too few steps
USUAL_EPOCHS, MOST_EPOCHS, FEWEST_STEPS = 3, 20, 100
# Mix and Match guides with the 100th step of a run whose rate rises to 1e-3 over 1,000. Its batch is 64 rows for each
# GPU; four are assumed.
PAPER_STEPS, PAPER_BATCH_ROWS, PAPER_RATE = 100, 256, 1e-4
PAPER_TOKENS = 40  # of each text: any Yelp sentence fits, and so large a batch fits in memory
PAPER_MARGIN = 5.0  # the mean gap between a held-out text's two highest logits


@dataclass(frozen=True)
class FitReport:
    """What a classifier was trained on, and how it does on the held-out rows."""

    rows: dict[str, int]  # trained on, by label
    held_out: dict[str, int]
    accuracy: dict[str, float]
    epochs: int
    tokens: int  # over all epochs
    temperature: float
    paper: bool = False  # whether it was fitted as the paper's guide

    @property
    def balanced_accuracy(self) -> float:
        return sum(self.accuracy.values()) / len(self.accuracy)


@dataclass(frozen=True)
class Learner:
    """A sequence classifier in training, and its tokenizer."""

    model: Any
    tokenizer: Any
    most_tokens: int = MAX_TOKENS

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        positions = getattr(self.model.config, "max_position_embeddings", MAX_TOKENS + 2) - 2  # RoBERTa reserves two
        limit = min(self.most_tokens, self.tokenizer.model_max_length, positions)
        tokens: list[list[int]] = self.tokenizer(list(texts), truncation=True, max_length=limit).input_ids
        return tokens

    def logits(self, texts: Sequence[str]) -> torch.Tensor:
        return predict(self.model, self.encode(texts), self.tokenizer.pad_token_id)

    def save(self, folder: Path) -> None:
        with quietly():
            self.model.save_pretrained(folder)
            self.tokenizer.save_pretrained(folder)
        # Safetensors makes files that only their owner can read, but a server may run as another user.
        for weights in folder.glob("*.safetensors"):
            shutil.copymode(folder / "config.json", weights)

    def fit(
        self,
        examples: Examples,
        description: str,
        *,
        epochs: int,
        batch_rows: int = BATCH_ROWS,
        on_step: Callable[[int, int], None] = lambda _step, _steps: None,
        **options: Any,
    ) -> None:
        """`fit`, with a progress bar."""
        with progress(description, epochs * math.ceil(len(examples) / batch_rows)) as advance:

            def stepped(step: int, steps: int) -> None:
                on_step(step, steps)
                advance()

            options |= {"pad_id": self.tokenizer.pad_token_id, "epochs": epochs, "batch_rows": batch_rows}
            fit(self.model, self.encode(examples.texts), examples.labels, on_step=stepped, **options)

    def fit_within(
        self, budget: int, training: Examples, held: Examples, description: str, *, learning_rate: float, seed: int
    ) -> FitReport:
        """Train on the first rows that fit the token budget, or for several epochs if all fit; then calibrate."""
        training, tokens = self._affordable(training, budget)
        batch_rows = max(4, min(BATCH_ROWS, TOKENS_PER_BATCH * len(training) // tokens, len(training) // 8))
        wanted = min(max(USUAL_EPOCHS, math.ceil(FEWEST_STEPS * batch_rows / len(training))), MOST_EPOCHS)
        epochs = max(1, min(wanted, budget // tokens))
        self.fit(training, description, epochs=epochs, learning_rate=learning_rate, batch_rows=batch_rows, seed=seed)

        held, _ = self._affordable(held, budget // 4)
        logits = self.logits(held.texts)
        temperature = fit_temperature(logits, torch.tensor(held.labels))
        fold_temperature(self.model, temperature)
        accuracy = _accuracy(logits, held)
        return FitReport(_counts(training), _counts(held), accuracy, epochs, epochs * tokens, temperature)

    def fit_as_published(self, training: Examples, held: Examples, seed: int) -> FitReport:
        """Stop during the learning rate's warm-up, as Mix and Match did, and then take the luck out of the logits.

        The sampler weighs a raw logit against a fixed price for each edit, so the logits decide how much is edited.
        At the peak rate they swing from batch to batch, so the weights of the last quarter of the steps are averaged.
        """
        training = training.take(range(min(len(training), PAPER_STEPS * PAPER_BATCH_ROWS)))
        epochs = PAPER_STEPS // math.ceil(len(training) / PAPER_BATCH_ROWS)
        learner, average = replace(self, most_tokens=PAPER_TOKENS), AveragedModel(self.model)
        learner.fit(
            training,
            "Training",
            epochs=epochs,
            learning_rate=PAPER_RATE,
            batch_rows=PAPER_BATCH_ROWS,
            seed=seed,
            warming=1,
            on_step=lambda step, steps: average.update_parameters(self.model) if 4 * step > 3 * steps else None,
        )
        self.model.load_state_dict(average.module.state_dict())
        logits = self.logits(held.texts)
        first, second = logits.topk(2).values.mean(0).tolist()
        temperature = (first - second) / PAPER_MARGIN
        fold_temperature(self.model, temperature)
        _centre_logits(self.model)
        accuracy, tokens = _accuracy(logits, held), epochs * sum(learner._lengths(training.texts))
        return FitReport(_counts(training), _counts(held), accuracy, epochs, tokens, temperature, paper=True)

    def _affordable(self, examples: Examples, budget: int) -> tuple[Examples, int]:
        """The first rows that fit the budget, but at least two for each label; and their number of tokens."""
        rows = tokens = 0
        for length in self._lengths(examples.texts):
            if tokens + length > budget and rows >= 2 * len(examples.names):
                break
            rows, tokens = rows + 1, tokens + length
        return examples.take(range(rows)), tokens

    def _lengths(self, texts: Sequence[str]) -> Iterator[int]:
        """Yield token counts lazily, since the budget may cover only a small part of a large file."""
        for start in range(0, len(texts), 1000):
            yield from map(len, self.encode(texts[start : start + 1000]))


@torch.no_grad()
def _centre_logits(model: Any) -> None:
    """Make a text's logits sum to 0. The loss never sees their sum, so it is left over from the random start."""
    layers = [layer for layer in model.modules() if isinstance(layer, torch.nn.Linear)]
    for parameter in layers[-1].parameters():
        parameter.sub_(parameter.mean(0))


def _accuracy(logits: torch.Tensor, held: Examples) -> dict[str, float]:
    labels = torch.tensor(held.labels)
    right = (logits.argmax(-1) == labels).double()
    return {name: float(right[labels == label].mean()) for label, name in enumerate(held.names)}


def _counts(examples: Examples) -> dict[str, int]:
    return {name: len(rows) for name, rows in zip(examples.names, examples.rows_by_label(), strict=True)}

"""The training loop shared by every classifier that retone fits."""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

import torch
from torch import nn

from retone.models.last_layer import only_at
from retone.models.runtime import native_bfloat16

BATCH_ROWS = 32
WARMING = 1 / 15  # the share of the steps over which the rate rises


def freeze_lower_layers(model: Any, share: float) -> None:
    """Freeze the embeddings and the lowest `share` of the layers, which spares their backward pass."""
    stacks = [module for module in model.base_model.modules() if isinstance(module, nn.ModuleList)]
    layers = max(stacks, key=len, default=nn.ModuleList())
    lowest_trained = int(len(layers) * share)
    for name, module in model.base_model.named_children():
        if isinstance(module, nn.Embedding) or "embed" in name:
            module.requires_grad_(False)
    layers[:lowest_trained].requires_grad_(False)


def batches_by_length(lengths: Sequence[int], rng: random.Random, size: int) -> list[list[int]]:
    """Row numbers in shuffled batches of near-equal length, so that little of a batch is padding."""
    rows = rng.sample(range(len(lengths)), len(lengths))
    pool = size * 50
    batches = []
    for start in range(0, len(rows), pool):
        ordered = sorted(rows[start : start + pool], key=lengths.__getitem__)
        batches += [ordered[i : i + size] for i in range(0, len(ordered), size)]
    rng.shuffle(batches)
    return batches


def fit(
    model: Any,
    tokens: Sequence[Sequence[int]],
    labels: Sequence[int],
    *,
    pad_id: int,
    epochs: int,
    learning_rate: float,
    batch_rows: int = BATCH_ROWS,
    seed: int = 0,
    warming: float = WARMING,
    on_step: Callable[[int, int], None] | None = None,
) -> None:
    """Train the unfrozen part of a sequence classifier in place, with every class weighing the same."""
    rng = random.Random(seed)
    torch.manual_seed(seed)
    lengths = [len(row) for row in tokens]
    batches = [batch for _ in range(epochs) for batch in batches_by_length(lengths, rng, batch_rows)]
    counts = Counter(labels)
    weight = torch.tensor([1 / max(counts[i], 1) for i in range(model.config.num_labels)], device=model.device)
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimizer = torch.optim.AdamW(parameters, lr=learning_rate, weight_decay=0.01, fused=True)
    warmup = math.ceil(len(batches) * warming)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / warmup, (len(batches) - step) / max(len(batches) - warmup, 1))
    )
    device = model.device.type
    mixed = torch.autocast(device, torch.bfloat16) if native_bfloat16(device) else nullcontext()
    model.train()
    for step, batch in enumerate(batches, start=1):
        with mixed:
            logits = _forward(model, [tokens[row] for row in batch], pad_id).float()
        targets = torch.tensor([labels[row] for row in batch], device=model.device)
        nn.functional.cross_entropy(logits, targets, weight).backward()
        nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        if on_step:
            on_step(step, len(batches))
    model.eval()


@torch.no_grad()
def predict(model: Any, tokens: Sequence[Sequence[int]], pad_id: int) -> torch.Tensor:
    """Logits, [rows, labels], on the CPU."""
    logits = torch.empty(len(tokens), model.config.num_labels)
    for batch in batches_by_length([len(row) for row in tokens], random.Random(0), BATCH_ROWS):
        logits[batch] = _forward(model, [tokens[row] for row in batch], pad_id).cpu()
    return logits


def _forward(model: Any, tokens: Sequence[Sequence[int]], pad_id: int) -> torch.Tensor:
    rows = [torch.tensor(row) for row in tokens]
    ids = nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=pad_id).to(model.device)
    mask = nn.utils.rnn.pad_sequence([torch.ones_like(row) for row in rows], batch_first=True).to(model.device)
    with only_at(model, 0):
        logits: torch.Tensor = model(input_ids=ids, attention_mask=mask).logits
    return logits

"""The unit of cost: the seconds that one BERT pass takes on this machine."""

from __future__ import annotations

import statistics
import time
from typing import Any

import torch

from retone.models.loading import load_pretrained
from retone.models.runtime import native_bfloat16

MODEL = "google-bert/bert-base-uncased"
BATCH, TOKENS, REPEATS = 64, 16, 3


def seconds_per_pass() -> float:
    """BERT-base's encoder run forward on one 16-token sentence, in a batch of 64, by plain transformers on the CPU.

    It runs in float32 or bfloat16, whichever is faster. A shared machine drifts, so measure it next to what it scales.
    """
    model, _ = load_pretrained("encoder", MODEL)
    model.pooler = None
    seconds = _time(model)
    return min(seconds, _time(model.to(torch.bfloat16))) if native_bfloat16("cpu") else seconds


@torch.inference_mode()
def _time(model: Any) -> float:
    ids = torch.randint(model.config.vocab_size, (BATCH, TOKENS), generator=torch.Generator().manual_seed(0))
    times = []
    for _ in range(REPEATS + 1):
        start = time.perf_counter()
        model(input_ids=ids)
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:]) / BATCH  # the first pass is a warm-up

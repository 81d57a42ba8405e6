"""Temperature scaling (Guo et al. 2017), so that a classifier's probabilities match how often it is right."""

from __future__ import annotations

from typing import Any

import torch
from torch import nn

from retone.errors import ModelError


def fit_temperature(logits: torch.Tensor, labels: torch.Tensor) -> float:
    """The divisor of the logits with the least held-out loss, every label weighing the same.

    Targets are softened as in Platt scaling. Otherwise a held-out part with no mistakes in it, which small data sets
    often have, would drive the temperature to zero.
    """
    classes = logits.shape[1]
    counts = labels.bincount(minlength=classes)[labels, None]  # [rows, 1]: the size of each row's class
    targets = (nn.functional.one_hot(labels, classes) * counts + 1) / (counts + classes)
    temperatures = torch.logspace(-1, 1, 201)
    log_probabilities = (logits / temperatures[:, None, None]).log_softmax(-1)  # [temperatures, rows, labels]
    return float(temperatures[(log_probabilities * targets / counts).sum((1, 2)).argmax()])


@torch.no_grad()
def fold_temperature(model: Any, temperature: float) -> None:
    """Divide the output layer by the temperature, so that plain transformers gives the calibrated probabilities."""
    layers = [m for m in model.modules() if isinstance(m, nn.Linear) and m.out_features == model.config.num_labels]
    if not layers:
        raise ModelError(f"{type(model).__name__} has no linear output layer to calibrate. Choose another --base.")
    for parameter in layers[-1].parameters():
        parameter.div_(temperature)

"""Fitting a judge: a classifier that scores finished rewrites, and never guides one."""

from __future__ import annotations

import random
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import torch

from retone.models.runtime import Runtime
from retone.training.bases import pretrained_classifier
from retone.training.classifier import Learner
from retone.training.examples import collect
from retone.training.folders import whole_or_nothing


@dataclass(frozen=True)
class JudgeRecipe:
    base: str = "FacebookAI/roberta-base"
    rows_per_label: int | None = None  # None: all of them
    epochs: int = 1
    learning_rate: float = 4e-5
    seed: int = 0


def fit_judge(pairs: Iterable[tuple[str, str]], output: Path, recipe: JudgeRecipe, device: str = "auto") -> None:
    """Fit on (text, label) pairs, and save a plain transformers classifier."""
    examples = collect(pairs)
    if most := recipe.rows_per_label:
        rng = random.Random(recipe.seed)
        groups = examples.rows_by_label()
        examples = examples.take([row for rows in groups for row in rng.sample(rows, min(most, len(rows)))])
    with whole_or_nothing(output) as folder:
        torch.manual_seed(recipe.seed)
        learner = Learner(*pretrained_classifier(recipe.base, examples.names, Runtime.choose(device, "fp32").device))
        learner.fit(
            examples, "Fitting a judge", epochs=recipe.epochs, learning_rate=recipe.learning_rate, seed=recipe.seed
        )
        learner.save(folder)

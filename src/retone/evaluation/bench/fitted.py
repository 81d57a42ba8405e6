"""The judges and the style of a benchmark: the published ones where they download, or else fitted once and cached.

The paper's are textattack's Yelp BERT and CoLA RoBERTa. In their place, and always for detox, roberta-base is fitted on
8,000 rows a label of Yelp's `judge.tsv`, on 2,000 rows a label of ParaDetox's, and on CoLA for two epochs.
"""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from retone.cache_folder import cache_folder
from retone.disk_cache import digest
from retone.errors import ModelError
from retone.evaluation.bench.suites import Suite, data_file
from retone.evaluation.identity import revision_of
from retone.evaluation.judges import PAPER_GRAMMAR
from retone.evaluation.spelling import respell
from retone.files import open_table
from retone.training.judge import JudgeRecipe, fit_judge
from retone.training.recipe import Recipe
from retone.training.style import train_style

log = logging.getLogger("retone")


def style_judge(suite: Suite, data: Path | None, device: str = "auto") -> str:
    if suite.published_judge and _downloads(suite.published_judge):
        return suite.published_judge
    recipe = JudgeRecipe(rows_per_label=suite.judge_rows_per_label)
    return fitted_judge(data_file(data, suite.folder, "judge.tsv"), recipe, device)


def grammar_judge(data: Path | None, device: str = "auto") -> str:
    if _downloads(PAPER_GRAMMAR):
        return PAPER_GRAMMAR
    return fitted_judge(data_file(data, "cola", "train.tsv"), JudgeRecipe(epochs=2), device)


def fitted_judge(file: Path, recipe: JudgeRecipe, device: str = "auto") -> str:
    pairs = [(respell(text), label) for text, label in _pairs(file)]  # spelt as the texts that it will judge
    key = digest([pairs, asdict(recipe)])
    return _once(f"judge-{file.parent.name}", key, lambda folder: fit_judge(pairs, folder, recipe, device))


def trained_style(suite: Suite, data: Path | None, recipe: Recipe) -> str:
    pairs = _pairs(data_file(data, suite.folder, "train.tsv"))
    key = digest([pairs, asdict(recipe) | {"device": None}])
    return _once(f"style-{suite.folder}", key, lambda folder: train_style(pairs, folder, recipe))


def _pairs(file: Path) -> list[tuple[str, str]]:
    with open_table(file, expect=["text", "label"]) as table:
        return [(text, label) for text, label in table.texts(table.column("text"), table.column("label"))]


def _once(name: str, key: str, fit: Callable[[Path], object]) -> str:
    folder = cache_folder() / "models" / f"{name}-{key[:8]}"
    if not folder.is_dir():
        log.info("Fitting %s (first use only)", folder)
        fit(folder)
    return str(folder)


def _downloads(name: str) -> bool:
    try:
        revision_of(name)
    except ModelError:
        log.info("%s does not download, so a fitted judge stands in for it.", name)
        return False
    return True

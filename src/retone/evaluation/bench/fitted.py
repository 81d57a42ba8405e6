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
from retone.evaluation.bench.suites import data_file
from retone.evaluation.identity import revision_of
from retone.evaluation.judges import PAPER_GRAMMAR, PAPER_JUDGE
from retone.evaluation.words import respell
from retone.files import open_table
from retone.training.judge import JudgeRecipe, fit_judge
from retone.training.recipe import Recipe
from retone.training.style import train_style

log = logging.getLogger("retone")

_JUDGES = {  # for each set: the published judge, and the table and the recipe of the one that stands in for it
    "yelp": (PAPER_JUDGE, "judge.tsv", JudgeRecipe(rows_per_label=8000)),
    "paradetox": (None, "judge.tsv", JudgeRecipe(rows_per_label=2000)),
    "cola": (PAPER_GRAMMAR, "train.tsv", JudgeRecipe(epochs=2)),
}


def judge_of(folder: str, data: Path | None, device: str = "auto") -> str:
    published, table, recipe = _JUDGES[folder]
    if published:
        try:
            revision_of(published)
            return published
        except ModelError:
            log.info("%s does not download, so a fitted judge stands in for it.", published)
    # It is fitted on texts that are spelt like those that it will judge.
    pairs = [(respell(text), label) for text, label in _pairs(data_file(data, folder, table))]
    return _once(f"judge-{folder}", [pairs, asdict(recipe)], lambda output: fit_judge(pairs, output, recipe, device))


def trained_style(folder: str, data: Path | None, recipe: Recipe) -> str:
    pairs = _pairs(data_file(data, folder, "train.tsv"))
    identity = [pairs, asdict(recipe) | {"device": None}]
    return _once(f"style-{folder}", identity, lambda output: train_style(pairs, output, recipe))


def _pairs(file: Path) -> list[tuple[str, str]]:
    with open_table(file, expect=["text", "label"]) as table:
        return [(text, label) for text, label in table.texts(table.column("text"), table.column("label"))]


def _once(name: str, identity: object, fit: Callable[[Path], object]) -> str:
    folder = cache_folder() / "models" / f"{name}-{digest(identity)[:8]}"
    if not folder.is_dir():
        log.info("Fitting %s (first use only)", folder)
        fit(folder)
    return str(folder)

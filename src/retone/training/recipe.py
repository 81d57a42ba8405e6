"""The settings of `retone train`. This module imports little, so that `--help` can show the defaults quickly."""

from __future__ import annotations

from dataclasses import dataclass

from retone.errors import UsageError

ENGLISH_BASE = "distilbert/distilbert-base-uncased"
PAPER_BASE = "google-bert/bert-base-uncased"
MULTILINGUAL_BASE = "distilbert/distilbert-base-multilingual-cased"
FEWEST_PAIRS = 30  # for an editor


@dataclass(frozen=True)
class Recipe:
    """How to train a style."""

    base: str | None = None  # by default, chosen by language
    language: str = "en"
    budget: int = 200_000  # tokens that the classifier trains on, over all epochs; time is proportional to it
    learning_rate: float = 7e-5
    mucola: bool = False
    mucola_lm: str = "openai-community/gpt2"
    seed: int = 0
    device: str = "auto"
    paper: bool = False  # fit the classifier as Mix and Match did, in place of `budget` and `learning_rate`
    editor: str | None = None  # the base model whose editor is fitted further on the pairs, if any

    def __post_init__(self) -> None:
        if self.budget < 1:
            raise UsageError(f"--budget must be a positive number of tokens, not {self.budget}.")
        if not 0 < self.learning_rate < 1:
            raise UsageError(f"--learning-rate must be between 0 and 1, not {self.learning_rate}.")

    @property
    def base_model(self) -> str:
        english = PAPER_BASE if self.paper else ENGLISH_BASE
        return self.base or (english if self.language == "en" else MULTILINGUAL_BASE)

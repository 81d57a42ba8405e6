"""Classifiers and a language model that score finished texts. They run in float32 and load only when needed."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray

from retone.disk_cache import cached
from retone.errors import UsageError
from retone.evaluation.identity import revision_of
from retone.models.classifier import Classifier
from retone.models.language_model import LanguageModel
from retone.models.runtime import Runtime
from retone.models.scoring import ScoringEngine, surprisals
from retone.models.shared import shared

Floats = NDArray[np.float64]

PAPER_JUDGE = "textattack/bert-base-uncased-yelp-polarity"
PAPER_GRAMMAR = "textattack/roberta-base-CoLA"
_KNOWN_LABELS = {PAPER_JUDGE: ("negative", "positive")}  # its own configuration names none


class Judge:
    """A classifier's verdict on whether texts meet their aims (`LABEL` or `not:A,B`)."""

    def __init__(self, name: str, runtime: Runtime, labels: Sequence[str] = ()) -> None:
        self.name, self._runtime = name, runtime
        self._scope = f"logits {revision_of(name)}"
        self._given_labels = tuple(labels or _KNOWN_LABELS.get(name, ()))

    @cached_property
    def _classifier(self) -> Classifier:
        return shared(Classifier, self.name, self._runtime)

    @property
    def labels(self) -> Sequence[str]:
        own = list(self._classifier.labels)
        if self._given_labels and len(self._given_labels) != len(own):
            raise UsageError(f"{self.name} has {len(own)} labels, but {len(self._given_labels)} names were given.")
        return self._given_labels or own

    def verdicts(
        self, texts: Sequence[str], aims: Sequence[str], contexts: Sequence[str] = ()
    ) -> tuple[Floats, Floats]:
        """For each text: 1 if it meets its aim, else 0; and the probability of the aim.

        With `contexts`, each text is the second of a pair.
        """
        parsed = {aim: self._parse(aim) for aim in aims}  # first, so that a wrong aim fails before scoring
        independent = self._classifier.multi_label or len(self.labels) == 1
        hits, chances = np.zeros(len(texts)), np.zeros(len(texts))
        for row, (aim, logits) in enumerate(zip(aims, map(torch.tensor, self._logits(texts, contexts)), strict=True)):
            away, labels = parsed[aim]
            largest = float((logits.sigmoid() if independent else logits.softmax(0))[labels].max())
            chosen = largest >= 0.5 if independent else int(logits.argmax()) in labels
            hits[row], chances[row] = chosen != away, 1 - largest if away else largest
        return hits, chances

    def accepts(self, texts: Sequence[str]) -> Floats:
        """A grammar judge's verdicts. If no label is named `acceptable`, label 1 means that, as in CoLA."""
        label = "acceptable" if "acceptable" in map(str.casefold, self.labels) else "1"
        return self.verdicts(texts, [label] * len(texts))[0]

    def _logits(self, texts: Sequence[str], contexts: Sequence[str]) -> list[list[float]]:
        def read_pairs(pairs: list[tuple[str, str]]) -> list[list[float]]:
            return [self._classifier.given(first).logits([second])[0].tolist() for first, second in pairs]

        if contexts:
            return cached(self._scope, [*zip(contexts, texts, strict=True)], read_pairs, "Judging")
        return cached(self._scope, texts, lambda new: self._classifier.logits(new).tolist(), "Judging")

    def _parse(self, aim: str) -> tuple[bool, list[int]]:
        away = aim.lower().startswith("not:")
        return away, [self._index(label) for label in (aim[4:].split(",") if away else [aim])]

    def _index(self, label: str) -> int:
        names, wanted = [name.casefold() for name in self.labels], label.strip().casefold()
        if wanted in names:
            return names.index(wanted)
        if wanted.isdecimal() and int(wanted) < len(names):
            return int(wanted)
        raise UsageError(
            f"{self.name} has no label {label!r}; its labels are {', '.join(self.labels)}. "
            "If they only lack names, give those in order with --judge-labels (or --labels, for the style)."
        )


class PerplexityModel:
    """Scores texts by their negative log-likelihood under a causal LM."""

    def __init__(self, name: str, runtime: Runtime) -> None:
        self.name, self._runtime = name, runtime
        self._scope = f"surprisal {revision_of(name)}"

    @cached_property
    def _lm(self) -> LanguageModel:
        return LanguageModel(shared(ScoringEngine, self.name, self._runtime))

    def surprisals(self, texts: Sequence[str]) -> Floats:
        """[texts, 2]: each text's summed negative log-likelihood, and its number of tokens."""
        return np.array(cached(self._scope, texts, self._compute, "Perplexity"), dtype=np.float64).reshape(-1, 2)

    def _compute(self, texts: list[str]) -> list[list[float]]:
        rows = self._lm.tokens.encode(texts, special=False)
        return [[sum(values), len(values)] for values in surprisals(self._lm, rows)]

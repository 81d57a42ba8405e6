"""A causal language model on this machine as the drafter."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from retone.assembly.terms import Panel
from retone.drafters import prompts
from retone.drafters.beams import Order, write_lines
from retone.drafters.brief import Brief
from retone.guides.sentiment import SentimentGuide
from retone.models.language_model import LanguageModel, Row
from retone.settings import Options
from retone.text.tidy import tidied

_SPARE_TOKENS = 10  # by which a draft may be longer than its source


class LocalDrafter:
    """It writes with its sentiment adapter if it has one and that is the aim, and otherwise after a few examples."""

    def __init__(self, name: str, panel: Panel, options: Options) -> None:
        self.name, self._panel, self._options = name, panel, options
        self._settings = panel.resources.settings.drafts

    def draft(self, briefs: Sequence[Brief]) -> list[list[str]]:
        samples, settings = self._options.samples, self._settings
        gap = settings.gap + 2 * math.log2(samples)
        return write_lines(self._model, [self._order(brief, settings.width + samples - 1, gap) for brief in briefs])

    def redraft(self, briefs: Sequence[Brief], blamed: Sequence[Sequence[str]], attempt: int) -> list[list[str]]:
        """Drawn from wider beams, which may not write the blamed words. At first, a free beam runs beside them."""
        settings, samples, orders, owners = self._settings, self._options.samples, [], []
        width = (settings.redraft_width + 2 * (samples - 1)) * (1 + attempt)
        gap = (settings.redraft_gap + 2 * math.log2(samples)) * (1 + attempt)
        for row, (brief, words) in enumerate(zip(briefs, blamed, strict=True)):
            rng = np.random.default_rng((self._options.seed, brief.row, brief.number, attempt))
            free = replace(self._order(brief, width, gap), rng=rng, temperature=settings.temperature)
            steered = replace(free, banned=(*free.banned, *self._spellings(words)))
            own = [free, replace(steered, width=-(-width // 2), rng=None)] if words and not attempt else [steered]
            orders += own
            owners += [row] * len(own)
        found: list[list[str]] = [[] for _ in briefs]
        for row, lines in zip(owners, write_lines(self._model, orders), strict=True):
            found[row] += lines
        return found

    @cached_property
    def _fitted(self) -> SentimentGuide | None:
        return self._panel.resources.fitted(self.name) if self._panel.pole else None

    @cached_property
    def _model(self) -> LanguageModel:
        return self._fitted.model if self._fitted else self._panel.resources.prompted(self.name, prompts.PREAMBLE)

    def _order(self, brief: Brief, width: int, gap: float) -> Order:
        text, panel, model = tidied(brief.sentence.text), self._panel, self._model
        if self._fitted and panel.pole:
            prompt = self._fitted.lines.request(text, panel.pole, panel.degree)
        else:
            prompt = model.encode(prompts.request(panel.described, text, panel.resources.cue(panel.aims)))
        longest = min(len(model.encode(text)) + _SPARE_TOKENS, model.room - len(prompt))
        avoided = [word for word in self._options.avoid if word.strip() and word.casefold() not in text.casefold()]
        return Order(prompt, longest, width, gap, self._spellings(avoided))

    def _spellings(self, words: Sequence[str]) -> list[Row]:
        forms = (form for word in map(str.strip, words) for form in (word, word.lower(), word.capitalize()))
        return [self._model.encode(f" {form}") for form in dict.fromkeys(forms)]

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
from retone.guides.tone import ToneModel, has_tone_adapter
from retone.models.language_model import LanguageModel, Row
from retone.settings import Options
from retone.text.tidy import tidied

_SPARE_TOKENS = 10  # by which a draft may be longer than its source; where the meaning is kept, by half of it more


class LocalDrafter:
    """It writes with an adapter if it has one for the aim, and otherwise after a few examples."""

    foreign = False

    def __init__(self, name: str, panel: Panel, options: Options) -> None:
        self.name, self._panel, self._options = name, panel, options
        self._settings = panel.resources.settings.drafts

    def draft(self, briefs: Sequence[Brief]) -> list[list[str]]:
        samples, settings = self._options.samples, self._settings
        gap = settings.gap + 2 * math.log2(samples)
        widths = [settings.width if brief.redrafts is None else settings.narrow_width for brief in briefs]
        free = [self._order(brief, width + samples - 1, gap) for brief, width in zip(briefs, widths, strict=True)]
        held = [replace(order, width=settings.loyal_width, loyalty=settings.loyalty) for order in free]
        return self._written([[*pair][: 1 + bool(settings.loyal_width)] for pair in zip(free, held, strict=True)])

    def redraft(self, briefs: Sequence[Brief], blamed: Sequence[Sequence[str]], attempt: int) -> list[list[str]]:
        """Drawn from wider beams, which may not write the blamed words. At first, a free beam runs beside them."""
        settings, samples, orders = self._settings, self._options.samples, []
        width = (settings.redraft_width + 2 * (samples - 1)) * (1 + attempt)
        gap = (settings.redraft_gap + 2 * math.log2(samples)) * (1 + attempt)
        for brief, words in zip(briefs, blamed, strict=True):
            rng = np.random.default_rng((self._options.seed, brief.row, brief.number, attempt))
            free = replace(self._order(brief, width, gap), rng=rng, temperature=settings.temperature)
            steered = replace(free, banned=(*free.banned, *self._spellings(words)))
            own = [free, replace(steered, width=-(-width // 2), rng=None)] if words and not attempt else [steered]
            orders.append(own)
        return self._written(orders)

    def _written(self, orders: Sequence[Sequence[Order]]) -> list[list[str]]:
        """The lines of all of each brief's orders."""
        found = iter(write_lines(self._model, [order for own in orders for order in own]))
        return [[line for _ in own for line in next(found)] for own in orders]

    @cached_property
    def _fitted(self) -> SentimentGuide | None:
        told = self._panel.examples or self._panel.resources.styles[0].describe  # which the adapter cannot read
        return self._panel.resources.fitted(self.name) if self._panel.pole and not told else None

    @cached_property
    def _tone(self) -> ToneModel | None:
        suits = self._panel.resources.is_tone or (self._panel.keeps_meaning(self._options) and not self._panel.pole)
        return self._panel.tone_model(self.name) if suits and has_tone_adapter(self.name) else None

    @cached_property
    def _model(self) -> LanguageModel:
        if fitted := self._fitted or self._tone:
            return fitted.model
        panel = self._panel
        return panel.resources.prompted(self.name, prompts.preamble(panel.examples, panel.described, panel.context))

    def _order(self, brief: Brief, width: int, gap: float) -> Order:
        text, panel, model = tidied(brief.sentence.text), self._panel, self._model
        if self._fitted and panel.pole:
            prompt = self._fitted.lines.request(text, panel.pole, panel.degree)
        elif self._tone:
            prompt = self._tone.request(brief.sentence.text, panel.described)
        else:
            sample = "" if panel.examples or panel.context is not None else panel.resources.cue(panel.aims)
            prompt = model.encode(prompts.request(panel.described, text, sample, panel.context))
        length = len(model.encode(text))
        length += length // 2 * panel.keeps_meaning(self._options)
        longest = min(length + _SPARE_TOKENS, model.room - len(prompt))
        avoided = [word for word in self._options.avoid if word.strip() and word.casefold() not in text.casefold()]
        return Order(prompt, longest, width, gap, self._spellings(avoided), source=model.encode(f" {text}"))

    def _spellings(self, words: Sequence[str]) -> list[Row]:
        forms = (form for word in map(str.strip, words) for form in (word, word.lower(), word.capitalize()))
        return [self._model.encode(f" {form}") for form in dict.fromkeys(forms)]

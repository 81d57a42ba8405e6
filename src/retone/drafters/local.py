"""A causal language model on this machine as the drafter."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from retone.drafters import prompts
from retone.drafters.brief import Brief
from retone.drafters.decoding import Order, write_lines
from retone.models.language_model import LanguageModel, Row
from retone.styles.plan import Plan
from retone.text.stand_ins import restored
from retone.text.tidy import tidied
from retone.text.words import whole_word

_SPARE_TOKENS = 10  # a draft may be this much longer than its source, or than 1.5 times that if it keeps the meaning
_GAP = 3  # among the first drafts, a detour is given up once it is this many nats behind
_TEMPERATURE = 0.3  # of the draws in later rounds
_LOYALTY = 1  # the nats that a loyal line gains for each token that it copies, and loses for any other


class LocalDrafter:
    """It writes as the editor if it has one for the aim, and otherwise after a few examples."""

    is_external = False

    def __init__(self, name: str, plan: Plan) -> None:
        self.name, self._plan, self._options = name, plan, plan.options
        self._settings = plan.settings.drafts
        self._editor = plan.drafting_editor(name)

    def draft(self, briefs: Sequence[Brief]) -> list[list[str]]:
        samples, settings = self._options.samples, self._settings
        gap = _GAP + 2 * math.log2(samples)
        widths = [1 if brief.one_of_many else settings.width for brief in briefs]
        orders = [[self._order(brief, width + samples - 1, gap)] for brief, width in zip(briefs, widths, strict=True)]
        return self._written(briefs, orders)

    def redraft(self, briefs: Sequence[Brief], blamed: Sequence[Sequence[str]], attempt: int) -> list[list[str]]:
        """More drafts, drawn at random, which may not write the blamed words.

        The first round also writes some with no word banned, and some that are rewarded for copying the source.
        """
        settings, samples, orders = self._settings, self._options.samples, []
        width = (settings.redraft_width + 2 * (samples - 1)) * (1 + attempt)
        gap = (settings.redraft_gap + 2 * math.log2(samples)) * (1 + attempt)
        for brief, words in zip(briefs, blamed, strict=True):
            seed = (self._options.seed, brief.row, brief.number, attempt)
            first = self._model.encode(f" {next(iter(brief.drafted.get(self.name, ())), '')}".rstrip())
            free = replace(self._order(brief, width, gap), seed=seed, temperature=_TEMPERATURE, expected=first)
            steered = replace(free, banned=(*free.banned, *self._spellings(words)))
            own = [free, replace(steered, width=-(-width // 2), seed=None)] if words and not attempt else [steered]
            held = replace(free, width=settings.loyal_width, loyalty=_LOYALTY, seed=None, expected=())
            orders.append([*own, held] if settings.loyal_width and not attempt else own)
        return self._written(briefs, orders)

    def _written(self, briefs: Sequence[Brief], orders: Sequence[Sequence[Order]]) -> list[list[str]]:
        """The lines of all of each brief's orders."""
        found = iter(write_lines(self._model, [order for own in orders for order in own]))
        hidden = [brief.sentence.stand_ins if self._editor else () for brief in briefs]
        return [
            [restored(line, stand_ins) for _ in own for line in next(found)]
            for own, stand_ins in zip(orders, hidden, strict=True)
        ]

    @cached_property
    def _model(self) -> LanguageModel:
        if self._editor:
            return self._editor.editor.model
        plan = self._plan
        return plan.setup.models.prompted(self.name, prompts.preamble(plan.examples, plan.description, plan.context))

    def _order(self, brief: Brief, width: int, gap: float) -> Order:
        plan, model = self._plan, self._model
        if self._editor:
            text, prompt = (
                self._editor.tidy(brief.sentence.shown),
                self._editor.prompt(brief.sentence, plan.style_for_editor),
            )
        else:
            text = tidied(brief.sentence.text)
            sample = "" if plan.examples or plan.context is not None else plan.cue
            prompt = model.encode(prompts.request(plan.description, text, sample, plan.context))
        length = len(model.encode(text))
        length += length // 2 * plan.keeps_meaning
        longest = min(length + _SPARE_TOKENS, model.room - len(prompt))
        source, loyalty = model.encode(f" {text}"), 2 * _LOYALTY * all(one.favours_copying for one in plan.styles)
        return Order(prompt, longest, width, gap, self._banned(text, source), source=source, loyalty=loyalty)

    def _banned(self, text: str, source: Row) -> list[Row]:
        """The runs of tokens that spell a word to avoid, or one that the style bans.

        The tokens of "me" also begin "mezzanine", so a run that the source has only inside a word is not banned.
        """
        return [run for run in self._spellings(self._plan.words_to_avoid(text)) if not _has_run(source, run)] + [
            run for word, run in self._banned_by_style if not _has_run(source, run) or whole_word(word).search(text)
        ]

    @cached_property
    def _banned_by_style(self) -> list[tuple[str, Row]]:
        words = (word for style in self._plan.styles for word in style.banned_words)
        return [(word, run) for word in words for run in self._spellings([word])]

    def _spellings(self, words: Sequence[str]) -> list[Row]:
        forms = (form for word in map(str.strip, words) for form in (word, word.lower(), word.capitalize()))
        # A mark such as "!" is also written with no space before it.
        spelt = (space + form for form in forms for space in (" ", "") if space or not form[0].isalnum())
        return [*map(self._model.encode, dict.fromkeys(spelt))]


def _has_run(row: Row, run: Row) -> bool:
    return any(row[at : at + len(run)] == run for at in range(len(row)))

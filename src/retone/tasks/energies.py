"""From settings to the terms of an energy."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from retone.experts.aims import Aim
from retone.experts.classifier import Adviser, ClassifierExpert, Clauses, Margins
from retone.experts.distance import EditDistance, Hamming
from retone.experts.fluency import CausalSurprise, Fluency, MaskedSurprise
from retone.experts.kinship import Kinship
from retone.experts.masked_lm import MaskedLMExpert, MaskedPasses
from retone.experts.readers import Reader, adviser_margins
from retone.experts.similarity import Facts, Similarity
from retone.sampling import Expert, Term
from retone.tasks.toolkit import Toolkit, term

_MARGIN_RANGE = 5.0  # logits between strength 0 and strength 1


class Panel:
    """The experts for one set of aims. They remember what they have scored, so a panel serves one batch."""

    def __init__(self, toolkit: Toolkit, aims: Sequence[Aim], strength: float | None = None) -> None:
        self.toolkit, self.aims = toolkit, aims
        self.readers = [Reader(aim, remember=toolkit.settings.shortcuts) for aim in aims]
        self._push = 0.0 if strength is None else (strength - 0.5) * _MARGIN_RANGE

    @cached_property
    def passes(self) -> MaskedPasses:
        return MaskedPasses(self.toolkit.masked, remember=self.toolkit.settings.shortcuts)

    @cached_property
    def adviser(self) -> Margins | None:
        used = self.toolkit.settings.experts.adviser.weight
        return adviser_margins(self.toolkit.adviser, self.aims[0]) if used else None

    def terms(self) -> list[Term]:
        experts, toolkit = self.toolkit.settings.experts, self.toolkit
        makers: dict[str, Callable[[], Expert]] = {
            "masked_lm": lambda: MaskedLMExpert(self.passes),
            "fluency": self._fluency,
            "fit": lambda: Fluency(MaskedSurprise(toolkit.reader, experts.fit.reach), experts.fit),
            "hamming": Hamming,
            "edit_distance": EditDistance,
            "similarity": lambda: Similarity(toolkit.encoder),
            "facts": lambda: Facts(self.readers),
            "kinship": lambda: Kinship(toolkit.vectors),
        }
        general = [
            term(name, make(), table) for name, make in makers.items() if (table := getattr(experts, name)).weight
        ]
        return [*self.style_terms(), *general, *toolkit.user_terms]

    def style_terms(self) -> list[Term]:
        """The terms that do not compare a text with its source."""
        whole, clauses = self.toolkit.settings.experts.classifier, self.toolkit.settings.experts.clauses
        terms = []
        for number, reader in enumerate(self.readers, start=1):
            suffix = f" {number}" if number > 1 else ""
            by_clause = Clauses(reader.margins, reader, self.toolkit.language, clauses.tolerance)
            expert = ClassifierExpert(reader, whole, whole.margin + self._push)
            terms.append(replace(term(f"classifier{suffix}", expert, whole), least=0))
            terms.append(term(f"clauses{suffix}", by_clause, clauses))
        return [*(found for found in terms if found.weight), *self._adviser_terms()]

    def _adviser_terms(self) -> list[Term]:
        if self.adviser is None:
            return []
        settings, reader = self.toolkit.settings.experts.adviser, self.readers[0]
        whole = term("adviser", Adviser(self.adviser, reader, settings.margin + self._push), settings)
        by_clause = Clauses(self.adviser, reader, self.toolkit.language, settings.tolerance)
        weight = whole.weight * settings.clause_weight
        return [whole, replace(whole, name="adviser clauses", expert=by_clause, weight=weight)] if weight else [whole]

    def _fluency(self) -> Fluency:
        toolkit, settings = self.toolkit, self.toolkit.settings.experts.fluency
        cue = toolkit.cue(self.aims)
        return Fluency(CausalSurprise(toolkit.causal, settings, cue, shortcuts=toolkit.settings.shortcuts), settings)

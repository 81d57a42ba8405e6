"""Building the terms of a search's energy from the experts named in the settings."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace

from retone.sampling import Expert, Term
from retone.search.experts.distance import EditDistance, Hamming
from retone.search.experts.fluency import CausalSurprise, Fluency, MaskedSurprise
from retone.search.experts.masked_lm import MaskedLMExpert, MaskedPasses
from retone.search.experts.similarity import Similarity
from retone.search.experts.style import Adviser, ClassifierExpert, Clauses, RawLogit, Shortfall
from retone.settings.schema import Weighted
from retone.styles.margins import Reader
from retone.styles.plan import Plan


def term(name: str, expert: Expert, table: Weighted) -> Term:
    return Term(
        name, expert, table.weight, table.stage, math.inf if table.enough is None else table.enough, steady=True
    )


def numbered(name: str, number: int) -> str:
    """The name of a term for the first style, the second, and so on."""
    return f"{name} {number}" if number > 1 else name


def rewriting_terms(plan: Plan, passes: MaskedPasses) -> list[Term]:
    experts, models = plan.settings.experts, plan.setup.models
    makers: dict[str, Callable[[], Expert]] = {
        "masked_lm": lambda: MaskedLMExpert(passes),
        "fluency": lambda: fluency(plan),
        "fit": lambda: Fluency(MaskedSurprise(models.reader, experts.fit.reach), experts.fit),
        "hamming": Hamming,
        "edit_distance": EditDistance,
        "similarity": lambda: Similarity(models.encoder),
    }
    general = [term(name, make(), table) for name, make in makers.items() if (table := getattr(experts, name)).weight]
    return [*style_terms(plan), *general, *plan.setup.experts]


def style_terms(plan: Plan) -> list[Term]:
    """The terms that do not compare a text with its source."""
    experts, terms = plan.settings.experts, []
    for number, style in enumerate(plan.classifier_styles, start=1):
        by_clause = Clauses(style.reader.margins, style.reader, plan.setup.language, experts.clauses.tolerance)
        terms.append(_classifier_term(plan, numbered("classifier", number), style.reader))
        terms.append(term(numbered("clauses", number), by_clause, experts.clauses))
    for number, edited in enumerate(plan.edited_styles, start=len(plan.classifier_styles) + 1):
        expert = Shortfall(edited.margins, experts.classifier.margin + plan.extra_margin)
        terms.append(term(numbered("classifier", number), expert, experts.classifier))
    return [found for found in (*terms, *_adviser_terms(plan)) if found.weight]


def fluency(plan: Plan) -> Fluency:
    models, settings = plan.setup.models, plan.settings.experts.fluency
    if settings.masked:
        return Fluency(MaskedSurprise(models.reader, settings.reach), settings)
    return Fluency(CausalSurprise(models.causal, settings, plan.cue, shortcuts=plan.settings.shortcuts), settings)


def _classifier_term(plan: Plan, name: str, reader: Reader) -> Term:
    table, strength = plan.settings.experts.classifier, plan.options.strength
    wanted = table.margin + plan.extra_margin
    if table.energy == "margin":
        return replace(term(name, ClassifierExpert(reader, table, wanted), table), least=0)
    raw = term(name, RawLogit(Reader(reader.aim, remember=plan.settings.shortcuts, raw=True), table, wanted), table)
    return raw if strength is None else replace(raw, weight=raw.weight * (0.5 + strength))


def _adviser_terms(plan: Plan) -> list[Term]:
    if plan.adviser is None:
        return []
    settings, reader = plan.settings.experts.adviser, plan.classifier_styles[0].reader
    whole = term("adviser", Adviser(plan.adviser, reader, settings.margin + plan.extra_margin), settings)
    by_clause = Clauses(plan.adviser, reader, plan.setup.language, settings.tolerance)
    return [
        whole,
        replace(whole, name="adviser clauses", expert=by_clause, weight=whole.weight * settings.clause_weight),
    ]

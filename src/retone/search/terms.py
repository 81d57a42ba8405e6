"""Building the terms of a search's energy from the experts named in the settings."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable
from dataclasses import replace
from weakref import WeakSet

from retone.sampling import Expert, Term
from retone.search.experts.distance import EditDistance, Hamming, Similarity
from retone.search.experts.fluency import CausalSurprise, Fluency, MaskedSurprise
from retone.search.experts.masked_lm import MaskedLMExpert
from retone.search.experts.style import Adviser, ClassifierExpert, Clauses, RawLogit, Shortfall
from retone.settings.schema import Bounded, Weighted
from retone.styles.margins import ClassifierScores
from retone.styles.plan import Plan
from retone.styles.setup import Setup

# Experts are scored in stages, the cheapest first, so that a hopeless trial never reaches an expensive model.
_STAGES = {
    **dict.fromkeys(("hamming", "edit_distance", "surprisal", "ending"), 0),
    **dict.fromkeys(("classifier", "clauses"), 1),
    **dict.fromkeys(("masked_lm", "fluency", "similarity"), 2),
    "adviser": 3,
    "fit": 4,
}
# The weighted energies at which keep-best is content. The settings give those of the classifier and its clauses.
_ENOUGH = {"fluency": 3, "fit": 3, "adviser": 5, "surprisal": 1, "ending": 1}
_announced: WeakSet[Setup] = WeakSet()


def term(plan: Plan, name: str, expert: Expert, number: int = 1) -> Term:
    """A built-in expert, with the weight that the settings give it. `number` says which of the styles it is for."""
    table: Weighted = getattr(plan.settings.experts, name)
    enough = table.enough if isinstance(table, Bounded) else _ENOUGH.get(name)
    enough = math.inf if enough is None else enough
    return Term(numbered(name, number), expert, table.weight, _STAGES[name], enough, steady=True)


def numbered(name: str, number: int) -> str:
    """The name of a term for the first style, the second, and so on."""
    return f"{name} {number}" if number > 1 else name


def rewriting_terms(plan: Plan, masked_lm: MaskedLMExpert) -> list[Term]:
    experts, models = plan.settings.experts, plan.setup.models
    makers: dict[str, Callable[[], Expert]] = {
        "masked_lm": lambda: masked_lm,
        "fluency": lambda: fluency(plan),
        "fit": lambda: Fluency(MaskedSurprise(models.reader), word_lost=2, floor=-0.5),
        "hamming": Hamming,
        "edit_distance": EditDistance,
        "similarity": lambda: Similarity(models.encoder),
    }
    general = [term(plan, name, make()) for name, make in makers.items() if getattr(experts, name).weight]
    return [*style_terms(plan), *general, *plan.setup.experts]


def style_terms(plan: Plan) -> list[Term]:
    """The terms that do not compare a text with its source."""
    experts, terms = plan.settings.experts, []
    for number, style in enumerate(plan.classifier_styles, start=1):
        by_clause = Clauses(style.scores.margins, style.scores, plan.setup.language, experts.clauses.tolerance)
        terms.append(_classifier_term(plan, style.scores, number))
        terms.append(term(plan, "clauses", by_clause, number))
    for number, edited in enumerate(plan.edited_styles, start=len(plan.classifier_styles) + 1):
        expert = Shortfall(edited.margins, experts.classifier.margin + plan.extra_margin)
        terms.append(term(plan, "classifier", expert, number))
    return [found for found in (*terms, *_adviser_terms(plan)) if found.weight]


def fluency(plan: Plan) -> Fluency:
    models, settings = plan.setup.models, plan.settings.experts.fluency
    surprise = MaskedSurprise(models.reader) if settings.masked else CausalSurprise(models, plan.cue)
    return Fluency(surprise, word_lost=4, floor=settings.floor)


def _classifier_term(plan: Plan, scores: ClassifierScores, number: int) -> Term:
    table, strength = plan.settings.experts.classifier, plan.options.strength
    wanted = table.margin + plan.extra_margin
    if (table.energy == "logit" or plan.settings.units == "pieces") and plan.setup not in _announced:
        _announce_guides(plan.setup)
    if table.energy == "margin":
        return replace(term(plan, "classifier", ClassifierExpert(scores, table, wanted), number), least=0)
    raw = term(plan, "classifier", RawLogit(ClassifierScores(scores.aim, raw=True), table, wanted), number)
    return raw if strength is None else replace(raw, weight=raw.weight * (0.5 + strength))


def _announce_guides(setup: Setup) -> None:
    """The published weights suit only the guide that they were chosen for, so say once which guide is in use."""
    _announced.add(setup)
    log = logging.getLogger("retone")
    for labelling, folder in zip(setup.labellings, setup.folders, strict=True):
        if folder and folder.training.get("paper"):
            log.info("The guide is %s, which was fitted as the paper's.", labelling.guide.name)
        else:
            log.warning(
                "The guide is %s, which is not the paper's. To fit that, run `retone data yelp --output data` and "
                "`retone train data/yelp/train.tsv --paper --output guide`. Then pass --style guide.",
                labelling.guide.name,
            )


def _adviser_terms(plan: Plan) -> list[Term]:
    if plan.adviser is None:
        return []
    scores = plan.classifier_styles[0].scores
    whole = term(plan, "adviser", Adviser(plan.adviser, scores, goal=3 + plan.extra_margin))
    by_clause = Clauses(plan.adviser, scores, plan.setup.language, tolerance=1)
    return [whole, replace(whole, name="adviser clauses", expert=by_clause, weight=0.8 * whole.weight)]

"""The built-in checks of a draft that score it, each with its weight. The exact ones are in `rules.py`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import softplus

from retone.checks.check import NEEDS_MODEL, NO_MODEL, WITH_DRAFT, Check, OfStates
from retone.checks.closeness import word_edits
from retone.checks.critic import FAULTS, Critic
from retone.checks.rules import general_rules, meaning_rules
from retone.lattice.slots import pair_of
from retone.sampling import Expert, State
from retone.sampling.black_box import BlackBox
from retone.search.experts.distance import Similarity
from retone.search.experts.style import Clauses
from retone.search.terms import fluency, numbered
from retone.styles.classified import ClassifierStyle
from retone.styles.plan import Plan
from retone.styles.protocol import StyleModel

ENOUGH_MARGIN = 3.0  # the logits past which more style is worth little
_ENERGY_PER_LOGIT = 4.0  # brings the editor's fitted weights to the scale of the others
# Whatever was fitted, these checks stay in: the first two for their limits, and the last to break ties.
_LEAST_WEIGHTS = {"classifier": 0.1, "critic": 0.1, "edit_distance": 0.1}
_PLAIN_WEIGHTS = {"classifier": 4.5, "clauses": 3.5, "fluency": 1.0, "similarity": 10.0}  # where none are fitted
_CRITIC_LIMIT = 1.4  # -log of a chance of about a quarter that the draft has no fault
_CLAUSES_LIMIT = 1.5  # the logits by which clauses may lean against the aim, beyond their tolerance


def built_in_checks(plan: Plan, critic: Critic | None) -> list[Check]:
    """If a draft fails several, its reason is that of the first."""
    edits = OfStates(lambda states: [*map(word_edits, states)])
    checks = (
        _weighted(plan, "edit_distance", edits, stage=NO_MODEL, own_drafts_only=True),
        *general_rules(plan),
        *_of_style(plan),
        *(_by_the_editor(plan, critic) if critic else _by_general_models(plan)),
        *meaning_rules(plan),
        *_asked_for(plan),
    )
    return [check for check in checks if check.weight]


def _of_style(plan: Plan) -> Iterator[Check]:
    for number, style in enumerate(plan.styles, start=1):
        aim, wanted = style.aim, ENOUGH_MARGIN + plan.extra_margin * style.heeds_strength
        in_every_part = aim.has_opposite and not plan.aims_at_boundary
        check = partial(_weighted, plan, number=number, of_style=True)
        yield check(
            "classifier",
            OfStates(partial(_shortfall, style, wanted)),
            limit=float(softplus(torch.tensor(wanted, dtype=torch.float64))),  # that of a margin of 0
            reason=f"{aim.labelling.guide.name} does not read it as {aim.name}",
            decisive=in_every_part,
        )
        if isinstance(style, ClassifierStyle) and in_every_part:
            clauses = Clauses(style.margins, style.scores, plan.setup.language, plan.settings.experts.clauses.tolerance)
            yield check("clauses", clauses, limit=_CLAUSES_LIMIT, reason=f"part of it is not {aim.name}")


def _shortfall(style: StyleModel, wanted: float, states: Sequence[State]) -> Tensor:
    readings = style.read([pair_of(state).rewrite for state in states])
    return softplus(wanted - torch.tensor([reading.margin for reading in readings], dtype=torch.float64))


def _by_the_editor(plan: Plan, critic: Critic) -> Iterator[Check]:
    lengths = OfStates(lambda states: [len(state.text) / len(state.source.text) for state in states])
    yield _weighted(plan, "critic", critic, stage=WITH_DRAFT, limit=_CRITIC_LIMIT, reason=critic.reason)
    yield _weighted(plan, "likelihood", OfStates(critic.surprisals), stage=WITH_DRAFT, own_drafts_only=True)
    yield _weighted(plan, "length", lengths, stage=NO_MODEL)


def _by_general_models(plan: Plan) -> Iterator[Check]:
    """Each model is loaded only if its check has a weight."""
    checks = plan.settings.checks
    if _weight(plan, "fluency"):
        yield _weighted(plan, "fluency", fluency(plan), limit=checks.fluency.limit, reason=FAULTS["language"])
    if _weight(plan, "similarity"):
        similarity = Similarity(plan.setup.models.encoder)
        yield _weighted(plan, "similarity", similarity, limit=checks.similarity.limit, reason="it says something else")


def _asked_for(plan: Plan) -> Iterator[Check]:
    """`verify` and `min_similarity` are tested on the whole text. Here they only choose among a sentence's drafts."""
    advisory = partial(Check, stage=NEEDS_MODEL, decisive=False)
    if verifier := plan.verifier:
        missed = BlackBox(lambda texts: [float(margin <= 0) for margin in verifier.margins(texts)])
        yield advisory("verifier", missed, limit=1, reason="the verifier disagrees")
    if (least := plan.options.min_similarity) is not None:
        similarity = Similarity(plan.setup.models.encoder)
        yield advisory("min_similarity", similarity, limit=1 - least, reason="its similarity is too low")


def _weighted(plan: Plan, name: str, expert: Expert, number: int = 1, stage: int = NEEDS_MODEL, **fields: Any) -> Check:
    """A check with the weight of its name. `number` says which of the styles it is for."""
    return Check(numbered(name, number), expert, _weight(plan, name), stage, **fields)


def _weight(plan: Plan, name: str) -> float:
    """The user's, if they set one. Otherwise the editor's fitted one, unless a classifier needs a plain one."""
    if (own := getattr(plan.settings.checks, name).weight) is not None:
        return float(own)
    plain = _PLAIN_WEIGHTS | {"edit_distance": plan.settings.experts.edit_distance.weight or 1}
    if plan.critic is None or (plan.classifier_styles and name in plain):
        return plain.get(name, 0)
    fitted = _ENERGY_PER_LOGIT * plan.critic.calibration.weights.get(name, 0)
    return max(fitted, _LEAST_WEIGHTS.get(name, fitted))

"""The built-in checks of a draft. To add one for every style, yield a `_rule` or a `Check` from `_always`."""

from __future__ import annotations

import math
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import softplus

from retone.checks.check import NEEDS_MODEL, NO_MODEL, WITH_DRAFT, Check, OfStates
from retone.checks.closeness import KEEPS_A_WORD, STRAYS, TIGHT, Closeness, WordEdits, borrows, relative_lengths
from retone.checks.critic import FAULTS, Critic, Pair
from retone.checks.facts import SameFacts
from retone.checks.terms import glossary_checks
from retone.errors import UsageError
from retone.sampling import Expert, Space, State
from retone.sampling.black_box import BlackBox
from retone.search.experts.distance import EditLimits
from retone.search.experts.similarity import Similarity
from retone.search.experts.style import Clauses
from retone.search.terms import fluency, numbered
from retone.styles.plan import Plan
from retone.styles.protocol import StyleModel

ENOUGH_MARGIN = 3.0  # the logits past which more style is worth little
_ENERGY_PER_LOGIT = 4.0  # brings the editor's fitted weights to the scale of the others
# Whatever was fitted, these checks stay in: the first two for their limits, and the last to break ties.
_LEAST_WEIGHTS = {"classifier": 0.1, "critic": 0.1, "edit_distance": 0.1}

_PLAIN_WEIGHTS = {"classifier": 4.5, "clauses": 3.5, "fluency": 1.0, "similarity": 10.0}  # where none are fitted
_CRITIC_LIMIT = 1.4  # -log of a chance of about a quarter that the draft has no fault
_CLAUSES_LIMIT = 1.5  # the logits by which clauses may lean against the aim, beyond their tolerance


class BuiltInChecks:
    """The checks that a plan calls for, when iterated.

    `pair_of` gives a state's sentence and its rewrite. `max_edits` holds the limit of each lattice that has one, and
    `by_others` holds the lattices whose drafts the editor did not write.
    """

    def __init__(
        self, plan: Plan, pair_of: Callable[[State], Pair], max_edits: Mapping[Space, int], by_others: Container[Space]
    ) -> None:
        self._plan, self._pair_of, self._max_edits, self._by_others = plan, pair_of, max_edits, by_others
        self._weights = {**_PLAIN_WEIGHTS, "edit_distance": plan.settings.experts.edit_distance.weight or 1}
        self.critic: Critic | None = None
        if guide := plan.critic:
            # A user's classifier is the judge of its own style, and only some styles must keep the meaning.
            unjudged = ["style"] if plan.classifier_styles else []
            unjudged += [] if plan.sentiment or plan.keeps_meaning else ["meaning", "opposite"]
            self.critic = Critic(guide, plan.request, [mark for mark in FAULTS if mark not in unjudged], pair_of)
            fitted = {name: _ENERGY_PER_LOGIT * weight for name, weight in guide.calibration.weights.items()}
            fitted |= {name: max(fitted.get(name, 0), least) for name, least in _LEAST_WEIGHTS.items()}
            self._weights = fitted | (self._weights if plan.classifier_styles else {})

    def __iter__(self) -> Iterator[Check]:
        quality = self._by_the_editor(self.critic) if self.critic else self._by_general_models()
        checks = (*self._always(), *self._style(), *quality, *self._meaning(), *self._asked_for())
        return (check for check in checks if check.weight)

    def _always(self) -> Iterator[Check]:
        plan = self._plan
        yield self._weighted("edit_distance", WordEdits(), stage=NO_MODEL, own_drafts_only=True)
        limits = EditLimits(self._max_edits, plan.options.avoid)
        yield _rule("limits", limits, "it has too many edits, or a word to avoid")
        if not plan.is_tone:  # a tone may need new words throughout, and the checks of its meaning catch a reply
            yield _rule("small edit", OfStates(self._large_edits), STRAYS)
        closeness = Closeness(None if plan.settings.words.allow_profanity else plan.setup.language)
        yield _rule("closeness", closeness, closeness.fault)
        yield from glossary_checks(plan)

    def _large_edits(self, states: Sequence[State]) -> list[float]:
        limits = (TIGHT if state.space in self._by_others else KEEPS_A_WORD for state in states)
        return [math.inf if limit.is_broken(state) else 0 for state, limit in zip(states, limits, strict=True)]

    def _style(self) -> Iterator[Check]:
        plan = self._plan
        for number, style in enumerate(plan.styles, start=1):
            aim, wanted = style.aim, ENOUGH_MARGIN + plan.extra_margin * style.heeds_strength
            throughout = aim.between_poles and not plan.aims_at_boundary
            yield self._weighted(
                "classifier",
                OfStates(partial(self._shortfall, style, wanted)),
                number,
                limit=float(softplus(torch.tensor(wanted, dtype=torch.float64))),
                reason=f"{aim.labelling.guide.name} does not read it as {aim.name}",
                decisive=throughout,
                of_style=True,
            )
            for classified in (one for one in plan.classifier_styles if one is style and throughout):
                tolerance = plan.settings.experts.clauses.tolerance
                clauses = Clauses(style.margins, classified.reader, plan.setup.language, tolerance)
                reason = f"part of it is not {aim.name}"
                yield self._weighted("clauses", clauses, number, limit=_CLAUSES_LIMIT, reason=reason, of_style=True)

    def _shortfall(self, style: StyleModel, wanted: float, states: Sequence[State]) -> Tensor:
        readings = style.read([self._pair_of(state)[1] for state in states])
        return softplus(wanted - torch.tensor([reading.margin for reading in readings], dtype=torch.float64))

    def _by_the_editor(self, critic: Critic) -> Iterator[Check]:
        yield self._weighted("critic", critic, stage=WITH_DRAFT, limit=_CRITIC_LIMIT, reason=critic.reason)
        yield self._weighted("likelihood", OfStates(critic.surprisals), stage=WITH_DRAFT, own_drafts_only=True)
        yield self._weighted("length", OfStates(relative_lengths), stage=NO_MODEL)

    def _by_general_models(self) -> Iterator[Check]:
        plan, checks = self._plan, self._plan.settings.checks
        if self._weight("fluency"):
            yield self._weighted("fluency", fluency(plan), limit=checks.fluency.limit, reason=FAULTS["language"])
        if self._weight("similarity"):
            similarity, limit = Similarity(plan.setup.models.encoder), checks.similarity.limit
            yield self._weighted("similarity", similarity, limit=limit, reason="it says something else")

    def _meaning(self) -> Iterator[Check]:
        language = self._plan.setup.language
        if not self._plan.keeps_meaning:
            return
        if not language.meaning:
            raise UsageError("--keep-meaning reads English only.")
        facts = SameFacts(language)
        yield _rule("facts", facts, facts.fault)
        borrowed = OfStates(lambda states: [math.inf if borrows(*self._pair_of(state)) else 0 for state in states])
        yield _rule("borrowed", borrowed, "it repeats an earlier sentence")

    def _asked_for(self) -> Iterator[Check]:
        """`verify` and `min_similarity` are put to the whole text. Here they choose among a sentence's drafts."""
        plan, least = self._plan, self._plan.options.min_similarity
        advisory = partial(Check, stage=NEEDS_MODEL, decisive=False)
        if verifier := plan.verifier:
            missed = BlackBox(lambda texts: [float(margin <= 0) for margin in verifier.margins(texts)])
            yield advisory("verifier", missed, limit=1, reason="the verifier disagrees")
        if least is not None:
            similarity = Similarity(plan.setup.models.encoder)
            yield advisory("min_similarity", similarity, limit=1 - least, reason="its similarity is too low")

    def _weight(self, name: str) -> float:
        own: float | None = getattr(self._plan.settings.checks, name).weight
        return self._weights.get(name, 0) if own is None else own

    def _weighted(self, name: str, expert: Expert, number: int = 1, stage: int = NEEDS_MODEL, **fields: Any) -> Check:
        """A check whose weight the settings can override. `number` says which of the styles it is for."""
        return Check(numbered(name, number), expert, self._weight(name), stage, **fields)


def _rule(name: str, expert: Expert, reason: str | Callable[[State], str | None]) -> Check:
    """An exact check. An energy of 1 fails a draft, and an infinite one means that it is not even suggested."""
    return Check(name, expert, stage=NO_MODEL, limit=1, reason=reason, explains=False)

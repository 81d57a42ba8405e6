"""From a drafter's name to the drafter."""

from __future__ import annotations

from retone.drafters.brief import Drafter, Given
from retone.drafters.local import LocalDrafter
from retone.drafters.remote import RemoteDrafter
from retone.drafters.words import WordSearch
from retone.errors import UsageError
from retone.settings.schema import COLUMN, WORDS, is_url
from retone.styles.plan import Plan

GIVEN = "drafts"  # the drafter's name for a request's own drafts, where the settings name no column


def usable_drafters(plan: Plan, *, has_drafts: bool) -> tuple[str, ...]:
    """The word search needs a classifier, and a language model needs words for the style.

    For labels such as 0 and 1 the word search never steps in behind a language model, since it often writes nonsense.
    """
    names = [name for name in plan.settings.drafters if name != WORDS or plan.classifier_styles]
    told = [name for name in names if name != WORDS and not name.startswith(COLUMN)]
    if not told or plan.has_named_labels:
        return tuple(names)
    if plan.can_describe_aims:
        return tuple(name for name in names if name != WORDS)
    if not (columns := [name for name in names if name.startswith(COLUMN)]) and not has_drafts:
        raise UsageError(
            f"The label {plan.aims[0].name!r} does not tell {told[0]} what to write. Name the labels with --labels, "
            "or --describe the style. To move the classifier even with nonsense, pass --preset words."
        )
    return tuple(columns)


def drafter_for(name: str, plan: Plan) -> Drafter:
    if name == GIVEN or name.startswith(COLUMN):
        return Given(name)
    if is_url(name):
        return RemoteDrafter(name, plan)
    return WordSearch(plan) if name == WORDS else LocalDrafter(name, plan)

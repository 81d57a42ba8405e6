"""What a user is told about one sentence: the words at fault, and what to do."""

from __future__ import annotations

from retone.checks.check import Fault
from retone.results import Edit
from retone.rewrite.versions import Attempt
from retone.styles.plan import Plan
from retone.text.prose import Sentence
from retone.text.quotations import quoted

_MOST_QUOTED = 3  # a reason quotes at most this many of a sentence's edits


def why_changed(plan: Plan, attempt: Attempt) -> str:
    replaced = [edit.old.strip() for edit in _largest_first(attempt) if any(map(str.isalnum, edit.old))]
    words = ", ".join(map(quoted, replaced[:_MOST_QUOTED] or [attempt.sentence.text]))
    return f"Rewrote {words} to make the sentence {plan.adjective}."


def why_not_reached(plan: Plan, attempt: Attempt, cause: str) -> str:
    """`cause` is the reason of the check that failed, whether that was a check of the sentence or of its whole text."""
    fault = attempt.rewrite.fault or Fault(cause, decisive=True)
    if not attempt.rewrite.edits:
        return f"{quoted(attempt.sentence.text)} was left as it is: {cause}. {fault.advice}"
    if fault.of_style:
        clause = _least_in_style(plan, attempt.rewritten)
        what = f"In the closest rewrite, {quoted(clause)} is still not {plan.adjective}."
    else:
        what = f"The closest rewrite, which {_change(_largest_first(attempt)[0])}, did not pass: {cause}."
    if plan.on_fail == "best":
        return f"{what} Check it before you use it."
    return f"{what} Reword the sentence yourself. To use that rewrite anyway, pass --on-fail best."


def why_reported(plan: Plan, sentence: Sentence) -> str:
    return f"{quoted(_least_in_style(plan, sentence))} is not {plan.adjective}."


def _largest_first(attempt: Attempt) -> list[Edit]:
    return sorted(attempt.rewrite.edits, key=lambda edit: -len(edit.old) - len(edit.new))


def _change(edit: Edit) -> str:
    if edit.old.strip() and edit.new.strip():
        return f"turns {quoted(edit.old)} into {quoted(edit.new)}"
    return f"adds {quoted(edit.new)}" if edit.new.strip() else f"drops {quoted(edit.old)}"


def _least_in_style(plan: Plan, sentence: Sentence) -> str:
    """The clause that is furthest from the aims, when each is read alone."""
    clauses = [sentence.text[start:end] for start, end in plan.setup.language.clause_spans(sentence.text)]
    if len(clauses) < 2:
        return sentence.text
    margins = zip(*(style.margins(clauses) for style in plan.styles), strict=True)
    margin, clause = min(zip(map(min, margins), clauses, strict=True))
    return clause if margin <= 0 else sentence.text

"""A glossary's terms are replaced before any model reads the text. This maps the result back onto the original text."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate

from retone.failures import emptying
from retone.results import Edit, Result, SentenceResult, apply_edits
from retone.rewrite.work import Work
from retone.styles.plan import Plan
from retone.styles.protocol import Verdict
from retone.styles.requests import with_aims
from retone.text.prose import Message
from retone.text.quotations import quoted
from retone.text.sentences import sentence_spans
from retone.text.stand_ins import Span, merged

GLOSSARY = "glossary"  # its name as a drafter


class _Replacements:
    """The replacements in one text, and where they lie once they are made."""

    def __init__(self, text: str, edits: Sequence[Edit]) -> None:
        self.text, self.edits, self.replaced = text, edits, apply_edits(text, edits)
        self._growth = [0, *accumulate(len(edit.new) - len(edit.old) for edit in edits)]
        self._starts = [edit.start + grown for edit, grown in zip(edits, self._growth, strict=False)]
        self._ends = [start + len(edit.new) for start, edit in zip(self._starts, edits, strict=True)]

    def original(self, start: int, end: int) -> Span:
        """The span of the original text, which takes in all of any term that this one cuts."""
        first, last = bisect_right(self._ends, start), bisect_left(self._starts, end)
        if first < last:
            start, end = min(start, self._starts[first]), max(end, self._ends[last - 1])
        return start - self._growth[first], end - self._growth[last]

    def followed_by(self, edits: Sequence[Edit]) -> dict[Edit, list[int]]:
        """Edits to the original that make the replacements and then `edits`, each with the indices of those in it."""
        starts, found = [edit.start for edit in edits], {}
        spans = [*zip(self._starts, self._ends, strict=True), *((edit.start, edit.end) for edit in edits)]
        for start, end in merged(spans, keep_empty=True):
            numbers = [*range(bisect_left(starts, start), bisect_right(starts, end))]
            new = apply_edits(self.replaced[start:end], [edits[number].shifted(-start) for number in numbers])
            first, last = self.original(start, end)
            if new != self.text[first:last]:
                found[Edit(first, last, self.text[first:last], new)] = numbers
        return found


def with_glossary(plan: Plan, work: Work, result: Result, *, makes_edits: bool) -> Result:
    """The result for the user's own text. Without `makes_edits`, each term to replace is only reported."""
    if not work.terms:
        return result
    text = work.original.text
    if result.error:
        return replace(result, text=text, output=text)
    replacements = _Replacements(text, work.terms)
    sentences = _sentences(plan, replacements, result.sentences, makes_edits)
    failed = [one for one in sentences if one.status == "not_reached"]
    reason = failed[0].reason if failed else result.reason
    result = replace(result, text=text, sentences=sentences, reason=reason)
    if not makes_edits:
        return replace(result, output=text, status="not_reached")
    on_fail = reason and plan.on_fail
    edits = {} if on_fail in ("original", "empty") else replacements.followed_by(result.edits)
    if on_fail == "leave":  # a sentence that fails stays as it was written, old terms included
        edits = {edit: own for edit, own in edits.items() if not any(one.edits_among([edit]) for one in failed)}
    made = emptying(text) if on_fail == "empty" else tuple(edits)
    return replace(
        _with_edits(plan, work.original, result, made),
        status="not_reached" if reason else "changed",
        explanation=tuple(_summed(result.explanation, own) for own in edits.values() if plan.options.explain),
        drafter=", ".join(filter(None, (GLOSSARY, result.drafter))) if edits else None,
    )


def _with_edits(plan: Plan, original: Message, result: Result, edits: tuple[Edit, ...]) -> Result:
    """The result with these edits to the original, and with the probabilities of the texts that it now holds."""
    edited = original.edited(edits, {})
    new = replace(result, output=edited.text, edits=edits)
    if not result.aims:  # `check` reports no probabilities
        return new
    after = [Verdict(aim.probability_after, None if aim.met else "missed") for aim in result.aims]
    if edited.text != result.output:
        after = plan.verdicts(plan.setup.read(edited.text, edited.hidden))
    return with_aims(new, plan.styles, plan.verdicts(original), after)


def _summed(explanation: Sequence[Mapping[str, float]], numbers: Sequence[int]) -> dict[str, float]:
    total = Counter[str]()
    for number in numbers:
        total.update(explanation[number])
    return dict(total)


def _sentences(
    plan: Plan, replacements: _Replacements, rewritten: Sequence[SentenceResult], makes_edits: bool
) -> tuple[SentenceResult, ...]:
    """Those that were rewritten, and those that only had terms to replace."""
    text, found = replacements.text, []
    for one in rewritten:
        start, end = replacements.original(one.start, one.end)
        reason = one.reason.replace(quoted(replacements.replaced[one.start : one.end]), quoted(text[start:end]))
        if one.status == "not_reached" and (own := [e for e in replacements.edits if start <= e.start < end]):
            reason = f"{reason} {_reason(own)}"
        found.append(replace(one, start=start, end=end, reason=reason))
    spans = [(one.start, one.end) for one in found]
    edits = [edit for edit in replacements.edits if not any(start <= edit.start < end for start, end in spans)]
    others = sentence_spans(text, plan.setup.language.code, len(text))
    for start, end in merged([*others, *((edit.start, edit.end) for edit in edits)]):
        if own := [edit for edit in edits if start <= edit.start < end]:
            start = max([start, *(last for _, last in spans if last <= own[0].start)])
            end = min([end, *(first for first, _ in spans if first >= own[-1].end)])
            new = apply_edits(text[start:end], [edit.shifted(-start) for edit in own]) if plan.options.suggest else None
            found.append(
                SentenceResult(start, end, "changed" if makes_edits else "not_reached", 1.0, _reason(own), new)
            )
    return tuple(sorted(found, key=lambda one: one.start))


def _reason(edits: Sequence[Edit]) -> str:
    swaps = dict.fromkeys(f"{quoted(edit.new)} for {quoted(edit.old)}" for edit in edits)
    return f"The glossary has {', and '.join(swaps)}."

"""A glossary's terms are replaced before any model reads the text. Here the result is put in terms of the original."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from retone.failures import emptying
from retone.results import Edit, Result, SentenceResult, apply_edits
from retone.rewrite.work import Work
from retone.styles.plan import Plan
from retone.text.quotations import quoted
from retone.text.sentences import sentence_spans
from retone.text.stand_ins import Span, merged

GLOSSARY = "glossary"  # its name as a drafter


class _Terms:
    """The replacements in one text, and where they lie once they are made."""

    def __init__(self, text: str, edits: Sequence[Edit]) -> None:
        self.text, self.edits = text, edits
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
        """Edits to the original that make the replacements and then `edits`, each with the numbers of those in it."""
        replaced, starts, found = apply_edits(self.text, self.edits), [edit.start for edit in edits], {}
        spans = [*zip(self._starts, self._ends, strict=True), *((edit.start, edit.end) for edit in edits)]
        for start, end in merged(spans, keep_empty=True):
            numbers = [*range(bisect_left(starts, start), bisect_right(starts, end))]
            new = apply_edits(replaced[start:end], [edits[number].shifted(-start) for number in numbers])
            first, last = self.original(start, end)
            if new != self.text[first:last]:
                found[Edit(first, last, self.text[first:last], new)] = numbers
        return found


def with_terms(plan: Plan, work: Work, result: Result, *, makes_edits: bool = True) -> Result:
    """Unless it `makes_edits`, each sentence with a term to replace is only reported."""
    if not work.terms:
        return result
    terms, text = _Terms(work.original.text, work.terms), work.original.text
    result = replace(result, text=text, sentences=_sentences(plan, terms, result.sentences, makes_edits))
    on_fail = result.status == "not_reached" and (plan.options.on_fail or plan.settings.on_fail)
    if result.error:
        return replace(result, output=text, sentences=())
    if not makes_edits:
        return replace(result, output=text, status="not_reached", reason=result.sentences[0].reason)
    before = [style.verdicts([work.original])[0].probability for style in plan.styles] if result.aims else []
    aims = tuple(replace(aim, probability_before=one) for aim, one in zip(result.aims, before, strict=True))
    result = replace(result, aims=aims, probability_before=next(iter(before), None))
    if on_fail == "original":
        return replace(result, output=text)
    if on_fail == "empty":
        return replace(result, edits=emptying(text))
    edits, explanation = terms.followed_by(result.edits), []
    for numbers in edits.values() if plan.options.explain else ():
        explanation.append(Counter[str]())
        for number in numbers:
            explanation[-1].update(result.explanation[number])
    return replace(
        result,
        status="not_reached" if on_fail else "changed",
        edits=tuple(edits),
        explanation=tuple(map(dict, explanation)),
        drafter=", ".join(filter(None, (GLOSSARY, result.drafter))),
    )


def _sentences(
    plan: Plan, terms: _Terms, rewritten: Sequence[SentenceResult], makes_edits: bool
) -> tuple[SentenceResult, ...]:
    """Those that were rewritten, and those that only had terms to replace."""
    spans = [terms.original(one.start, one.end) for one in rewritten]
    found = [replace(one, start=start, end=end) for one, (start, end) in zip(rewritten, spans, strict=True)]
    others = sentence_spans(terms.text, plan.setup.language.code, len(terms.text))
    edits = [edit for edit in terms.edits if not any(start <= edit.start < end for start, end in spans)]
    for start, end in merged([*others, *((edit.start, edit.end) for edit in edits)]):
        if own := [edit for edit in edits if start <= edit.start < end]:
            start = max([start, *(last for _, last in spans if last <= own[0].start)])
            end = min([end, *(first for first, _ in spans if first >= own[-1].end)])
            swaps = ", and ".join(dict.fromkeys(f"{quoted(edit.new)} for {quoted(edit.old)}" for edit in own))
            finding = SentenceResult(start, end, "not_reached", 1.0, f"The glossary has {swaps}.")
            new = apply_edits(terms.text[start:end], [edit.shifted(-start) for edit in own])
            made = replace(finding, status="changed", suggestion=new if plan.options.suggest else None)
            found.append(made if makes_edits else finding)
    return tuple(sorted(found, key=lambda one: one.start))

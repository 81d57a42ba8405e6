"""What `check` reports: the sentences that miss an aim."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from retone.pauses import pause
from retone.results import Edit, Result, SentenceResult, Status, apply_edits
from retone.rewrite.reasons import why_reported
from retone.rewrite.work import Work
from retone.styles.plan import Plan


def findings_in(plan: Plan, works: Sequence[Work]) -> dict[Work, Result]:
    """A finding's confidence is the guide's probability that its sentence misses the aim."""
    for style in plan.styles:
        style.verdicts([work.message for work in works if work.sentences])  # in one batch
    results = {}
    for work in works:
        pause()
        chances = {
            (sentence.start, sentence.end): (sentence, 1 - style.read([sentence])[0].probability)
            for style in plan.styles
            for sentence in style.offending(work.message)
        }
        findings = tuple(
            SentenceResult(*span, "not_reached", chance, why_reported(plan, sentence))
            for span, (sentence, chance) in sorted(chances.items())
        )
        status: Status = "not_reached" if findings else "already" if work.sentences else "skipped"
        text, reason = work.request.text, findings[0].reason if findings else None
        results[work] = Result(
            text, plan.aims[0].name, text, status, work.request.row, reason=reason, sentences=findings
        )
    return results


def with_rewrites(found: Result, rewritten: Result) -> Result:
    """Each finding gains its suggestion. One whose rewrite passed the checks is `changed`, and is edited."""
    if rewritten.error:
        return rewritten
    attempts = {attempt.start: attempt for attempt in rewritten.sentences}
    findings, edits = [], list[Edit]()
    for finding in found.sentences:
        attempt = attempts.get(finding.start)
        own = finding.edits_among(rewritten.edits)
        if attempt and attempt.status == "changed" and own:
            sentence = apply_edits(found.text[finding.start : finding.end], [e.shifted(-finding.start) for e in own])
            findings.append(replace(finding, status="changed", suggestion=sentence))
            edits += own
        else:
            findings.append(replace(finding, suggestion=attempt.suggestion if attempt else None))
    reason = next((finding.reason for finding in findings if finding.status == "not_reached"), None)
    output = apply_edits(found.text, edits)
    status: Status = "not_reached" if reason else "changed"
    return replace(found, output=output, status=status, edits=tuple(edits), reason=reason, sentences=tuple(findings))

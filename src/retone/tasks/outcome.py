"""Turning drafts into results: the status, the checks, and what is written when they fail."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from retone.experts.aims import Aim
from retone.experts.readers import Reader
from retone.results import AimResult, Edit, Result, Status
from retone.settings import Request
from retone.tasks.document import Document, Draft
from retone.tasks.reading import Referee, Verdict
from retone.tasks.toolkit import Toolkit


def verifying_aim(toolkit: Toolkit, model: str, aim: Aim) -> Aim:
    """The first aim, by name, among the second classifier's labels."""
    return toolkit.verifier(model).aim(aim.name)


def conclude(referees: Sequence[Referee], document: Document, before: Sequence[Verdict]) -> list[Result]:
    """One result for each draft, those that succeed first."""
    results = [_result(referees, document, draft, before) for draft in document.drafts()]
    results.sort(key=lambda result: result.status == "not_reached")
    results = results[:1] + [result for result in results[1:] if result.edits]
    trace = tuple(step for job in document.jobs.values() for step in job.trace)
    return [replace(result, sample=rank, trace=() if rank else trace) for rank, result in enumerate(results)]


def failed(request: Request, cause: str) -> Result:
    """The result for a row that could not be run."""
    text = request.text if isinstance(request.text, str) else ""
    output, edits, _ = _emptied(text) if request.options.on_fail == "empty" else Draft(text)
    target = request.to if isinstance(request.to, str) else ", ".join(map(str, request.to or ()))
    return Result(text, target, output, "error", row=request.row, edits=edits, error=cause)


def bundled(results: Sequence[Result]) -> Result:
    return replace(results[0], alternatives=tuple(results[1:]))


def aim_results(
    referees: Sequence[Referee], before: Sequence[Verdict], after: Sequence[Verdict]
) -> tuple[AimResult, ...]:
    return tuple(
        AimResult(referee.reader.classifier.name, referee.reader.aim.name, old.probability, new.probability, new.met)
        for referee, old, new in zip(referees, before, after, strict=True)
    )


def unmet_aim(referees: Sequence[Referee], verdicts: Sequence[Verdict]) -> str | None:
    for referee, verdict in zip(referees, verdicts, strict=True):
        if not verdict.met:
            return f"{referee.reader.classifier.name} gives {referee.reader.aim.name} {verdict.probability:.2f}"
    return None


def _result(referees: Sequence[Referee], document: Document, draft: Draft, before: Sequence[Verdict]) -> Result:
    request, text = document.request, document.request.text
    after = [referee.verdicts([draft.output])[0] for referee in referees]
    reason = _shortfall(referees, document, draft, after)
    status: Status = "not_reached" if reason else "changed" if draft.edits else "already"
    if not document.sentences:
        status = "skipped"
    if reason and request.options.on_fail != "best":
        draft = _emptied(text) if request.options.on_fail == "empty" else Draft(text)
        after = [referee.verdicts([draft.output])[0] for referee in referees]
    aims = aim_results(referees, before, after)
    misfit = document.toolkit.language.misfit(text)
    return Result(
        text,
        aims[0].target,
        draft.output,
        status,
        row=request.row,
        probability_before=aims[0].probability_before,
        probability_after=aims[0].probability_after,
        aims=aims,
        edits=draft.edits,
        windowed=any(verdict.windowed for verdict in (*before, *after)),
        reason=reason if status == "not_reached" else None,
        warnings=(misfit,) if misfit else (),
        explanation=draft.explanation,
    )


def _shortfall(referees: Sequence[Referee], document: Document, draft: Draft, after: Sequence[Verdict]) -> str | None:
    """The first aim or check that the draft fails."""
    toolkit, options = document.toolkit, document.request.options
    if reason := unmet_aim(referees, after):
        return reason
    if options.verify:
        aim = verifying_aim(toolkit, options.verify, referees[0].reader.aim)
        verdict = Referee(toolkit, Reader(aim)).verdicts([draft.output])[0]
        if not verdict.met:
            return f"the verifier {options.verify} gives {aim.name} {verdict.probability:.2f}"
    if options.min_similarity is not None and draft.edits:
        similarity = float(toolkit.encoder.embed([document.request.text, draft.output]).prod(0).sum())
        if similarity < options.min_similarity:
            return f"the similarity to the source is {similarity:.2f}, under {options.min_similarity}"
    return None


def _emptied(text: str) -> Draft:
    return Draft("", (Edit(0, len(text), text, ""),) if text else ())

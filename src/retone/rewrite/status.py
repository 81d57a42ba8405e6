"""Turning a text's versions into results: the status, its reason, and what is written when a check fails."""

from __future__ import annotations

from dataclasses import replace

from retone.assembly.requests import aim_results, unmet_aim
from retone.assembly.terms import Panel
from retone.failures import emptying, failed
from retone.guides.verdicts import Verdict
from retone.results import Result, Status
from retone.rewrite.document import Document, Edited
from retone.rewrite.needless import needless_edits


def conclude(panel: Panel, document: Document) -> list[Result]:
    """A result for each sample asked for, those that succeed first."""
    request = document.request
    if document.failure:
        return [failed(request, document.failure, retryable=True)]
    trimmed = document.ranks[: request.options.samples] if document.optional else ()
    versions = [document.edited(rank, needless_edits(panel, document, rank)) for rank in trimmed]
    different: dict[str, Edited] = {}
    for version in (*versions, *map(document.edited, document.ranks)):
        different.setdefault(version.output, version)
    results = [_result(panel, document, version) for version in different.values()]
    results.sort(key=lambda result: result.status == "not_reached")
    results = [results[0], *(result for result in results[1:] if result.edits)][: request.options.samples]
    trace = tuple(step for brief in document.rewrites for step in brief.trace)
    return [replace(result, sample=rank, trace=() if rank else trace) for rank, result in enumerate(results)]


def _result(panel: Panel, document: Document, version: Edited) -> Result:
    request, text = document.request, document.request.text
    reason = _shortfall(panel, document, version)
    status: Status = "not_reached" if reason else "changed" if version.edits else "already"
    neutral = all(verdict.met or verdict.neutral for verdict in _verdicts(panel, text)) and not document.rewrites
    if not document.sentences or (reason and neutral and request.frozen is not None):  # as most of a document is
        status = "skipped"
    if reason and request.options.on_fail != "best":
        version = Edited("", emptying(text)) if request.options.on_fail == "empty" else Edited(text)
    before, after = _verdicts(panel, text), _verdicts(panel, version.output)
    aims = aim_results(panel.referees, before, after)
    misfit = panel.resources.language.misfit(text)
    return Result(
        text,
        aims[0].target,
        version.output,
        status,
        row=request.row,
        probability_before=aims[0].probability_before,
        probability_after=aims[0].probability_after,
        aims=aims,
        edits=version.edits,
        windowed=any(verdict.windowed for verdict in (*before, *after)),
        reason=reason if status == "not_reached" else None,
        warnings=(misfit,) if misfit else (),
        explanation=version.explanation,
        drafter=version.drafter,
    )


def _verdicts(panel: Panel, text: str) -> list[Verdict]:
    return [referee.verdicts([text])[0] for referee in panel.referees]


def _shortfall(panel: Panel, document: Document, version: Edited) -> str | None:
    """The first check or aim that the version fails."""
    options = document.request.options
    if binding := [fault.reason for fault in version.faults if fault.binding]:
        return binding[0]
    if reason := unmet_aim(_verdicts(panel, version.output)):
        return f"{reason}, and {version.faults[0].reason}" if version.faults and not version.edits else reason
    if options.verify and (fault := panel.verifier(options.verify).verdicts([version.output])[0].fault):
        return f"the verifier {fault}"
    if options.min_similarity is not None and version.edits:
        similarity = float(panel.resources.encoder.embed([document.request.text, version.output]).prod(0).sum())
        if similarity < options.min_similarity:
            return f"the similarity to the source is {similarity:.2f}, under {options.min_similarity}"
    return None

"""Turning a text's versions into results: each sentence's status, the text's, and what is written on failure."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from retone.failures import emptying, failed
from retone.results import Result, SentenceResult, Status
from retone.rewrite.document import Document
from retone.rewrite.needless import needless_edits
from retone.rewrite.reasons import why_changed, why_not_reached
from retone.rewrite.versions import Attempt, Version
from retone.styles.goal import Panel
from retone.styles.protocol import Reading, Verdict
from retone.styles.requests import aim_results, unmet_aim
from retone.text.prose import Message
from retone.text.quotations import quoted


def conclude(panel: Panel, document: Document) -> list[Result]:
    """A result for each sample asked for, those that succeed first."""
    request = document.request
    if document.failure:
        return [failed(request, document.failure, retryable=True)]
    trimmed = document.ranks[: request.options.samples] if document.optional else ()
    versions = [document.version(rank, needless_edits(panel, document, rank)) for rank in trimmed]
    different: dict[str, Version] = {}
    for version in (*versions, *map(document.version, document.ranks)):
        different.setdefault(version.message.text, version)
    results = [_result(panel, document, version) for version in different.values()]
    best, *others = sorted(results, key=lambda result: result.status == "not_reached")
    samples = {best.output: best}
    for result in filter(lambda result: result.edits, others):
        samples.setdefault(result.output, result)
    trace = tuple(step for brief in document.rewrites for step in brief.trace)
    chosen = [*samples.values()][: request.options.samples]
    return [replace(result, sample=rank, trace=() if rank else trace) for rank, result in enumerate(chosen)]


def _result(panel: Panel, document: Document, version: Version) -> Result:
    request, text = document.request, document.request.text
    on_fail = request.options.on_fail or panel.resources.settings.on_fail
    missed = unmet_aim(_verdicts(panel, version.message)) or _stale_sign(document)
    refused = None if missed else _refusal(panel, document, version)
    failures = _failures(panel, version, missed, refused)
    sentences = tuple(
        _sentence_result(panel, attempt, failures.get(attempt.number), on_fail)
        for attempt in version.attempts
        if attempt.rewrite.edits or attempt.number in failures
    )
    reason = next((one.reason for one in sentences if one.status == "not_reached"), missed or refused)
    status: Status = "not_reached" if reason else "changed" if version.edits else "already"
    before = _verdicts(panel, document.message)
    neutral = all(verdict.met or verdict.neutral for verdict in before) and not version.attempts
    if not document.sentences or (reason and neutral and request.frozen is not None):  # as most of a document is
        status = "skipped"
    if reason and on_fail != "best":
        version = version.leaving(failures) if on_fail == "leave" else Version(document.message)
    emptied = bool(reason) and on_fail == "empty"
    after = _verdicts(panel, Message("", ()) if emptied else version.message)
    aims, misfit = aim_results(panel.styles, before, after), panel.resources.language.misfit(text)
    return Result(
        text,
        aims[0].target,
        "" if emptied else version.message.text,
        status,
        row=request.row,
        probability_before=aims[0].probability_before,
        probability_after=aims[0].probability_after,
        aims=aims,
        edits=emptying(text) if emptied else version.edits,
        windowed=any(verdict.windowed for verdict in (*before, *after)),
        reason=reason if status == "not_reached" else None,
        warnings=(misfit,) if misfit else (),
        explanation=tuple(version.explained_edits.values()) if request.options.explain else (),
        drafter=version.drafter,
        sentences=sentences,
    )


def _failures(panel: Panel, version: Version, missed: str | None, refused: str | None) -> Mapping[int, str]:
    """Why each sentence that failed did so, by its number.

    If the whole text has `missed` an aim, so has each sentence that misses it alone. If it is `refused`, all are.
    """
    found = {}
    for attempt in version.attempts:
        fault = attempt.rewrite.fault
        if fault and (fault.binding or missed or refused):
            found[attempt.number] = fault.reason
        elif refused:
            found[attempt.number] = refused
        elif missed and (len(version.source.sentences) == 1 or _readings(panel, attempt)[0].margin <= 0):
            found[attempt.number] = missed
    return found


def _readings(panel: Panel, attempt: Attempt) -> list[Reading]:
    """Of the rewritten sentence, by each style, the worst first."""
    return sorted((style.read([attempt.rewritten])[0] for style in panel.styles), key=lambda one: one.margin)


def _sentence_result(panel: Panel, attempt: Attempt, failure: str | None, on_fail: str) -> SentenceResult:
    sentence, rewrite = attempt.sentence, attempt.rewrite
    confidence = rewrite.soundness * _readings(panel, attempt)[0].probability if rewrite.edits else 0.0
    if failure is None:
        return SentenceResult(sentence.start, sentence.end, "changed", confidence, why_changed(panel, attempt))
    reason = why_not_reached(panel, attempt, failure, on_fail)
    suggestion = attempt.rewritten.text if rewrite.edits else None
    return SentenceResult(sentence.start, sentence.end, "not_reached", confidence, reason, suggestion)


def _verdicts(panel: Panel, message: Message) -> list[Verdict]:
    return [style.verdicts([message])[0] for style in panel.styles]


def _stale_sign(document: Document) -> str | None:
    signs = document.unturned_signs
    return f"{quoted(signs[0].old)} still carries the old sentiment" if signs else None


def _refusal(panel: Panel, document: Document, version: Version) -> str | None:
    """The first of the user's checks of the whole text that the version fails."""
    options, output = document.request.options, version.message
    if options.verify and (fault := panel.verifier(options.verify).verdicts([output])[0].fault):
        return f"the verifier {fault}"
    if options.min_similarity is not None and version.edits:
        similarity = float(panel.resources.encoder.embed([document.request.text, output.text]).prod(0).sum())
        if similarity < options.min_similarity:
            return f"the similarity to the source is {similarity:.2f}, under {options.min_similarity}"
    return None

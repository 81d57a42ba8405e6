"""Turning a text's versions into results: each sentence's status, the text's, and what is written on failure."""

from __future__ import annotations

from dataclasses import replace

from retone.failures import emptying, failed
from retone.results import Result, SentenceResult, Status
from retone.rewrite.caught import caught
from retone.rewrite.needless import needless_edits
from retone.rewrite.reasons import why_changed, why_not_reached
from retone.rewrite.versions import Attempt, Version
from retone.rewrite.work import Work
from retone.styles.plan import Plan
from retone.styles.requests import unmet_aim, with_aims
from retone.text.prose import Message
from retone.text.quotations import quoted


def conclude(plan: Plan, work: Work) -> list[Result]:
    """A result for each sample asked for, those that succeed first."""
    request = work.request
    if work.failure:
        return [failed(request, work.failure, retryable=True)]
    trimmed = work.ranks[: request.options.samples] if work.optional else ()
    versions = [work.version(rank, needless_edits(plan, work, rank)) for rank in trimmed]
    different: dict[str, Version] = {}
    for version in (*versions, *map(work.version, work.ranks)):
        different.setdefault(version.message.text, version)
    results = [_result(plan, work, version) for version in different.values()]
    best, *others = sorted(results, key=lambda result: result.status == "not_reached")
    samples = {best.output: best}
    for result in filter(lambda result: result.edits, others):
        samples.setdefault(result.output, result)
    trace = tuple(step for brief in work.briefs.values() for step in brief.trace)
    chosen = [*samples.values()][: request.options.samples]
    return [replace(result, sample=rank, trace=() if rank else trace) for rank, result in enumerate(chosen)]


def _result(plan: Plan, work: Work, version: Version) -> Result:
    request, text = work.request, work.request.text
    reason, failures = _failures(plan, work, version)
    sentences = tuple(
        _sentence_result(plan, attempt, failures.get(attempt.number))
        for attempt in version.attempts
        if attempt.rewrite.edits or attempt.number in failures
    )
    reason = next((one.reason for one in sentences if one.status == "not_reached"), reason)
    status, before = _status(plan, work, version, reason), plan.verdicts(work.message)
    if reason and plan.on_fail != "best":
        version = version.leaving(failures) if plan.on_fail == "leave" else Version(work.message)
    emptied = bool(reason) and plan.on_fail == "empty"
    after = plan.verdicts(Message("", ()) if emptied else version.message)
    misfit = plan.setup.language.misfit(text)
    result = Result(
        text,
        plan.aims[0].name,
        "" if emptied else version.message.text,
        status,
        row=request.row,
        edits=emptying(text) if emptied else version.edits,
        windowed=any(verdict.windowed for verdict in (*before, *after)),
        reason=reason if status == "not_reached" else None,
        warnings=(misfit,) if misfit else (),
        explanation=tuple(version.explained_edits.values()) if request.options.explain else (),
        drafter=version.drafter,
        sentences=sentences,
        caught=tuple(caught(work, version)),
    )
    return with_aims(result, plan.styles, before, after)


def _status(plan: Plan, work: Work, version: Version, reason: str | None) -> Status:
    if not work.sentences:
        return "skipped"
    if not reason:
        return "changed" if version.edits else "already"
    # Most paragraphs of a document have no sentiment to reverse, and that is no failure.
    is_neutral = not version.attempts and all(one.met or one.neutral for one in plan.verdicts(work.message))
    return "skipped" if is_neutral and work.request.is_paragraph else "not_reached"


def _failures(plan: Plan, work: Work, version: Version) -> tuple[str | None, dict[int, str]]:
    """Why the text as a whole fails, if it does; and why each sentence that fails does so, by its number.

    If the whole text has `missed` an aim, each sentence that also misses it when read alone fails. If a check of the
    whole text has `refused` it, every sentence that was attempted fails.
    """
    missed = unmet_aim(plan.verdicts(version.message)) or _sign_left(work) or _unproven(plan, work, version)
    refused = None if missed else _refusal(plan, work, version)
    found = {}
    for attempt in version.attempts:
        fault = attempt.rewrite.fault
        if fault and (fault.decisive or missed or refused):
            found[attempt.number] = fault.reason
        elif refused:
            found[attempt.number] = refused
        elif missed and (len(version.source.sentences) == 1 or _misses_an_aim(plan, attempt)):
            found[attempt.number] = missed
    return missed or refused, found


def _misses_an_aim(plan: Plan, attempt: Attempt) -> bool:
    return any(style.read([attempt.rewritten])[0].margin <= 0 for style in plan.styles)


def _sentence_result(plan: Plan, attempt: Attempt, failure: str | None) -> SentenceResult:
    sentence, rewrite = attempt.sentence, attempt.rewrite
    # The editor's confidence covers its own styles. It knows nothing of a user's classifier, or of a mix of styles.
    unknown = plan.classifier_styles if plan.critic else plan.styles
    chances = [style.read([attempt.rewritten])[0].probability for style in unknown]
    confidence = rewrite.confidence * min(chances, default=1) if rewrite.edits else 0.0
    if failure is None:
        return SentenceResult(sentence.start, sentence.end, "changed", confidence, why_changed(plan, attempt))
    reason = why_not_reached(plan, attempt, failure)
    suggestion = attempt.rewritten.text if rewrite.edits else None
    return SentenceResult(sentence.start, sentence.end, "not_reached", confidence, reason, suggestion)


def _sign_left(work: Work) -> str | None:
    signs = work.unreversed_signs
    return f"{quoted(signs[0].old)} still carries the old sentiment" if signs else None


def _unproven(plan: Plan, work: Work, version: Version) -> str | None:
    """Why a text that got no edit cannot be said to meet the aim already, under a style that needs proof."""
    for style, aim in zip(plan.styles, plan.aims, strict=True):
        readings = style.read(work.sentences) if style.needs_proof and not version.edits else []
        doubted = {n: one.margin for n, one in enumerate(readings) if one.flagged or (one.unproven and not work.terms)}
        if doubted:
            text = work.sentences[min(doubted, key=doubted.__getitem__)].text
            return f"the editor is not sure that {quoted(text)} is {aim.adjective}, and found no better rewrite"
    return None


def _refusal(plan: Plan, work: Work, version: Version) -> str | None:
    """The first of the user's checks of the whole text that the version fails."""
    options, output = work.request.options, version.message
    if plan.verifier and (fault := plan.verifier.verdicts([output])[0].fault):
        return f"the verifier {fault}"
    if options.min_similarity is not None and version.edits:
        similarity = float(plan.setup.models.encoder.embed([work.request.text, output.text]).prod(0).sum())
        if similarity < options.min_similarity:
            return f"the similarity to the source is {similarity:.2f}, under {options.min_similarity}"
    return None

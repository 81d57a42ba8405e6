"""What became of a draft by the user or by a service: what was refused, and what was put back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from retone.lattice.alignment import Token, differences, tokens_of
from retone.rewrite.versions import Version
from retone.rewrite.work import Work
from retone.text.quotations import quoted


def caught(work: Work, version: Version) -> Iterator[str]:
    """A remark for each sentence that is not as a draft had it. Of several drafts, it speaks of the first."""
    attempts = {attempt.number: attempt for attempt in version.attempts if attempt.edits}
    for number, by_drafter in sorted(work.drafts.parts.items()):
        source, attempt, brief = work.sentences[number].text, attempts.get(number), work.briefs.get(number)
        output = attempt.rewritten.text if attempt else source
        drafts = [work.glossary.mended(draft, source) for own in by_drafter.values() for draft in own]
        if any(not _changes(text, draft) for text in (output, source) for draft in drafts):
            continue
        fault = brief.refusals.get(drafts[0]) if brief else None
        undone = [pair for pair in _changes(output, drafts[0]) if pair in _changes(source, drafts[0])]
        if not drafts[0]:
            yield f"The draft left out {quoted(source)}."
        elif brief is None:
            yield f"Put back {quoted(source)}, which needed no rewrite."
        elif fault and not (attempt and undone and attempt.rewrite.drafter in by_drafter):
            yield f"Refused the draft {quoted(drafts[0])}: {fault}."
        elif undone:
            what = ", and ".join(_undoing(*pair) for pair in undone)
            yield f"{what[0].upper()}{what[1:]}" + (f", as {fault}." if fault else ".")


def _undoing(kept: str, drafted: str) -> str:
    if not kept:
        return f"took out the draft's {quoted(drafted)}"
    return f"put back {quoted(kept)}" + (f" for the draft's {quoted(drafted)}" if drafted else "")


def _changes(text: str, draft: str) -> list[tuple[str, str]]:
    """The runs of words in which they differ."""
    old, new = tokens_of(text), tokens_of(draft)
    runs = ((old[first:last], new[start:end]) for first, last, start, end in differences(old, new))
    return [(_typed(text, a), _typed(draft, b)) for a, b in runs if any(token.wordy for token in (*a, *b))]


def _typed(text: str, run: Sequence[Token]) -> str:
    return text[run[0].start : run[-1].end] if run else ""

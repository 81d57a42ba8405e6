"""Putting edits back into the file that their texts came from."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from retone.files.documents.cells import Cells
from retone.files.documents.paragraphs import Document
from retone.files.table import Table
from retone.results import Edit, Result, SentenceResult, apply_edits

Holds = Callable[[Sequence[Edit]], bool]  # whether these edits to one text can be made together

_UNPLACED = "Its rewrite would break the formatting, a link or the encoding, so it was left."


def editable(table: Table, columns: Sequence[str]) -> Document | Cells:
    """The table's file, with `holds` to test one text's edits and `rewritten` to make them all."""
    return table.document or Cells(table, columns)


def placed(result: Result, holds: Holds) -> Result:
    """The result without the edits that its file cannot hold. Each sentence that loses its edits is `not_reached`."""
    if not result.edits or holds(result.edits):
        return result
    found = [*placed_sentences(result.text, result.sentences, result.edits, holds)]
    edits = tuple(edit for _, own in found for edit in own)
    return replace(
        result,
        output=apply_edits(result.text, edits),
        status="not_reached",
        reason=result.reason or _UNPLACED,
        edits=edits,
        sentences=tuple(sentence for sentence, _ in found),
        explanation=tuple(why for edit, why in zip(result.edits, result.explanation, strict=False) if edit in edits),
        drafter=result.drafter if edits else None,
    )


def placed_sentences(
    text: str, sentences: Sequence[SentenceResult], edits: Sequence[Edit], holds: Holds
) -> Iterator[tuple[SentenceResult, list[Edit]]]:
    """Each sentence with its edits, or with none if they cannot be made along with those of the sentences before."""
    kept: list[Edit] = []
    for sentence in sentences:
        own = [edit for edit in sentence.edits_among(edits) if edit not in kept]
        if own and not holds([*kept, *own]):
            rewrite = apply_edits(text[: sentence.end], own)[sentence.start :]
            sentence, own = replace(sentence, status="not_reached", reason=_UNPLACED, suggestion=rewrite), []
        kept += own
        yield sentence, own

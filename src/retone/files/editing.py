"""Putting edits back into the file that their texts came from."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import TypeVar

from retone.files.documents.cells import Cells
from retone.files.documents.paragraphs import Document
from retone.files.table import Table
from retone.results import Edit, Result, SentenceResult, apply_edits

E = TypeVar("E")  # an edit, as a result or as a request gives it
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
    groups, taken = list[list[Edit]](), set[Edit]()
    for sentence in sentences:  # an insertion between two sentences lies in both, and goes with the first
        groups.append([edit for edit in sentence.edits_among(edits) if edit not in taken])
        taken.update(groups[-1])
    left = refused(groups, holds)
    for number, (sentence, own) in enumerate(zip(sentences, groups, strict=True)):
        if number in left:
            rewrite = apply_edits(text[: sentence.end], own)[sentence.start :]
            sentence, own = replace(sentence, status="not_reached", reason=_UNPLACED, suggestion=rewrite), []
        yield sentence, own


def refused(groups: Sequence[Sequence[E]], holds: Callable[[Sequence[E]], bool]) -> list[int]:
    """The numbers of the groups of edits that cannot be made along with the earlier groups that can."""
    kept, left = list[E](), list[int]()
    for number, group in enumerate(() if holds([*chain(*groups)]) else groups):
        if holds([*kept, *group]):
            kept += group
        else:
            left.append(number)
    return left

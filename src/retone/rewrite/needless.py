"""Choosing across a whole text: which of its sentences' edits its classifiers can do without."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache

from retone.checks.checker import Checker
from retone.checks.closeness import words_in
from retone.lattice.alignment import Hunk
from retone.lattice.crossing import crossings
from retone.lattice.slots import Lattice, each_edit, slots_of
from retone.results import Edit, apply_edits
from retone.rewrite.versions import Attempt
from retone.rewrite.work import Work
from retone.sampling import State
from retone.styles.plan import Plan
from retone.text.prose import Message

_PATHS_TRIED = 12  # the search gives up once the checks have refused this many of the smallest paths


def needless_edits(plan: Plan, work: Work, rank: int) -> frozenset[Edit]:
    """The optional edits that this version can do without. Each window of the first classifier is searched alone."""
    styles, version = plan.classifier_styles, work.version(rank)
    optional = [attempt for attempt in version.attempts if attempt.number in work.optional and attempt.edits]
    if not optional or not all(style.verdicts([version.message])[0].met for style in styles):
        return frozenset()
    needless: set[Edit] = set()
    for start, end in styles[0].windows(work.request.text):
        inside = [attempt for attempt in optional if start <= attempt.sentence.start < end]
        if inside:
            needless.update(_Window(plan, work, version.edits, inside, (start, end)).needless(rank))
    return frozenset(needless)


class _Window:
    def __init__(
        self,
        plan: Plan,
        work: Work,
        edits: Sequence[Edit],
        optional: Sequence[Attempt],
        span: tuple[int, int],
    ) -> None:
        self._plan, self._request, self._optional = plan, work.request, optional
        self._start, end = span
        self._text, self._own = self._request.text[self._start : end], {e for one in optional for e in one.edits}
        self._fixed = [e for e in edits if self._start <= e.start and e.end <= end and e not in self._own]
        self._checker = Checker(plan.afresh())
        self._reads_well = cache(self._check)

    def needless(self, rank: int) -> set[Edit]:
        """Under the goal `verdict`, a sentence keeps all of its edits or none."""
        options, styles = self._request.options, self._plan.classifier_styles
        slots = [slot for one in self._optional for slot in self._slots(one.edits, options.goal == "verdict")]
        lattice = Lattice(self._text, [[tuple(self._local(slot))] for slot in slots])

        def written(path: State) -> str:
            return apply_edits(self._text, sorted([*self._local(self._fixed), *lattice.edits(path.units)], key=_place))

        def margins(paths: Sequence[State]) -> list[float]:
            texts = [*map(written, paths)]
            return [*map(min, zip(*(style.margins(texts) for style in styles), strict=True))]

        whole = lattice.path(self._local(sorted(self._own, key=_place)))
        found = crossings(whole, margins, (options.seed, self._request.row, rank))
        for _, path in zip(range(_PATHS_TRIED), found, strict=False):
            kept = {edit for slot in path.changes_from(path.source) for edit in slots[slot]}
            parts = [tuple(edit for edit in one.edits if edit in kept) for one in self._optional]
            if all(map(self._reads_well, range(len(parts)), parts)) and all(
                style.verdicts([Message(written(path), ())])[0].met for style in styles
            ):
                return self._own - kept
        return set()

    def _slots(self, edits: Sequence[Edit], whole: bool) -> Iterator[list[Edit]]:
        if whole:
            yield list(edits)
            return
        words = [(frozenset(words_in(edit.old)), frozenset(words_in(edit.new))) for edit in edits]
        hunks = [Hunk(e.start, e.end, e, old - new, new - old) for e, (old, new) in zip(edits, words, strict=True)]
        yield from (list(option) for (option,) in slots_of([hunks]))

    def _check(self, index: int, edits: tuple[Edit, ...]) -> bool:
        """Whether a sentence passes with only these of its edits. That is a new draft, so it is checked again."""
        sentence = self._optional[index].sentence
        if not edits or len(edits) == len(self._optional[index].edits):
            return True
        state = each_edit(sentence, [edit.shifted(-sentence.start) for edit in edits])
        fault = self._checker.scores([state], given=True)[0].fault
        return not (fault and fault.decisive)

    def _local(self, edits: Sequence[Edit]) -> list[Edit]:
        return [edit.shifted(-self._start) for edit in edits]


def _place(edit: Edit) -> tuple[int, int]:
    return edit.start, edit.end

"""Sentences are rewritten in waves, each of which takes the next few from every text in the batch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from retone.drafters.brief import Brief
from retone.progress import progress, stage
from retone.rewrite.rewrites import rewrite
from retone.rewrite.work import Work
from retone.styles.plan import Plan


@dataclass
class Queue:
    """The sentences of one text that may yet be rewritten, by their numbers."""

    work: Work
    waiting: list[int]
    first_wave: int  # this many are rewritten even if fewer would meet the aim
    untried: list[int] = field(default_factory=list)  # these get one quick try each, before any gets a full one

    @property
    def mid_wave(self) -> bool:
        return self.first_wave > 0 and bool(self.waiting)

    def has_more(self) -> bool:
        """Whether a sentence is waiting. After the quick tries, those that failed are queued for a full one."""
        if not self.waiting:
            rewrites = self.work.rewrites
            self.waiting = [number for number in self.untried if number in rewrites and rewrites[number][0].fault]
            self.untried = []
        return bool(self.waiting)

    def next_briefs(self) -> list[Brief]:
        """Under `max_edits` a wave has one sentence. Otherwise waves grow, so that a long text needs few of them."""
        work, left = self.work, self.work.edits_left
        if work.failure or (left is not None and left <= 0):
            self.waiting = []
        count = 1 if left is not None else max(self.first_wave, len(work.rewrites) // 4, 1)
        wave, self.waiting = self.waiting[:count], self.waiting[count:]
        self.first_wave -= len(wave)
        return [work.brief(number, left, quick=number in self.untried) for number in wave]


def rewrite_wave(plan: Plan, queues: Sequence[Queue]) -> None:
    jobs = [(queue.work, brief) for queue in queues for brief in queue.next_briefs()]
    size = plan.settings.batch_size
    is_long = len(jobs) > size
    with progress("Sentences", len(jobs), shown=is_long, batch=size) as advance:
        for start in range(0, len(jobs), size):
            batch = jobs[start : start + size]
            with stage(0, len(batch) if is_long else 1):  # steps of this bar, or else all of the outer stage
                found = rewrite(plan.afresh(), [brief for _, brief in batch])
            for (work, brief), rewrites in zip(batch, found, strict=True):
                work.rewrites[brief.number] = rewrites
            advance(len(batch))

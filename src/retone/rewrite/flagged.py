"""The editor reads every sentence once, and only those that it flags are rewritten."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from retone.pauses import pause
from retone.progress import READING, REWRITING, stage
from retone.rewrite.waves import Queue, rewrite_wave
from retone.rewrite.work import Work
from retone.styles.edited import EditedStyle
from retone.styles.plan import Plan


def rewrite_flagged(plan: Plan, works: Sequence[Work]) -> None:
    with stage(*READING):
        for style in plan.edited_styles:
            _flag(style, works)
    # Under a limit on edits, the sentence that is furthest from its aim is served first.
    queues = [Queue(work, sorted(work.flagged, key=work.flagged.__getitem__), len(work.flagged)) for work in works]
    with stage(*REWRITING):
        while any(queue.waiting for queue in queues):
            rewrite_wave(plan, queues)


def _flag(style: EditedStyle, works: Sequence[Work]) -> None:
    readings = iter(style.read([sentence for work in works for sentence in work.sentences]))
    for work in works:
        pause()
        work.flag([*islice(readings, len(work.sentences))])
        work.reverse_signs(style.reversed_signs(work.message))
    # A clause that is foreign, or that holds no opinion to reverse, is kept as it is.
    frozen = iter(style.with_asides_frozen([work.sentences[n] for work in works for n in work.flagged]))
    for work in works:
        work.replace_sentences({number: next(frozen) for number in work.flagged})

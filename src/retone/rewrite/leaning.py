"""A user's classifier judges a whole text, so sentences are rewritten in waves until it agrees.

Each sentence is read alone, and those that lean furthest against the aim are drafted first. Under the goal `boundary`,
drafting stops once the text crosses the classifier's boundary, and `needless.py` then keeps the fewest edits that do.
Under `verdict`, a classifier of sentiment first has the editor reverse every opposing sentence, since a classifier
accepts a review that is only half reversed. For the editor's own styles the two goals are the same.

A sentence that is drafted only to move the classifier gets one narrow try at first, since another sentence may serve as
well. Among more than two labels, a single sentence need not meet the aim, as long as the whole text does.
"""

from __future__ import annotations

from collections.abc import Sequence

from retone.pauses import pause
from retone.rewrite.waves import Queue, rewrite_wave
from retone.rewrite.work import Work
from retone.styles.plan import Plan


def move_classifiers(plan: Plan, works: Sequence[Work]) -> None:
    """Rewrite sentences until each text meets its aims, or has none left that leans against them."""
    short = _short_of_aims(plan, works)
    queues = [_queue(plan, work) for work in works if work in short or _is_doubted(plan, work)]
    while queues:
        rewrite_wave(plan, queues)
        short = _short_of_aims(plan, [queue.work for queue in queues])
        queues = [queue for queue in queues if (queue.mid_wave or queue.work in short) and queue.has_more()]
    for work in _short_of_aims(plan, [work for work in works if work.optional and plan.options.max_edits is None]):
        work.uses_faulty_rewrites = True


def _short_of_aims(plan: Plan, works: Sequence[Work]) -> set[Work]:
    outputs = [work.version().message for work in works]
    verdicts = zip(*(style.verdicts(outputs) for style in plan.classifier_styles), strict=True)
    return {work for work, row in zip(works, verdicts, strict=True) if not all(verdict.met for verdict in row)}


def _is_doubted(plan: Plan, work: Work) -> bool:
    """Whether a text meets its aims so narrowly that it should be rewritten anyway."""
    texts = [sentence.text for sentence in work.sentences]
    return not (plan.aims_at_boundary or work.read_by_editor) and plan.classifier_styles[0].doubts(texts)


def _queue(plan: Plan, work: Work) -> Queue:
    pause()
    texts, styles = [sentence.text for sentence in work.sentences], plan.classifier_styles
    leanings = zip(*(style.leanings(texts) for style in styles), strict=True) if texts[1:] else [(0.0,)]
    against = [-min(row) for row in leanings]  # how far each sentence leans against the aims
    order = sorted(range(len(texts)), key=lambda number: -against[number])
    if plan.aims_at_boundary or work.read_by_editor:  # one at a time, only as many as the classifier needs
        order = [number for number in order if number not in work.rewrites]
        work.optional = set(order)
        return Queue(work, order, 1, untried=order[:] if order[1:] and plan.options.max_edits is None else [])
    if plan.built_in_sentiment:
        work.reverse_signs(plan.built_in_sentiment.styles[0].reversed_signs(work.message))
    settings, most = plan.settings.sentences, max(against)
    least = max(min(settings.floor, most / 2), 0)  # a sentence that leans less is neutral
    waiting = order[:1] + [number for number in order[1:] if against[number] > least]
    # With two labels, every sentence that clearly leans is rewritten, even if the classifier would agree sooner.
    clear = sum(value >= max(settings.floor, settings.share * most) for value in against)
    return Queue(work, waiting, max(clear, 1) if all(aim.has_opposite for aim in plan.aims) else 1)

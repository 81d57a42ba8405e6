"""Style transfer for a batch of texts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import product

from retone.errors import UsageError
from retone.experts.aims import Aim
from retone.pauses import pause
from retone.progress import progress
from retone.results import Result
from retone.settings import Options, Request
from retone.tasks.document import Document, check_text, editable_sentences
from retone.tasks.energies import Panel
from retone.tasks.outcome import bundled, conclude, failed
from retone.tasks.reading import Referee
from retone.tasks.rewrite import Job, rewrite
from retone.tasks.toolkit import Toolkit


def resolve_aims(toolkit: Toolkit, to: str | Sequence[str], text: str = "") -> list[tuple[Aim, ...]]:
    """The sets of aims, one aim a style, that `to` asks for. Only `others` makes more than one set."""
    names = [to] if isinstance(to, str | int) else list(to or ())
    if len(names) != len(toolkit.labellings):
        raise UsageError(
            f"Give one aim for each style: there are {len(toolkit.labellings)} styles and {len(names)} aims."
        )
    choices = [
        labelling.others(text) if labelling.means_others(name) else [labelling.aim(name)]
        for labelling, name in zip(toolkit.labellings, map(str, names), strict=True)
    ]
    return list(product(*choices))


def transfer_batch(toolkit: Toolkit, requests: Sequence[Request]) -> list[Result]:
    """One result for each request. A request that cannot be run gives an `error` result."""
    groups: dict[tuple[tuple[Aim, ...], Options], list[Document]] = defaultdict(list)
    documents: list[list[Document] | Result] = []
    for request in requests:
        pause()
        try:
            check_text(request.text)
            aim_sets, sentences = resolve_aims(toolkit, request.to, request.text), editable_sentences(toolkit, request)
        except UsageError as error:
            documents.append(failed(request, str(error)))
            continue
        own = [Document(toolkit, request, sentences) for _ in aim_sets]
        documents.append(own)
        for aims, document in zip(aim_sets, own, strict=True):
            groups[aims, request.options].append(document)
    results: dict[Document, list[Result]] = {}
    for (aims, options), group in groups.items():
        results.update(zip(group, _transfer_group(toolkit, aims, options, group), strict=True))
    return [own if isinstance(own, Result) else bundled([r for d in own for r in results[d]]) for own in documents]


def _transfer_group(
    toolkit: Toolkit, aims: Sequence[Aim], options: Options, documents: Sequence[Document]
) -> list[list[Result]]:
    """Rewrite in waves of sentences, until each text meets its aims or has no sentence left that carries style."""
    panel = Panel(toolkit, aims)
    referees = [
        Referee(toolkit, reader, None if index else panel.adviser) for index, reader in enumerate(panel.readers)
    ]

    def unmet(candidates: Sequence[Document]) -> list[Document]:
        outputs = [document.draft().output for document in candidates]
        verdicts = zip(*(referee.verdicts(outputs) for referee in referees), strict=True)
        return [d for d, row in zip(candidates, verdicts, strict=True) if d.mid_wave or not all(v.met for v in row)]

    short = set(unmet(documents))
    active = [d for d in documents if d.sentences and (d in short or referees[0].doubts([s.text for s in d.sentences]))]
    for document in active:
        pause()
        _queue_sentences(referees, document)
    while active:
        _rewrite_all(toolkit, aims, options, [job for document in active for job in document.next_wave()])
        active = [document for document in unmet(active) if document.waiting]
    return [conclude(referees, d, [referee.verdicts([d.request.text])[0] for referee in referees]) for d in documents]


def _queue_sentences(referees: Sequence[Referee], document: Document) -> None:
    texts = [sentence.text for sentence in document.sentences]
    leanings = zip(*(referee.leanings(texts) for referee in referees), strict=True) if len(texts) > 1 else [(0.0,)]
    # Between two poles, a sentence left unturned contradicts the rest. Among many labels it need not.
    poles = all(referee.reader.aim.away or len(referee.reader.aim.labelling.labels) <= 2 for referee in referees)
    document.queue([-min(row) for row in leanings], all_that_carry=poles)


def _rewrite_all(toolkit: Toolkit, aims: Sequence[Aim], options: Options, jobs: Sequence[Job]) -> None:
    size = toolkit.settings.batch_size
    if len(jobs) <= size:
        rewrite(Panel(toolkit, aims, options.strength), jobs, options)
        return
    with progress("Sentences", len(jobs)) as advance:
        for start in range(0, len(jobs), size):  # a new panel for each, so that memory stays flat on a long text
            rewrite(Panel(toolkit, aims, options.strength), jobs[start : start + size], options)
            advance(len(jobs[start : start + size]))

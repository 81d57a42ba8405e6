"""Style transfer for a batch of texts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext

from retone.assembly.requests import bundled, check_text, failed, resolve_aims
from retone.assembly.resources import Resources
from retone.assembly.terms import Panel
from retone.drafters.brief import Brief
from retone.errors import UsageError
from retone.guides.aims import Aim
from retone.guides.verdicts import Referee
from retone.pauses import pause
from retone.progress import progress
from retone.results import Result
from retone.rewrite.document import Document
from retone.rewrite.sentence import rewrite
from retone.rewrite.status import conclude
from retone.settings import Options, Request


def transfer_batch(resources: Resources, requests: Sequence[Request]) -> list[Result]:
    """One result for each request. A request that cannot be run gives an `error` result."""
    groups: dict[tuple[tuple[Aim, ...], Options], list[Document]] = defaultdict(list)
    documents: list[list[Document] | Result] = []
    for request in requests:
        pause()
        try:
            check_text(request.text)
            own = {aims: Document(resources, request) for aims in resolve_aims(resources, request.to, request.text)}
        except UsageError as error:
            documents.append(failed(request, str(error)))
            continue
        documents.append(list(own.values()))
        for aims, document in own.items():
            groups[aims, request.options].append(document)
    results: dict[Document, list[Result]] = {}
    for (aims, options), group in groups.items():
        results.update(
            zip(group, _transfer_group(Panel(resources, aims, options.strength), options, group), strict=True)
        )
    return [own if isinstance(own, Result) else bundled([r for d in own for r in results[d]]) for own in documents]


def _transfer_group(panel: Panel, options: Options, documents: Sequence[Document]) -> list[list[Result]]:
    """Rewrite in waves of sentences, until each text meets its aims or has no sentence left that carries style."""
    referees = panel.referees

    def unmet(candidates: Sequence[Document]) -> list[Document]:
        outputs = [document.edited().output for document in candidates]
        verdicts = zip(*(referee.verdicts(outputs) for referee in referees), strict=True)
        return [d for d, row in zip(candidates, verdicts, strict=True) if d.mid_wave or not all(v.met for v in row)]

    short = set(unmet(documents))
    active = [d for d in documents if d.sentences and (d in short or referees[0].doubts([s.text for s in d.sentences]))]
    for document in active:
        pause()
        _queue_sentences(referees, document)
    while active:
        _rewrite_all(panel, options, [(document, brief) for document in active for brief in document.next_wave()])
        active = [document for document in unmet(active) if document.waiting]
    return [conclude(panel, document) for document in documents]


def _queue_sentences(referees: Sequence[Referee], document: Document) -> None:
    texts = [sentence.text for sentence in document.sentences]
    leanings = zip(*(referee.leanings(texts) for referee in referees), strict=True) if len(texts) > 1 else [(0.0,)]
    needs = zip(*(referee.needs(texts) for referee in referees), strict=True)
    against = {index: -min(row) for index, (row, needed) in enumerate(zip(leanings, needs, strict=True)) if any(needed)}
    document.queue(against, all_that_carry=all(referee.aim.between_poles for referee in referees))
    document.turn_signs(referees[0].turned_signs(document.request.text))


def _rewrite_all(panel: Panel, options: Options, jobs: Sequence[tuple[Document, Brief]]) -> None:
    size = panel.resources.settings.batch_size
    with progress("Sentences", len(jobs)) if len(jobs) > size else nullcontext(lambda steps: None) as advance:
        for start in range(0, len(jobs), size):
            batch = jobs[start : start + size]
            found = rewrite(panel.afresh(), [brief for _, brief in batch], options)
            for (document, brief), rewrites in zip(batch, found, strict=True):
                document.rewrites[brief] = rewrites
            advance(len(batch))

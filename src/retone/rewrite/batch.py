"""Style transfer for a batch of texts."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext

from retone.assembly.requests import bundled, check_text, resolve_aims
from retone.assembly.resources import Resources
from retone.assembly.terms import Panel
from retone.drafters.brief import Brief
from retone.errors import UsageError
from retone.failures import failed
from retone.guides.aims import Aim
from retone.guides.verdicts import Referee, quoted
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
            wanted = resolve_aims(resources, request.to, request.text, request.context)
            own = {aims: Document(resources, request) for aims in wanted}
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

    short, crosses = set(unmet(documents)), panel.just_crosses(options)
    doubted = (d for d in documents if d.sentences and d not in short and not crosses)
    short.update(d for d in doubted if referees[0].doubts([sentence.text for sentence in d.sentences]))
    reviewed = _review(panel.reviewer, options, documents) if not crosses and panel.reviewer else []
    active = [*(d for d in documents if d.sentences and d in short and d not in reviewed), *unmet(reviewed)]
    for document in active:
        pause()
        if crosses or document in reviewed:
            document.queue_optional(_against(referees, document))
        else:
            document.queue(_against(referees, document), all_that_carry=all(aim.between_poles for aim in panel.aims))
            document.turn_signs((panel.reviewer or panel).referees[0].turned_signs(document.request.text))
    while active:
        _rewrite_all(panel, options, [(document, brief) for document in active for brief in document.next_wave()])
        active = [document for document in unmet(active) if document.has_more()]
    for document in unmet([d for d in documents if d.optional and options.max_edits is None]):
        document.desperate = True
    return [conclude(panel, document) for document in documents]


def _review(reviewer: Panel, options: Options, documents: Sequence[Document]) -> list[Document]:
    """In texts of several sentences, turn each sentence and sign that the reviewer reads as against the aim."""
    reviewed, (referee,) = [document for document in documents if len(document.sentences) > 1], reviewer.referees
    for document in reviewed:
        pause()
        against = _against([referee], document)
        document.queue(against, all_that_carry=True)
        document.turn_signs(referee.turned_signs(document.request.text))
        document.owed = {i: f"{quoted(document.sentences[i].text)} is not yet {referee.aim.name}" for i in against}
    while jobs := [(document, brief) for document in reviewed for brief in document.next_wave()]:
        _rewrite_all(reviewer, options, jobs)
    return reviewed


def _against(referees: Sequence[Referee], document: Document) -> dict[int, float]:
    """How far each sentence that may be rewritten leans against the aims."""
    texts = [sentence.text for sentence in document.sentences]
    leanings = zip(*(referee.leanings(texts) for referee in referees), strict=True) if len(texts) > 1 else [(0.0,)]
    needs = zip(*(referee.needs(texts) for referee in referees), strict=True)
    return {index: -min(row) for index, (row, needed) in enumerate(zip(leanings, needs, strict=True)) if any(needed)}


def _rewrite_all(panel: Panel, options: Options, jobs: Sequence[tuple[Document, Brief]]) -> None:
    size = panel.resources.settings.batch_size
    with progress("Sentences", len(jobs)) if len(jobs) > size else nullcontext(lambda steps: None) as advance:
        for start in range(0, len(jobs), size):
            batch = jobs[start : start + size]
            found = rewrite(panel.afresh(), [brief for _, brief in batch], options)
            for (document, brief), rewrites in zip(batch, found, strict=True):
                document.rewrites[brief] = rewrites
            advance(len(batch))

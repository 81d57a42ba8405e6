"""Style transfer for a batch of texts: read each, flag its sentences, rewrite those, and give the status."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import islice

from retone.drafters.brief import Brief
from retone.errors import UsageError
from retone.failures import failed
from retone.pauses import pause
from retone.progress import progress
from retone.resources import Resources
from retone.results import Result
from retone.rewrite.document import Document
from retone.rewrite.sentence import rewrite
from retone.rewrite.status import conclude
from retone.settings import Options, Request
from retone.styles.aims import Aim
from retone.styles.classified import ClassifierStyle
from retone.styles.goal import Panel
from retone.styles.requests import bundled, check_text, resolve_aims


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
    with_prose = [document for document in documents if document.sentences]
    reviewed: list[Document] = []
    if panel.edited_styles:
        reviewed = with_prose
        _rewrite_flagged(panel, options, reviewed)
    elif panel.reviewer and not panel.just_crosses(options):
        reviewed = [document for document in with_prose if len(document.sentences) > 1]
        _rewrite_flagged(panel.reviewer, options, reviewed)
    if panel.classifier_styles:
        _move_classifiers(panel, options, with_prose, reviewed)
    return [conclude(panel, document) for document in documents]


def _rewrite_flagged(panel: Panel, options: Options, documents: Sequence[Document]) -> None:
    """The editor reads every sentence once, and only those that it flags are rewritten."""
    sentences = [sentence for document in documents for sentence in document.sentences]
    for style in panel.edited_styles:
        readings = iter(style.read(sentences))
        for document in documents:
            pause()
            document.flag([*islice(readings, len(document.sentences))], style.turned_signs(document.message))
        flagged = [(document.sentences, number) for document in documents for number in document.waiting]
        for (own, number), sentence in zip(flagged, style.with_asides_frozen([a[n] for a, n in flagged]), strict=True):
            own[number] = sentence
    while jobs := [(document, brief) for document in documents for brief in document.next_wave()]:
        _rewrite_all(panel, options, jobs)


def _move_classifiers(
    panel: Panel, options: Options, documents: Sequence[Document], reviewed: Sequence[Document]
) -> None:
    """Rewrite in waves of sentences, until each text meets its aims or has no sentence left that carries style."""
    styles, crosses = panel.classifier_styles, panel.just_crosses(options)

    def unmet(candidates: Sequence[Document]) -> list[Document]:
        outputs = [document.version().message for document in candidates]
        verdicts = zip(*(style.verdicts(outputs) for style in styles), strict=True)
        return [d for d, row in zip(candidates, verdicts, strict=True) if d.mid_wave or not all(v.met for v in row)]

    def doubted(document: Document) -> bool:
        return not (crosses or document in reviewed) and styles[0].doubts([one.text for one in document.sentences])

    short = set(unmet(documents))
    active = [document for document in documents if document in short or doubted(document)]
    for document in active:
        pause()
        if crosses or document in reviewed:
            document.queue_optional(_against(styles, document))
        else:
            document.queue(_against(styles, document), all_that_carry=all(aim.between_poles for aim in panel.aims))
            if panel.reviewer:
                document.turn_signs(panel.reviewer.styles[0].turned_signs(document.message))
    while active:
        _rewrite_all(panel, options, [(document, brief) for document in active for brief in document.next_wave()])
        active = [document for document in unmet(active) if document.has_more()]
    for document in unmet([d for d in documents if d.optional and options.max_edits is None]):
        document.desperate = True


def _against(styles: Sequence[ClassifierStyle], document: Document) -> dict[int, float]:
    """How far each sentence leans against the aims."""
    texts = [sentence.text for sentence in document.sentences]
    leanings = zip(*(style.leanings(texts) for style in styles), strict=True) if len(texts) > 1 else [(0.0,)]
    return {index: -min(row) for index, row in enumerate(leanings)}


def _rewrite_all(panel: Panel, options: Options, jobs: Sequence[tuple[Document, Brief]]) -> None:
    size = panel.resources.settings.batch_size
    with progress("Sentences", len(jobs)) if len(jobs) > size else nullcontext(lambda steps: None) as advance:
        for start in range(0, len(jobs), size):
            batch = jobs[start : start + size]
            found = rewrite(panel.afresh(), [brief for _, brief in batch], options)
            for (document, brief), rewrites in zip(batch, found, strict=True):
                document.rewrites[brief] = rewrites
            advance(len(batch))

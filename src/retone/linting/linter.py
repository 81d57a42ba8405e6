"""From a document to its findings, each at its place in the file."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import retone
from retone.disk_cache import K, cached, digest
from retone.errors import FileError
from retone.files.documents.paragraphs import Document, Place, Unread
from retone.files.editing import placed_sentences
from retone.files.fingerprint import model_folders
from retone.linting.reading import wanted_paragraphs
from retone.results import Edit, SentenceResult
from retone.settings import Options, Request, Style, load_settings

if TYPE_CHECKING:
    from retone import Retoner


@dataclass(frozen=True)
class Finding:
    place: Place
    paragraph: int
    sentence: SentenceResult  # its offsets are into the paragraph's text
    edits: Sequence[Edit] = ()  # to the paragraph, if a rewrite was asked for, passed the checks and fits the markup


class Linter:
    """`arguments` are the other ones of `Retoner`."""

    def __init__(self, to: str, style: Style, *, use_cache: bool = True, **arguments: Any) -> None:
        self._to, self._style, self._arguments = to, style, arguments
        settings = load_settings(arguments.get("preset", "default"), arguments.get("config"), default_style=True)
        # A user's classifier, expert or model folder can change unnoticed, so its answers are not cached.
        self._uses_cache = use_cache and style.model is None and not settings.experts.custom
        self._uses_cache &= not any(model_folders(settings.model_dump()))
        editors = sorted(Path(retone.__file__).parent.glob("editors/*/*"))
        stamps = [(file.stat().st_size, file.stat().st_mtime_ns) for file in editors]
        self._scope = digest([metadata.version("retone"), stamps, to, style, settings.model_dump(), arguments])

    @cached_property
    def retoner(self) -> Retoner:
        retoner = retone.Retoner(self._style, **self._arguments)
        retoner.check_aim(self._to)
        return retoner

    def in_file(self, data: bytes, reading: str, parse: Callable[[], Document]) -> tuple[list[Finding], Unread]:
        """A file that has been checked before is not even parsed. `reading` names its format and encoding."""

        def check(_: list[str]) -> list[Any]:
            document = parse()
            return [([*map(asdict, self.findings(document))], document.unread)]

        ((found, unread),) = self._cached(f"findings in {reading}", [hashlib.sha256(data).hexdigest()], check)
        findings = [Finding(Place(*one["place"]), one["paragraph"], SentenceResult(**one["sentence"])) for one in found]
        return findings, Unread(unread)

    def findings(self, document: Document, numbers: Sequence[int] | None = None, *, fix: bool = False) -> list[Finding]:
        """In the paragraphs with these numbers, or else in all that no comment exempts."""
        numbers = wanted_paragraphs(document) if numbers is None else numbers
        if fix:  # so that the findings are those of a plain check, and the other paragraphs are not read again
            numbers = sorted({finding.paragraph for finding in self.findings(document, numbers)})
        paragraphs = [document.paragraphs[number] for number in numbers]
        keys = [(one.text, json.dumps([one.frozen, one.is_title])) for one in paragraphs]
        results = self._cached("fixes" if fix else "paragraph", keys, lambda new: self._check(document, new, fix))
        found = []
        for number, paragraph, result in zip(numbers, paragraphs, results, strict=True):
            edits = [Edit(**edit) for edit in result["edits"]]
            sentences = [SentenceResult(**fields) for fields in result["sentences"]]
            for sentence, own in placed_sentences(paragraph.text, sentences, edits, partial(document.holds, number)):
                found.append(Finding(document.place(paragraph, sentence.start, sentence.end), number, sentence, own))
        return found

    def _check(self, document: Document, keys: list[tuple[str, str]], suggest: bool) -> list[dict[str, Any]]:
        requests = []
        for text, shape in keys:
            frozen, is_title = json.loads(shape)
            options = Options.of(suggest=suggest, on_fail="leave")
            requests.append(Request(text, self._to, options=options, frozen=[*map(tuple, frozen)], is_title=is_title))
        results = list(self.retoner.run(requests, "check"))
        if error := next((result.error for result in results if result.error), None):
            raise FileError(f"Cannot check {document.name}: {error}")
        return [{"sentences": [*map(asdict, one.sentences)], "edits": [*map(asdict, one.edits)]} for one in results]

    def _cached(self, what: str, keys: Sequence[K], compute: Callable[[list[K]], Sequence[Any]]) -> Sequence[Any]:
        if self._uses_cache:
            return cached(f"{self._scope} {what}", keys, compute, None)
        return compute(list(keys)) if keys else []

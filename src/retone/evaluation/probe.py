"""What a classifier's answers hang on: the smallest edits that turn them."""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from itertools import combinations, islice
from pathlib import Path

from retone.api import Retoner
from retone.evaluation.probe_findings import Findings, Turn
from retone.guides.aims import Labelling
from retone.models.classifier import Classifier
from retone.models.runtime import Runtime
from retone.models.shared import shared
from retone.progress import progress
from retone.results import Edit, apply_edits
from retone.settings import DEFAULT_STYLE, Options, Request, Style
from retone.settings.presets import merged, read_toml
from retone.settings.schema import Protect

# A rewrite for people spares names, numbers and links. A probe must not: that is where spurious cues live.
PROBING = {
    "drafters": ["words"],
    "protect": dict.fromkeys(Protect.model_fields, False),
    "experts": {name: {"weight": 0} for name in ("clauses", "adviser", "fit")},
}
NO_LABEL = "(none)"
MOST_SUBSETS = 64  # of each size; enough for every subset of seven edits
log = logging.getLogger("retone")


class Prober:
    """Probes one classifier. The arguments are `Retoner`'s."""

    def __init__(
        self,
        style: Style,
        *,
        preset: str = "default",
        config: Path | None = None,
        language: str = "en",
        device: str = "auto",
        precision: str | None = None,
        trust_remote_code: bool = False,
    ) -> None:
        self._retoner = Retoner(
            style,
            preset=preset,
            config=merged(PROBING, read_toml(config) if config else {}),
            language=language,
            device=device,
            precision=precision,
            trust_remote_code=trust_remote_code,
        )
        runtime = Runtime.choose(device, precision or self._retoner.settings.precision)
        classifier = shared(Classifier, style.model or DEFAULT_STYLE, runtime, style.revision, trust_remote_code)
        self._labelling = Labelling(classifier, style)

    def probe(self, texts: Mapping[int, str], options: Options) -> Findings:
        """Rewrite each text, given by its row number, away from the classifier's answer."""
        readings = dict(zip(texts, self._read(list(texts.values())), strict=True))
        answers = {row: answer for row, (answer, _) in readings.items()}
        requests = (Request(texts[row], aim, row, options) for row, (_, aim) in readings.items())
        turns = []
        with progress("Probing", len(texts)) as advance:
            for result in self._retoner.run(requests):
                if result.error:
                    log.warning("Row %d: %s", result.row, result.error)
                elif turn := self.smallest_turn(result.row, result.text, answers[result.row], result.edits):
                    turns.append(turn)
                advance()
        return Findings.of(texts, answers, turns)

    def smallest_turn(self, row: int, text: str, before: str, edits: Sequence[Edit]) -> Turn | None:
        """The fewest of these edits that still change the answer. A rewrite also edits for fluency and a margin."""
        for size in range(1, len(edits) + 1):
            subsets = list(islice(combinations(edits, size), MOST_SUBSETS))
            readings = self._read([apply_edits(text, subset) for subset in subsets])
            for subset, (after, _) in zip(subsets, readings, strict=True):
                if after != before:
                    return Turn(row, text, before, after, subset)
        return None

    def _read(self, texts: Sequence[str]) -> list[tuple[str, str]]:
        """The classifier's answer for each text, and the nearest aim that would change it."""
        labelling, readings = self._labelling, []
        one_of_several = not labelling.sigmoid or len(labelling.classifier.labels) < len(labelling.labels)
        for scores in labelling.scores(labelling.classifier.logits(texts, exact=True)):
            ranked = [labelling.labels[index] for index in scores.argsort(descending=True)]
            if one_of_several:
                readings.append((ranked[0], ranked[1]))
            elif scores.max().sigmoid() >= (labelling.threshold or 0.5):
                readings.append((ranked[0], f"not:{ranked[0]}"))
            else:
                readings.append((NO_LABEL, ranked[0]))
        return readings

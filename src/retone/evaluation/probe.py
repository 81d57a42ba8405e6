"""Finding what a classifier's predictions depend on, by searching for the smallest edits that flip them.

This is the word search under the goal `boundary`. It may edit names, numbers and links, since false cues often live
there. New words come from a shortlist, so a rare cue is found only by its removal, and `transfer` may flip a text that
this cannot.

With a threshold, a label is the answer only from that probability on. Of two labels, the threshold is for the second.
"""

from __future__ import annotations

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from torch import Tensor

from retone.api import Retoner
from retone.evaluation.probe_findings import Findings, Turn
from retone.progress import progress
from retone.settings import Options, Request, Style
from retone.settings.presets import merged, read_toml
from retone.settings.schema import Protect

# A normal rewrite protects names, numbers and links. A probe edits them too, since spurious cues are often there.
PROBING = {
    "drafters": ["words"],
    "on_fail": "best",
    "protect": dict.fromkeys(Protect.model_fields, False),
    "experts": {name: {"weight": 0} for name in ("clauses", "adviser", "fit")},
    "checks": {name: {"weight": 0} for name in ("fluency", "similarity")},
}
_INSISTENCE = 8  # scales the classifier's weight on a second try, for texts where no one edit gains enough
NO_LABEL = "(none)"
log = logging.getLogger("retone")


class Prober:
    """Probes one classifier. The arguments are `Retoner`'s."""

    def __init__(self, style: Style, *, config: Path | None = None, **arguments: Any) -> None:
        own = merged(PROBING, read_toml(config) if config else {})
        gentle = Retoner(style, config=own, **arguments)
        settings = gentle.settings
        harder = {
            "experts": {"classifier": {"weight": _INSISTENCE * settings.experts.classifier.weight}},
            "sampler": {"steps": 2 * settings.sampler.steps},
            "search": {"survivors": [_INSISTENCE * count for count in settings.search.survivors]},
        }
        self._tries = gentle, Retoner(style, config=merged(own, harder), **arguments)
        self._labelling = gentle.setup_for(()).labellings[0]

    def probe(self, texts: Mapping[int, str], options: Options) -> Findings:
        """Try to edit each text so that the classifier's prediction changes. `texts` is keyed by row number."""
        readings = dict(zip(texts, self._read(list(texts.values())), strict=True))
        answers = {row: answer for row, (answer, _) in readings.items()}
        options = options.model_copy(update={"goal": "boundary"})
        turns: dict[int, Turn] = {}
        pending = [*texts]
        with progress("Probing", len(texts)) as advance:
            for retoner in self._tries:
                requests, pending = [Request(texts[row], readings[row][1], row, options) for row in pending], []
                for result in retoner.run(requests):
                    if result.error:
                        log.warning("Row %d: %s", result.row, result.error)
                    elif (after := self._read([result.output])[0][0]) != answers[result.row]:
                        before = answers[result.row]
                        turns[result.row] = Turn(result.row, result.text, result.output, before, after, result.edits)
                    elif retoner is not self._tries[-1]:
                        pending.append(result.row)
                        continue
                    advance()
        return Findings.of(texts, answers, [turns[row] for row in texts if row in turns])

    def _read(self, texts: Sequence[str]) -> list[tuple[str, str]]:
        return [*map(self._answer, self._labelling.guide.logits(texts, exact=True))]

    def _answer(self, logits: Tensor) -> tuple[str, str]:
        """The classifier's answer, and the nearest aim that would change it."""
        labelling, labels = self._labelling, self._labelling.labels
        ranked = [labels[index] for index in labelling.scores(logits).argsort(descending=True)]
        if len(labels) == 2 and (not labelling.sigmoid or len(logits) == 1):
            # It is a choice between two, in which a threshold is the probability at which the second label holds.
            if labelling.aim(labels[1]).margin(logits) > 0:
                return labels[1], f"not:{labels[1]}" if labelling.threshold else labels[0]
            return labels[0], labels[1]
        if not (labelling.sigmoid or labelling.threshold):
            return ranked[0], ranked[1]
        holds = labelling.aim(ranked[0]).margin(logits) > 0
        return (ranked[0], f"not:{ranked[0]}") if holds else (NO_LABEL, ranked[0])

"""A classifier's labels, and what it means for a text to meet an aim."""

from __future__ import annotations

import copy
import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import torch
from torch import Tensor

from retone.errors import UsageError
from retone.models.classifier import Classifier
from retone.settings import DEFAULT_STYLE, Style
from retone.settings.styles import BUILT_IN
from retone.styles.called import CalledGuide
from retone.text.quotations import quoted

OTHERS = "others"
_NOT = "not:"
_TONES = ", ".join(label for rules in BUILT_IN.values() if rules.is_tone for label in rules.targets)
_BUILT_IN_TOO = f" Also built in: {_TONES}. For any other, use --describe or --style."


class Guide(Protocol):
    """Anything that gives a text a logit for each of its labels."""

    name: str
    labels: tuple[str, ...]
    multi_label: bool

    def logits(self, texts: Sequence[str], *, exact: bool = False) -> Tensor: ...


UsersGuide = Classifier | CalledGuide  # any guide but the editor


class Labelling:
    """A guide with its labels' names, its threshold, and the activation that turns its logits into probabilities."""

    def __init__(self, guide: Guide, style: Style) -> None:
        self.guide, self.threshold, self.style = guide, style.threshold, style
        self.labels = _label_names(guide, style.labels)
        self.context: str | None = None
        if style.threshold is not None and not 0 < style.threshold < 1:
            raise UsageError(f"The threshold is a probability between 0 and 1, not {style.threshold}.")
        if style.activation not in ("auto", "softmax", "sigmoid"):
            raise UsageError(f"Unknown activation {style.activation!r}. Choose from auto, softmax, sigmoid.")
        if style.activation == "softmax" and len(self.labels) == 1:
            raise UsageError(f"{guide.name} has one logit, so softmax would always give 1. Use sigmoid.")
        declared = guide.multi_label or len(self.labels) == 1
        self.sigmoid = declared if style.activation == "auto" else style.activation == "sigmoid"
        if style.activation == "auto" and (len(guide.labels) != 2 or declared):
            chosen = "sigmoid" if declared or len(guide.labels) == 1 else "softmax"
            logging.getLogger("retone").info("%s is read with %s. --activation overrides that.", guide.name, chosen)

    @property
    def classifier(self) -> Classifier:
        """The guide, for work that needs its tokens or gradients."""
        assert isinstance(self.guide, Classifier)
        return self.guide

    def given(self, context: str) -> Self:
        """A copy that classifies each text as the second of a pair, with `context` as the first."""
        if not isinstance(self.guide, UsersGuide):
            raise UsageError(f"A context is for a classifier of pairs, which {self.guide.name} is not. Use --style.")
        paired = copy.copy(self)
        paired.guide, paired.context = self.guide.given(context), context
        return paired

    def scores(self, logits: Tensor) -> Tensor:
        """One logit for each label. If a single output has two label names, it is the log-odds of the second."""
        return torch.cat([torch.zeros_like(logits), logits], -1) if logits.shape[-1] < len(self.labels) else logits

    def index(self, name: str) -> int:
        wanted = name.strip()
        for names, key in ((self.labels, wanted), ([label.casefold() for label in self.labels], wanted.casefold())):
            if key in names:
                return names.index(key)
        if wanted.isdecimal() and len(wanted) < 9 and int(wanted) < len(self.labels):
            return int(wanted)
        advice = " Name them with --labels." if self.labels[0].upper() == "LABEL_0" else ""
        advice += _BUILT_IN_TOO if self.style.model is None and self.style.built_in is None else ""
        raise UsageError(f"Unknown label {name!r}. {self.guide.name} has: {', '.join(self.labels)}.{advice}")

    def means_others(self, to: str) -> bool:
        return to.strip().casefold() == OTHERS and OTHERS not in map(str.casefold, self.labels)

    def aim(self, to: str) -> Aim:
        """Parse `LABEL` or `not:A,B`. If a label's own name starts with "not:", it is read as that label."""
        wanted = to.strip().casefold()
        if not wanted.startswith(_NOT) or wanted in map(str.casefold, self.labels):
            return Aim(self, (self.index(to),), away=False)
        indices = tuple(dict.fromkeys(self.index(name) for name in to.strip()[len(_NOT) :].split(",")))
        if not self.sigmoid and len(indices) == len(self.labels) and (self.threshold or 0.5) * len(indices) <= 1:
            raise UsageError(f"{to!r} names every label, and under softmax they cannot all be under the threshold.")
        return Aim(self, indices, away=True)

    def others(self, text: str | None) -> list[Aim]:
        """An aim for each label but the one that the guide gives `text`."""
        if text is None:
            return [Aim(self, (index,), away=False) for index in range(len(self.labels))]
        scores = self.scores(self.guide.logits([text], exact=True))[0]
        if len(self.labels) == 1:
            return [Aim(self, (0,), away=Aim(self, (0,), away=False).margin(scores).item() >= 0)]
        return [Aim(self, (index,), away=False) for index in range(len(self.labels)) if index != scores.argmax()]


class OneWay(Labelling):
    """A style with two labels, of which only the second can be a target."""

    def index(self, name: str) -> int:
        if self.style.built_in is None or name.strip().casefold() == BUILT_IN[self.style.built_in].alias:
            return 1
        return super().index(name)

    def aim(self, to: str) -> Aim:
        aim = Aim(self, (1,), away=False) if to == self.labels[1] else super().aim(to)
        if aim.wanted != [self.labels[1]]:
            raise UsageError(f"This style writes only toward {self.labels[1]!r}, and {to!r} leads away from it.")
        return aim

    def others(self, text: str | None) -> list[Aim]:
        return [self.aim(self.labels[1])]


@dataclass(frozen=True)
class Aim:
    """One label to reach or, with `away`, one or more labels to avoid. Its methods take logits [..., outputs]."""

    labelling: Labelling
    indices: tuple[int, ...]
    away: bool

    @property
    def name(self) -> str:
        return _NOT * self.away + ",".join(self.labelling.labels[index] for index in self.indices)

    @property
    def wanted(self) -> list[str]:
        """The labels that meet it."""
        return [label for index, label in enumerate(self.labelling.labels) if (index in self.indices) != self.away]

    @property
    def adjective(self) -> str:
        """The first label that meets it, as it can follow "is". A description may be any phrase, so it is quoted."""
        style, label = self.labelling.style, self.wanted[0]
        return f"true to the style {quoted(label)}" if style.is_described and style.describe else label

    @property
    def has_opposite(self) -> bool:
        """Whether a sentence that misses the aim must have the opposite style. With many labels, it need not."""
        return (self.away or len(self.labelling.labels) <= 2) and self.labelling.context is None

    def log_odds(self, logits: Tensor) -> Tensor:
        """The log-odds of the target label or, with `away`, minus those of the likeliest label to avoid."""
        scores = self.labelling.scores(logits)
        odds = torch.stack([self._own_odds(scores, index) for index in self.indices], -1).amax(-1)
        return -odds if self.away else odds

    def probability(self, logits: Tensor) -> Tensor:
        return self.log_odds(logits).sigmoid()

    def margin(self, logits: Tensor) -> Tensor:
        """How far a text is past the decision boundary, in logits. The aim is met above 0."""
        if self.labelling.threshold is None and not (self.away or self.labelling.sigmoid):  # it must outscore the rest
            scores = self.labelling.scores(logits)
            return scores[..., self.indices[0]] - _without(scores, self.indices[0]).amax(-1)
        return self.log_odds(logits) - self._boundary

    def probability_at(self, margin: float) -> float:
        """Convert a margin to a probability. With over two labels, it is relative to the likeliest other label."""
        return float(torch.tensor(margin + self._boundary).sigmoid())

    def raw_logit(self, logits: Tensor) -> Tensor:
        """The target's logit, or minus the largest logit of the labels to avoid. With one output, the log-odds."""
        if logits.shape[-1] == 1:
            return self.log_odds(logits)
        largest = logits[..., self.indices].amax(-1)
        return -largest if self.away else largest

    @property
    def _boundary(self) -> float:
        """The `log_odds` at the threshold."""
        threshold = self.labelling.threshold or 0.5
        return math.log(threshold / (1 - threshold)) * (-1 if self.away else 1)

    def _own_odds(self, scores: Tensor, index: int) -> Tensor:
        return scores[..., index] - (0 if self.labelling.sigmoid else _without(scores, index).logsumexp(-1))


def _without(scores: Tensor, index: int) -> Tensor:
    return torch.cat([scores[..., :index], scores[..., index + 1 :]], -1)


def _label_names(guide: Guide, given: Sequence[str] | None) -> tuple[str, ...]:
    if given is None:
        return tuple(map(str.lower, guide.labels)) if guide.name == DEFAULT_STYLE else guide.labels
    names = tuple(name.strip() for name in (given.split(",") if isinstance(given, str) else given))
    outputs = len(guide.labels)
    if len(names) != outputs and (outputs, len(names)) != (1, 2):
        raise UsageError(f"{guide.name} has {outputs} outputs, but {len(names)} labels were named.")
    if len({name.casefold() for name in names if name}) < len(names):
        raise UsageError(f"Labels must be different and not empty: {', '.join(names)}.")
    return names

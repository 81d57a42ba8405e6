"""Reading a whole text: whether it meets an aim, and which of its sentences carry the style."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import regex
from torch import Tensor

from retone.guides.aims import Aim
from retone.guides.margins import Margins, Reader
from retone.models.classifier import Classifier
from retone.models.memo import Memo
from retone.results import Edit
from retone.settings.schema import Sentences
from retone.text.sentences import sentence_spans

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}'’]{0,40}")
_QUOTED = 60  # characters


class Verdict(NamedTuple):
    probability: float
    fault: str | None  # why the aim is not met
    windowed: bool = False
    neutral: bool = False  # it has no style to turn

    @property
    def met(self) -> bool:
        return self.fault is None


def quoted(text: str) -> str:
    line = " ".join(text.split())
    return f'"{line}"' if len(line) <= _QUOTED else f'"{line[: _QUOTED - 1]}…"'


class Referee(ABC):
    """One aim's view of whole texts and their sentences."""

    def __init__(self, aim: Aim) -> None:
        self.aim, self.verdicts = aim, Memo[str, Verdict](self._verdicts)

    @abstractmethod
    def _verdicts(self, texts: list[str]) -> list[Verdict]: ...

    @abstractmethod
    def margins(self, sentences: Sequence[str]) -> list[float]:
        """How far past the line each is, in logits."""

    @abstractmethod
    def leanings(self, sentences: Sequence[str]) -> list[float]:
        """How much style each sentence carries, in logits: above 0 toward the aim, below 0 against it."""

    @abstractmethod
    def doubts(self, sentences: Sequence[str]) -> bool:
        """Whether a text of these sentences should be rewritten although it meets the aim."""

    def needs(self, sentences: Sequence[str]) -> list[bool]:
        """Which sentences may be rewritten at all."""
        return [True] * len(sentences)

    def turned_signs(self, text: str) -> list[Edit]:
        """The edits that turn each rating, emoji, emoticon and hashtag that is against the aim."""
        return []


class ClassifierReferee(Referee):
    """Verdicts are float32, whatever precision the search ran at."""

    def __init__(self, reader: Reader, language: str, settings: Sentences, adviser: Margins | None = None) -> None:
        super().__init__(reader.aim)
        self.reader, self.adviser, self._language = reader, adviser, language
        self._floor, self._sure = settings.floor, settings.sure
        self._logits = Memo[str, Tensor](lambda windows: list(reader.guide.logits(windows, exact=True)))

    def margins(self, sentences: Sequence[str]) -> list[float]:
        return self.reader.margins(sentences)

    def _verdicts(self, texts: list[str]) -> list[Verdict]:
        rows = [[text[start:end] for start, end in self.windows(text)] for text in texts]
        self._logits([window for row in rows for window in row])  # in one batch
        found = []
        for text, row in zip(texts, rows, strict=True):
            worst = min(self._logits(row), key=lambda logits: float(self.aim.margin(logits)))
            probability = float(self.aim.probability(worst))
            fault = f"{self.reader.guide.name} gives {self.aim.name} {probability:.2f}"
            found.append(Verdict(probability, None if self.aim.margin(worst) > 0 else fault, not self._fits(text)))
        return found

    def _fits(self, text: str) -> bool:
        guide = self.reader.guide
        return not isinstance(guide, Classifier) or len(guide.tokens.encode([text])[0]) <= guide.tokens.window

    def leanings(self, sentences: Sequence[str]) -> list[float]:
        """A classifier must give neutral text some label too, so a margin counts only as far as a word backs it."""
        if self.adviser:
            return self.adviser(sentences)
        words = [_WORD.findall(sentence.lower()) or [""] for sentence in sentences]
        evidence = self.reader.word_margins([word for row in words for word in row]).split([len(row) for row in words])
        return [
            min(margin, float(row.max().clamp(min=0))) if margin > 0 else max(margin, float(row.min().clamp(max=0)))
            for margin, row in zip(self.reader.margins(sentences), evidence, strict=True)
        ]

    def doubts(self, sentences: Sequence[str]) -> bool:
        """Whether the classifier is unsure of every sentence, or the adviser clearly reads them as against the aim."""
        if self._sure and max(self.margins(sentences)) < self._sure:
            return True
        return self.adviser is not None and sum(self.adviser(sentences)) <= -self._floor / 2

    def windows(self, text: str) -> list[tuple[int, int]]:
        """Runs of whole sentences that fit the classifier: those that carry style, or all if none does."""
        if self._fits(text):
            return [(0, len(text))]
        tokens = self.aim.labelling.classifier.tokens
        spans = sentence_spans(text, self._language)
        sentences = [text[start:end] for start, end in spans]
        room = tokens.window - sum(map(len, tokens.markers))
        # Each with the space before it, which some tokenizers count, and a token to spare.
        leads = [text[previous[1] : span[1]] for previous, span in zip([(0, 0), *spans], spans, strict=False)]
        groups: list[list[int]] = []
        used = room
        for index, ids in enumerate(tokens.encode(leads, special=False)):
            if used + len(ids) + 1 > room:
                groups.append([])
                used = 0
            groups[-1].append(index)
            used += len(ids)
        if not self.reader.aim.away:  # a label to stay away from is sought in every window
            carries = [abs(leaning) >= self._floor for leaning in self.leanings(sentences)]
            groups = [group for group in groups if any(carries[index] for index in group)] or groups
        return [(spans[group[0]][0], spans[group[-1]][1]) for group in groups] or [(0, len(text))]

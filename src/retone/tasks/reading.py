"""Reading a whole text: whether it meets an aim, and which of its sentences carry the style."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import regex

from retone.experts.classifier import Margins
from retone.experts.memo import Memo
from retone.experts.readers import Reader
from retone.tasks.toolkit import Toolkit
from retone.text.sentences import sentence_spans

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}'’]{0,40}")


class Verdict(NamedTuple):
    probability: float
    met: bool
    windowed: bool


class Referee:
    """One aim's view of whole texts. Verdicts are always float32, whatever precision the search ran at."""

    def __init__(self, toolkit: Toolkit, reader: Reader, adviser: Margins | None = None) -> None:
        self.reader, self.adviser = reader, adviser
        self._language, self._floor = toolkit.language.code, toolkit.settings.sentences.floor
        self.verdicts = Memo[str, Verdict](self._verdicts)

    def _verdicts(self, texts: list[str]) -> list[Verdict]:
        aim, classifier = self.reader.aim, self.reader.classifier
        too_long = [len(ids) > classifier.tokens.window for ids in classifier.tokens.encode(texts)]
        windows = [self._windows(text) if long else [text] for text, long in zip(texts, too_long, strict=True)]
        logits = classifier.logits([window for row in windows for window in row], exact=True)
        found = []
        for part, windowed in zip(logits.split([len(row) for row in windows]), too_long, strict=True):
            margin, worst = aim.margin(part).min(0)
            found.append(Verdict(float(aim.probability(part[worst])), bool(margin > 0), windowed))
        return found

    def leanings(self, sentences: Sequence[str]) -> list[float]:
        """How much style each sentence carries, in logits: above 0 toward the aim, below 0 against it.

        A classifier must give neutral text some label too, so a margin counts only as far as one word backs it up.
        """
        if self.adviser:
            return self.adviser(sentences)
        words = [_WORD.findall(sentence.lower()) or [""] for sentence in sentences]
        evidence = self.reader.word_margins([word for row in words for word in row]).split([len(row) for row in words])
        return [
            min(margin, float(row.max().clamp(min=0))) if margin > 0 else max(margin, float(row.min().clamp(max=0)))
            for margin, row in zip(self.reader.margins(sentences), evidence, strict=True)
        ]

    def neutral(self, sentences: Sequence[str]) -> list[bool]:
        return [abs(leaning) < self._floor for leaning in self.leanings(sentences)]

    def doubts(self, sentences: Sequence[str]) -> bool:
        """Whether the adviser clearly reads a text as against the aim, whatever the classifier says."""
        return self.adviser is not None and sum(self.adviser(sentences)) <= -self._floor / 2

    def _windows(self, text: str) -> list[str]:
        """Runs of whole sentences that fit the classifier: those that carry style, or all if none does."""
        tokens = self.reader.classifier.tokens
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
        return [text[spans[group[0]][0] : spans[group[-1]][1]] for group in groups] or [text]

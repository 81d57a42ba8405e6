"""The style of a user's classifier, which judges a text as a whole."""

from __future__ import annotations

from collections.abc import Sequence

import regex
from torch import Tensor

from retone.models.classifier import Classifier
from retone.models.memo import Memo
from retone.settings.schema import Sentences
from retone.styles.margins import ClassifierScores, Margins
from retone.styles.protocol import Reading, StyleModel, Verdict
from retone.text.prose import Message, Sentence
from retone.text.sentences import sentence_spans

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}'’]{0,40}")


class ClassifierStyle(StyleModel):
    """It scores sentences but never flags one. Verdicts use float32, whatever precision the search ran at."""

    def __init__(
        self, scores: ClassifierScores, language: str, settings: Sentences, adviser: Margins | None = None
    ) -> None:
        super().__init__(scores.aim)
        self.scores, self.adviser, self._language = scores, adviser, language
        self._floor, self._sure = settings.floor, settings.sure
        self._logits = Memo[str, Tensor](lambda windows: list(scores.guide.logits(windows, exact=True)))
        self._known = Memo[str, Verdict](self._verdicts)

    def read(self, sentences: Sequence[Sentence]) -> list[Reading]:
        margins = self.scores.margins([sentence.text for sentence in sentences])
        return [Reading(self.aim.probability_at(margin), margin) for margin in margins]

    def verdicts(self, messages: Sequence[Message]) -> list[Verdict]:
        return self._known([message.text for message in messages])

    def offending(self, message: Message) -> list[Sentence]:
        """If the text misses its aim, those that clearly lean against it, or else the one that leans furthest."""
        if not message.sentences or self.verdicts([message])[0].met:
            return []
        leanings = self.leanings([sentence.text for sentence in message.sentences])
        line = max(min(leanings), -self._floor)
        return [sentence for sentence, leaning in zip(message.sentences, leanings, strict=True) if leaning <= line]

    def _verdicts(self, texts: list[str]) -> list[Verdict]:
        rows = [[text[start:end] for start, end in self.windows(text)] for text in texts]
        self._logits([window for row in rows for window in row])  # in one batch
        found = []
        for text, row in zip(texts, rows, strict=True):
            worst = min(self._logits(row), key=lambda logits: float(self.aim.margin(logits)))
            probability = float(self.aim.probability(worst))
            fault = f"{self.scores.guide.name} gives {self.aim.name} {probability:.2f}"
            found.append(Verdict(probability, None if self.aim.margin(worst) > 0 else fault, not self._fits(text)))
        return found

    def _fits(self, text: str) -> bool:
        guide = self.scores.guide
        return not isinstance(guide, Classifier) or len(guide.tokens.encode([text])[0]) <= guide.tokens.window

    def leanings(self, sentences: Sequence[str]) -> list[float]:
        """How much style each sentence carries, in logits: above 0 toward the aim, below 0 against it.

        A classifier must label even neutral text, so a sentence's margin is capped by that of its strongest word.
        """
        if self.adviser:
            return self.adviser(sentences)
        words = [_WORD.findall(sentence.lower()) or [""] for sentence in sentences]
        evidence = self.scores.word_margins([word for row in words for word in row]).split([len(row) for row in words])
        return [
            min(margin, float(row.max().clamp(min=0))) if margin > 0 else max(margin, float(row.min().clamp(max=0)))
            for margin, row in zip(self.scores.margins(sentences), evidence, strict=True)
        ]

    def doubts(self, sentences: Sequence[str]) -> bool:
        """Whether the classifier is unsure of every sentence, or the adviser clearly reads them as against the aim."""
        if self._sure and max(self.margins(sentences)) < self._sure:
            return True
        return self.adviser is not None and sum(self.adviser(sentences)) <= -self._floor / 2

    def windows(self, text: str) -> list[tuple[int, int]]:
        """Spans of whole sentences that each fit the classifier. Neutral spans may be dropped, but never all spans."""
        if self._fits(text):
            return [(0, len(text))]
        tokens = self.aim.labelling.classifier.tokens
        spans = sentence_spans(text, self._language)
        sentences = [text[start:end] for start, end in spans]
        room = tokens.window - sum(map(len, tokens.markers))
        # Count each sentence with the space before it, which some tokenizers encode, and leave one token spare.
        leads = [text[previous[1] : span[1]] for previous, span in zip([(0, 0), *spans], spans, strict=False)]
        groups: list[list[int]] = []
        used = room
        for index, ids in enumerate(tokens.encode(leads, special=False)):
            if used + len(ids) + 1 > room:
                groups.append([])
                used = 0
            groups[-1].append(index)
            used += len(ids)
        if not self.scores.aim.away:  # a label to avoid must be checked for in every window
            carries = [abs(leaning) >= self._floor for leaning in self.leanings(sentences)]
            groups = [group for group in groups if any(carries[index] for index in group)] or groups
        return [(spans[group[0]][0], spans[group[-1]][1]) for group in groups] or [(0, len(text))]

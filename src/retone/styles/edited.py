"""The styles that the editor reads, sentence by sentence: the built-in ones, and those that a user describes."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Sequence

from retone.guides.aims import Aim
from retone.guides.editor import FOREIGN, NO, YES, EditorGuide
from retone.models.memo import Memo
from retone.results import Edit
from retone.styles.protocol import Reading, StyleModel, Verdict
from retone.text.language import language
from retone.text.prose import Message, Sentence
from retone.text.quotations import quoted
from retone.text.signs import Sign, find_signs

_SURE = 0.7  # that a hashtag carries sentiment, or that a sentence is foreign
_NEUTRAL_RATINGS = 0.11  # within this of the middle of its scale, a rating takes no side


class EditedStyle(StyleModel):
    """A text meets its aim when each of its sentences that carries any style does."""

    def __init__(self, aim: Aim, guide: EditorGuide) -> None:
        super().__init__(aim)
        self.guide, self.label = guide, aim.wanted[0]
        threshold = aim.labelling.threshold or 0.5
        self._line = _logit(1 - threshold if aim.away else threshold)
        self._known = Memo[Sentence, Reading](self._read)

    def read(self, sentences: Sequence[Sentence]) -> list[Reading]:
        return self._known([Sentence(0, sentence.shown, before=sentence.before) for sentence in sentences])

    def verdicts(self, messages: Sequence[Message]) -> list[Verdict]:
        self.read([sentence for message in messages for sentence in message.sentences])  # in one batch
        return [self._verdict(message) for message in messages]

    @abstractmethod
    def _reading(self, answers: Sequence[float]) -> Reading:
        """From the probability of each of the editor's verdicts."""

    @abstractmethod
    def _without_style(self, message: Message) -> Verdict: ...

    def _read(self, sentences: list[Sentence]) -> list[Reading]:
        foreign, rows = Reading(0.0, _logit(0), foreign=True), self.guide.verdicts(sentences, self.label).tolist()
        return [foreign if answers[FOREIGN] > _SURE else self._reading(answers) for answers in rows]

    def _verdict(self, message: Message) -> Verdict:
        read = zip(self.read(message.sentences), (sentence.text for sentence in message.sentences), strict=True)
        if not (carrying := [(reading, text) for reading, text in read if not reading.neutral]):
            return self._without_style(message)
        worst, text = min(carrying)
        fault = f"{quoted(text)} is not {'in English' if worst.foreign else self.label}"
        return Verdict(worst.probability, None if worst.margin > 0 else fault)


class ToneStyle(EditedStyle):
    """A sentence that meets the aim by under `sure` logits is flagged too.

    A rewrite is not held to that margin, which would have the editor change more than the style needs. `leeway` is
    how far the aim's threshold has been lowered for rewrites alone.
    """

    def __init__(self, aim: Aim, guide: EditorGuide, sure: float, leeway: float) -> None:
        super().__init__(aim, guide)
        self._sure, self._leeway = sure, leeway

    def _reading(self, answers: Sequence[float]) -> Reading:
        margin = _logit(1 - answers[NO]) - self._line
        return Reading(1 - answers[NO], margin, margin <= self._leeway + self._sure, margin <= self._leeway)

    def _without_style(self, message: Message) -> Verdict:
        return Verdict(1.0, None)


class SentimentStyle(EditedStyle):
    """Neutral sentences are left. One is flagged once the chance that it is against the aim is over `doubt`."""

    def __init__(self, aim: Aim, guide: EditorGuide, doubt: float) -> None:
        super().__init__(aim, guide)
        self._doubt = doubt

    def turned_signs(self, message: Message) -> list[Edit]:
        edits, positive = [], self.label == self.guide.labels[1]
        for sign in self._signs(message, NO):
            edit = sign.edit(positive=positive)
            spaced = not edit.new and message.text[edit.start - 1 : edit.start] == " "
            edits.append(Edit(edit.start - 1, edit.end, f" {edit.old}", "") if spaced else edit)
        return edits

    def _reading(self, answers: Sequence[float]) -> Reading:
        probability, neutral = 1 - answers[NO] if self.aim.away else answers[YES], answers[NO] + answers[YES] <= 0.5
        margin = _logit(probability) - self._line
        wrong = margin <= 0 and not neutral
        return Reading(probability, margin, wrong or answers[NO] > self._doubt, wrong, neutral=neutral)

    def _without_style(self, message: Message) -> Verdict:
        if self._signs(message, YES):
            return Verdict(1.0, None)
        probability = max((one.probability for one in self.read(message.sentences)), default=float(self.aim.away))
        fault = None if self.aim.away else "the text has no sentiment to turn"
        return Verdict(probability, fault, neutral=not self._signs(message, NO))

    def _signs(self, message: Message, verdict: int) -> list[Sign]:
        """Those that clearly have the wanted sentiment (`YES`), or the other (`NO`)."""
        signs = [sign for sign in find_signs(message.text, language("en")) if not message.hides(sign.start)]
        glosses = [[self.guide.tidy(sign.glossed)] for sign in signs if sign.share is None]
        chances = iter(self.guide.editor.verdicts(glosses, self.label)[:, verdict].tolist() if glosses else ())
        pole = (self.label == self.guide.labels[1]) == (verdict == YES)

        def stands(sign: Sign) -> bool:
            if sign.share is None:
                return bool(next(chances) > (self._doubt if sign.is_a_face else _SURE))
            return abs(sign.share - pole) < 0.5 - _NEUTRAL_RATINGS

        return [sign for sign in signs if stands(sign)]


def _logit(probability: float) -> float:
    return math.log(max(probability, 1e-9) / max(1 - probability, 1e-9))

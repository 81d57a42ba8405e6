"""The styles that the editor reads, sentence by sentence. `described.py` adds those that a user describes."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Sequence

from retone.models.memo import Memo
from retone.results import Edit
from retone.settings.schema import Tone
from retone.styles.aims import Aim
from retone.styles.editor_guide import FOREIGN, NEUTRAL, NO, YES, EditorGuide
from retone.styles.protocol import Reading, StyleModel, Verdict
from retone.text.language import language
from retone.text.prose import Message, Sentence
from retone.text.quotations import quoted
from retone.text.signs import Sign, find_signs

# Probabilities, as the editor gives them.
_MAY_BE_AGAINST = 0.08  # that a sentence has the other sentiment. It is low, since a complaint is often only implied
_SURE = 0.7  # that a hashtag carries sentiment, or that a sentence is foreign
_SURELY_NEUTRAL = 0.96  # that a clause has no sentiment
_LIKELY_FACE = 0.25  # that an emoji or emoticon carries sentiment

_NEUTRAL_RATINGS = 0.11  # within this of the middle of its scale, a rating takes no side


class EditedStyle(StyleModel):
    """A text meets its aim when each of its sentences that carries any style does."""

    known_to_critic = True

    def __init__(self, aim: Aim, guide: EditorGuide) -> None:
        super().__init__(aim)
        self.guide, self.label = guide, aim.wanted[0]
        self.mends_capitals = guide.rules.mends_capitals and self.label == guide.labels[1]
        # The editor's calibration holds only toward the second label, and with no threshold of the user's.
        self._is_usual_aim = aim.labelling.threshold is None and self.label == guide.labels[1]
        threshold = aim.labelling.threshold or 0.5
        self._line = logit(1 - threshold if aim.away else threshold)
        self._known = Memo[Sentence, Reading](self._read)

    def read(self, sentences: Sequence[Sentence]) -> list[Reading]:
        return self._known([Sentence(0, sentence.shown, before=sentence.before) for sentence in sentences])

    def verdicts(self, messages: Sequence[Message]) -> list[Verdict]:
        self.read([sentence for message in messages for sentence in message.sentences])  # in one batch
        return [self._verdict(message) for message in messages]

    def offending(self, message: Message) -> list[Sentence]:
        line = self.guide.calibration.reports_at if self._is_usual_aim else 1
        read = zip(message.sentences, self.read(message.sentences), strict=True)
        return [one for one, reading in read if reading.wrong and reading.probability < line]

    def with_asides_frozen(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """Each clause is read alone, and frozen if it is in another language, or has no sentiment to turn.

        That keeps an instruction or a plain fact, which a rewrite might otherwise reverse along with the opinion.
        """
        rows = [spans if len(spans := language("en").clause_spans(one.text)) > 1 else [] for one in sentences]
        clauses = [one.part(*span) for one, spans in zip(sentences, rows, strict=True) for span in spans]
        asked = [*filter(self._may_be_an_aside, clauses)]
        answers = dict(zip(asked, self.guide.verdicts(asked, self.label).tolist() if asked else (), strict=True))
        asides = (clause in answers and _is_an_aside(clause, answers[clause]) for clause in clauses)
        return [
            one.frozen([span for span in spans if next(asides)]) for one, spans in zip(sentences, rows, strict=True)
        ]

    def _may_be_an_aside(self, clause: Sentence) -> bool:
        """Under a tone only foreign clauses are frozen, so one with an English function word need not be read."""
        words = clause.shown.lower().split()
        return len(words) > 1 and not (self.guide.rules.is_tone and any(map(language("en").is_grammatical, words)))

    @abstractmethod
    def _reading(self, answers: Sequence[float]) -> Reading:
        """`answers` holds the probability of each of the editor's verdicts."""

    @abstractmethod
    def _without_style(self, message: Message) -> Verdict: ...

    def _read(self, sentences: list[Sentence]) -> list[Reading]:
        foreign, rows = Reading(0.0, logit(0), foreign=True), self.guide.verdicts(sentences, self.label).tolist()
        return [foreign if answers[FOREIGN] > _SURE else self._reading(answers) for answers in rows]

    def _verdict(self, message: Message) -> Verdict:
        read = zip(self.read(message.sentences), (sentence.text for sentence in message.sentences), strict=True)
        if not (carrying := [(reading, text) for reading, text in read if not reading.neutral]):
            return self._without_style(message)
        worst, text = min(carrying)
        fault = f"{quoted(text)} is not {'in English' if worst.foreign else self.aim.adjective}"
        return Verdict(worst.probability, None if worst.margin > 0 else fault)


class ToneStyle(EditedStyle):
    """A sentence that meets the aim by under `tone.sure` logits is borderline.

    It is flagged too, unless the editor's calibration sets another line. A rewrite is not held to that margin, which
    would have the editor change more than the style needs.
    """

    def __init__(self, aim: Aim, guide: EditorGuide, settings: Tone) -> None:
        super().__init__(aim, guide)
        self._sure_line = self._flag_line = self._line + settings.sure
        self._pass_line, fitted = self._line, guide.calibration
        if self._is_usual_aim:
            self._flag_line = self._flag_line if fitted.flags_at is None else logit(fitted.flags_at)
            self._pass_line = logit(fitted.passes_at)

    def _reading(self, answers: Sequence[float]) -> Reading:
        odds = logit(probability := 1 - answers[NO])
        flagged, wrong = odds <= self._flag_line, odds <= self._line
        return Reading(probability, odds - self._pass_line, flagged, wrong, borderline=odds <= self._sure_line)

    def _without_style(self, message: Message) -> Verdict:
        return Verdict(1.0, None)


class SentimentStyle(EditedStyle):
    """Neutral sentences are left. One is flagged on a small chance that it is against the aim."""

    heeds_strength = False  # the editor's margin measures its confidence, and not the text's intensity

    def reversed_signs(self, message: Message) -> list[Edit]:
        edits, positive = [], self.label == self.guide.labels[1]
        for sign in self._signs(message, NO):
            edit = sign.edit(positive=positive)
            spaced = not edit.new and message.text[edit.start - 1 : edit.start] == " "
            edits.append(Edit(edit.start - 1, edit.end, f" {edit.old}", "") if spaced else edit)
        return edits

    def _reading(self, answers: Sequence[float]) -> Reading:
        probability, neutral = 1 - answers[NO] if self.aim.away else answers[YES], answers[NO] + answers[YES] <= 0.5
        margin = logit(probability) - self._line
        wrong = margin <= 0 and not neutral
        return Reading(probability, margin, wrong or answers[NO] > _MAY_BE_AGAINST, wrong, neutral=neutral)

    def _without_style(self, message: Message) -> Verdict:
        if self._signs(message, YES):
            return Verdict(1.0, None)
        probability = max((one.probability for one in self.read(message.sentences)), default=float(self.aim.away))
        fault = None if self.aim.away else "the text has no sentiment to turn"
        return Verdict(probability, fault, neutral=not self._signs(message, NO))

    def _signs(self, message: Message, verdict: int) -> list[Sign]:
        """The signs that clearly have the wanted sentiment (`YES`), or the other (`NO`)."""
        signs = [sign for sign in find_signs(message.text, language("en")) if not message.hides(sign.start)]
        glosses = [[self.guide.tidy(sign.with_its_name)] for sign in signs if sign.share is None]
        chances = iter(self.guide.editor.verdicts(glosses, self.label)[:, verdict].tolist() if glosses else ())
        pole = (self.label == self.guide.labels[1]) == (verdict == YES)

        def stands(sign: Sign) -> bool:
            if sign.share is None:
                return bool(next(chances) > (_LIKELY_FACE if sign.is_a_face else _SURE))
            return abs(sign.share - pole) < 0.5 - _NEUTRAL_RATINGS

        return [sign for sign in signs if stands(sign)]


def _is_an_aside(clause: Sentence, answers: Sequence[float]) -> bool:
    """A word or two, such as "fast" in "fast and fresh", say too little when they are read alone."""
    return answers[FOREIGN] > _SURE or (len(clause.text.split()) > 2 and answers[NEUTRAL] > _SURELY_NEUTRAL)


def logit(probability: float) -> float:
    return math.log(max(probability, 1e-9) / max(1 - probability, 1e-9))

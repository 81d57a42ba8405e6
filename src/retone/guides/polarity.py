"""Reading whole texts with the built-in sentiment guide, which knows mixed, neutral and foreign sentences too."""

from __future__ import annotations

import math
from collections.abc import Sequence

from torch import Tensor

from retone.guides.aims import Aim
from retone.guides.sentiment import SentimentGuide
from retone.guides.verdicts import Referee, Verdict, quoted
from retone.models.fitted import POLES, TONES
from retone.models.memo import Memo
from retone.results import Edit
from retone.settings import Settings
from retone.text.language import Language
from retone.text.prose import sentences_of
from retone.text.signs import Sign, find_signs, words_alone
from retone.text.words import KINDS

_MIXED, _FOREIGN = TONES.index("mixed"), TONES.index("foreign")
_SURE = 0.7  # that a hashtag carries sentiment, or that a sentence is foreign
_NEUTRAL_RATINGS = 0.11  # within this of the middle of its scale, a rating takes no side
_FAR = 10.0  # logits


class PolarityReferee(Referee):
    """A text meets its aim when some sentence has the wanted tone, and no sentence or sign has the other."""

    def __init__(self, aim: Aim, guide: SentimentGuide, settings: Settings, language: Language) -> None:
        super().__init__(aim)
        self._language, self._doubt = language, settings.sentences.doubt
        self._wanted = POLES.index(aim.wanted[0])
        self._line = 1 - (aim.labelling.threshold or 0.5) if aim.away else aim.labelling.threshold or 0.5
        self._tones = Memo[str, Tensor](lambda sentences: list(guide.tones(sentences)))

    def margins(self, sentences: Sequence[str]) -> list[float]:
        return [_logit(self._probability(tones)) - _logit(self._line) for tones in self._read(sentences)]

    def leanings(self, sentences: Sequence[str]) -> list[float]:
        return [-_FAR - self._against(tones) if self._needs(tones) else 0.0 for tones in self._read(sentences)]

    def needs(self, sentences: Sequence[str]) -> list[bool]:
        return [self._needs(tones) for tones in self._read(sentences)]

    def doubts(self, sentences: Sequence[str]) -> bool:
        return any(self.needs(sentences))

    def turned_signs(self, text: str) -> list[Edit]:
        edits = []
        for sign in self._signs(text, 1 - self._wanted):
            edit = sign.edit(positive=bool(self._wanted))
            spaced = not edit.new and text[edit.start - 1 : edit.start] == " "
            edits.append(Edit(edit.start - 1, edit.end, f" {edit.old}", "") if spaced else edit)
        return edits

    def _signs(self, text: str, pole: int) -> list[Sign]:
        """Those that clearly stand for one pole."""
        signs = find_signs(text, self._language)
        tones = iter(self._tones([sign.glossed for sign in signs if sign.share is None]))

        def stands(sign: Sign) -> bool:
            if sign.share is None:
                return bool(next(tones)[pole] > (self._doubt if sign.is_a_face else _SURE))
            return abs(sign.share - pole) < 0.5 - _NEUTRAL_RATINGS

        return [sign for sign in signs if stands(sign)]

    def _verdicts(self, texts: list[str]) -> list[Verdict]:
        rows = [[s.text for s in sentences_of(text, self._language, KINDS) if s.editable] for text in texts]
        self._read([sentence for row in rows for sentence in row])  # in one batch
        return [self._verdict(text, row) for text, row in zip(texts, rows, strict=True)]

    def _verdict(self, text: str, sentences: Sequence[str]) -> Verdict:
        read = list(zip(sentences, self._read(sentences), strict=True))
        if foreign := next((sentence for sentence, tones in read if tones[_FOREIGN] > _SURE), None):
            return Verdict(0.0, f"{quoted(foreign)} is not English, and the style reads no other language")
        carrying = [(self._probability(t), s) for s, t in read if self._against(t) + t[self._wanted] > 0.5]
        if not carrying and self._signs(text, self._wanted):
            probability, fault = 1.0, None
        elif not carrying:
            probability = max((self._probability(tones) for _, tones in read), default=float(self.aim.away))
            fault = None if self.aim.away else "the text has no sentiment to turn"
        else:
            probability, worst = min(carrying)
            fault = None if probability > self._line else f"{quoted(worst)} is not {POLES[self._wanted]} throughout"
        if not fault and (stale := self.turned_signs(text)):
            fault = f"{quoted(stale[0].old.strip())} still carries the old sentiment"
        return Verdict(probability, fault, neutral=not carrying and not self.turned_signs(text))

    def _read(self, sentences: Sequence[str]) -> list[Tensor]:
        return self._tones([words_alone(sentence, self._language) for sentence in sentences])

    def _against(self, tones: Tensor) -> float:
        return float(tones[1 - self._wanted] + tones[_MIXED])

    def _probability(self, tones: Tensor) -> float:
        return 1 - self._against(tones) if self.aim.away else float(tones[self._wanted])

    def _needs(self, tones: Tensor) -> bool:
        short = tones[self._wanted] > 0.5 and self._probability(tones) <= self._line  # of a user's threshold
        return bool(self._against(tones) > self._doubt or short)


def _logit(probability: float) -> float:
    return math.log(max(probability, 1e-9) / max(1 - probability, 1e-9))

"""The editor as the guide of one style: how it is shown a sentence, and what it is asked."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from retone.models.editor import Editor
from retone.models.editor_lines import VERDICTS
from retone.models.language_model import Marked, Row
from retone.settings.styles import BUILT_IN, StyleRules
from retone.text.language import language
from retone.text.prose import Sentence, read_message
from retone.text.signs import words_alone
from retone.text.tidy import joined, tidied

NO, YES, NEUTRAL, FOREIGN = map(VERDICTS.index, ("no", "yes", "neutral", "foreign"))


class EditorGuide:
    multi_label = False

    def __init__(self, editor: Editor, name: str, rules: StyleRules) -> None:
        self.editor, self.name, self.rules = editor, name, rules
        self.labels: tuple[str, ...] = rules.labels
        self.calibration = editor.calibration(name)

    @classmethod
    def built_in(cls, editor: Editor, style: str) -> EditorGuide:
        return cls(editor, style, BUILT_IN[style])

    @classmethod
    def described(cls, editor: Editor, description: str) -> EditorGuide:
        return cls(editor, "the described style", StyleRules((f"not {description}", description)))

    def tidy(self, text: str) -> str:
        """Capitals and punctuation are part of a tone. They say nothing of sentiment, so there they are mended."""
        return joined(text) if self.rules.is_tone else tidied(text)

    def words_of(self, text: str) -> str:
        """What the editor judges. Under sentiment, ratings and emoji are reversed by rule, so they are left out."""
        return self.tidy(text if self.rules.is_tone else words_alone(text, language("en")))

    def verdicts(self, sentences: Sequence[Sentence], label: str) -> Tensor:
        """[sentences, verdicts]: is each in the style of this label, after the sentences before it?"""
        return self.editor.verdicts([*map(self._passage, sentences)], label)

    def prompt(self, sentence: Sentence, style: str) -> Row:
        return self.editor.lines.request([*map(self.words_of, sentence.before), self.tidy(sentence.shown)], style)

    def marks(self, sources: Sequence[Sentence], rewrites: Sequence[Sentence], style: str) -> list[Marked]:
        written = [self.words_of(rewrite.shown) for rewrite in rewrites]
        return self.editor.marks([*map(self._passage, sources)], written, style)

    def logits(self, texts: Sequence[str], *, exact: bool = False) -> Tensor:
        """[texts, labels], from all of each text's sentences."""
        rows = [read_message(text, language("en")).sentences or [Sentence(0, "")] for text in texts]
        found = self.verdicts([sentence for row in rows for sentence in row], self.labels[1])
        return torch.stack([row[:, [NO, YES]].mean(0).log() for row in found.split([*map(len, rows)])])

    def _passage(self, sentence: Sentence) -> list[str]:
        return [*map(self.words_of, (*sentence.before, sentence.shown))]

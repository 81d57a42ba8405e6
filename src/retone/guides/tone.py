"""The guide of the tone styles: a language model whose adapter says if a text is in a style, and marks a rewrite."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property

import regex
import torch
from torch import Tensor

from retone.errors import ModelError
from retone.models import tone_lines
from retone.models.adapter import Adapter
from retone.models.engines import load_engine
from retone.models.fitted import adapter_file
from retone.models.language_model import LanguageModel, Marked, Row
from retone.models.runtime import Runtime
from retone.models.shared import shared
from retone.models.tone_lines import MARKS, PREAMBLE, VERDICTS
from retone.text.language import language
from retone.text.prose import messages_of, sentences_of
from retone.text.tidy import joined
from retone.text.words import KINDS

_BULLET = regex.compile(r"^(?:[-*+>•·] )+")


def has_tone_adapter(model: str) -> bool:
    return adapter_file(model, "tone").is_file()


class ToneModel:
    """It reads the `shown` examples before each text. The model loads when it is first asked."""

    def __init__(self, name: str, runtime: Runtime, shown: str = "") -> None:
        if not has_tone_adapter(name):
            raise ModelError(f"retone has no tone adapter for {name}, so it cannot be models.tone.")
        self.name, self._runtime, self._shown = name, runtime, shown

    @cached_property
    def model(self) -> LanguageModel:
        engine, adapter = shared(load_engine, self.name, self._runtime), Adapter.read(adapter_file(self.name, "tone"))
        return LanguageModel(engine, adapter, PREAMBLE + self._shown, (*VERDICTS, *MARKS))

    def request(self, text: str, style: str) -> Row:
        return self.model.encode(tone_lines.request(_plain(text), style))

    def verdicts(self, texts: Sequence[str], style: str) -> Tensor:
        """[texts, 2]: the log-probabilities of no and yes."""
        scores = self.model.score([self.model.encode(tone_lines.question(_plain(text), style)) for text in texts])
        found = torch.tensor([answers[: len(VERDICTS)] for _, answers in scores], dtype=torch.float64)
        return found.view(-1, len(VERDICTS)).log_softmax(1)

    def marks(self, pairs: Sequence[tuple[str, str]], style: str) -> list[Marked]:
        """Each rewrite, as a draft for its source."""
        requests = [self.request(source, style) for source, _ in pairs]
        return self.model.marked(
            requests, [tone_lines.rewrite(self.model.encode, _plain(new)) for _, new in pairs], MARKS
        )


class ToneGuide:
    """Two labels, of which the model is asked about the second. It reads one message at a time."""

    multi_label = False

    def __init__(self, model: ToneModel, name: str, labels: tuple[str, ...]) -> None:
        self.model, self.name, self.labels = model, name, labels

    def read(self, messages: Sequence[str]) -> Tensor:
        return self.model.verdicts(messages, self.labels[1])

    def logits(self, texts: Sequence[str], *, exact: bool = False) -> Tensor:
        """[texts, 2], from all of each text's messages."""
        rows = [messages_in(text) or [""] for text in texts]
        found = self.read([message for row in rows for message in row]).split([len(row) for row in rows])
        return torch.stack([row.mean(0) for row in found])


def _plain(text: str) -> str:
    """The model would drop a bullet, and mark down a rewrite that has kept it."""
    return _BULLET.sub("", joined(text))


def messages_in(text: str) -> list[str]:
    return [message.text for message in messages_of(text, sentences_of(text, language("en"), KINDS))]

"""The editor: a language model whose adapter says if a sentence is in a style, rewrites it, and marks a rewrite."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

import torch
from safetensors import SafetensorError
from torch import Tensor

from retone.errors import ModelError
from retone.models.adapter import Adapter
from retone.models.calibration import ANY_OTHER_STYLE, Calibration, read_calibrations
from retone.models.editor_lines import ANSWERS, MARKS, PREAMBLE, VERDICTS, Lines
from retone.models.editors import find_editor
from retone.models.engines import load_engine
from retone.models.language_model import LanguageModel, Line, Marked
from retone.models.runtime import Runtime
from retone.models.shared import shared

Passage = Sequence[str]  # a sentence, after those that it is read with


class Editor:
    """It reads the `examples` before each message. The model loads when it is first asked."""

    def __init__(self, name: str, runtime: Runtime, examples: str = "", folder: Path | None = None) -> None:
        if (folder := folder or find_editor(name)) is None:
            raise ModelError(f"retone has no editor for {name}, so it cannot be models.guide. See CHANGELOG.md.")
        self.name, self._folder, self._runtime, self._examples = name, folder, runtime, examples
        with self._reading():
            self._calibrations = read_calibrations(folder)

    def calibration(self, style: str) -> Calibration:
        return self._calibrations.get(style, self._calibrations[ANY_OTHER_STYLE])

    @cached_property
    def model(self) -> LanguageModel:
        with self._reading():
            adapter = Adapter.read(self._folder)
        return LanguageModel(shared(load_engine, self.name, self._runtime), adapter, PREAMBLE + self._examples, ANSWERS)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, KeyError, SafetensorError) as error:
            raise ModelError(f"The editor in {self._folder} is damaged. Copy it again, or train it again.") from error

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.model.encode)

    def verdicts(self, passages: Sequence[Passage], style: str) -> Tensor:
        """[passages, verdicts]: the probability of each of `VERDICTS`."""
        scores = self.model.score([Line.after(self.lines.question(passage, style)) for passage in passages])
        found = torch.tensor([answers[: len(VERDICTS)] for _, answers in scores], dtype=torch.float64)
        return found.view(-1, len(VERDICTS)).softmax(1)

    def marks(self, passages: Sequence[Passage], rewrites: Sequence[str], style: str) -> list[Marked]:
        """Each rewrite, as a draft for its passage's last sentence."""
        requests = [self.lines.request(passage, style) for passage in passages]
        return self.model.marked([*map(Line.after, requests, map(self.lines.rewrite, rewrites))], MARKS)

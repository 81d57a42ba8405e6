"""A user's own editor: the one that ships, with the adapter of its top layers fitted further on their pairs.

The whole adapter is stored, so a style does not change when a later release ships another editor.
"""

from __future__ import annotations

import hashlib
import logging
import math
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

from retone.cache_folder import cache_folder
from retone.errors import ModelError
from retone.lattice.parts import parts_of
from retone.models.calibration import CALIBRATION
from retone.models.editors import ADAPTER_WEIGHTS, BASE_CHECKSUM, find_editor, pinned_revision
from retone.models.runtime import Runtime
from retone.progress import progress
from retone.results import apply_edits
from retone.text.glossary import Glossary, GlossaryTerm
from retone.text.language import language
from retone.text.prose import read_message
from retone.text.tidy import joined
from retone.training.lessons import Lesson, Teacher, batches, beginnings
from retone.training.lora import Pupil
from retone.training.recipe import Recipe

_FIRST_LAYER = 2 / 3  # as a share of the model's depth
_LEARNING_RATE = 5e-4
_MOST_EPOCHS = 5
_TOKENS_A_PAIR = 300  # over all epochs, so that the time depends on the number of pairs, and not on their length
_TOKENS_A_STEP = 200
_LONGEST = 600  # characters of a sentence


def fit_editor(
    pairs: Sequence[tuple[str, str]], style: str, terms: Sequence[GlossaryTerm], recipe: Recipe, folder: Path
) -> Path:
    """Write the editor to `folder`. Gives its checkpoint, from which the same call goes on until that is deleted."""
    if not recipe.editor or (shipped := find_editor(recipe.editor)) is None:
        raise ModelError(f"retone has no editor for {recipe.editor}.")
    gpu = Runtime.choose(recipe.device, "fp32").device == "cuda"
    pupil = Pupil(recipe.editor, pinned_revision(recipe.editor), shipped, first_layer=_FIRST_LAYER, gpu=gpu)
    teacher, glossary = Teacher(pupil.encode), Glossary(terms, language("en"))
    lessons = [lesson for pair in pairs for lesson in _lessons(teacher, glossary, style, *pair)]
    steps = _steps(lessons, min(_TOKENS_A_PAIR * len(pairs), recipe.budget), recipe.seed)
    key = hashlib.sha256((shipped / ADAPTER_WEIGHTS).read_bytes() + repr(steps).encode()).hexdigest()
    checkpoint = cache_folder() / "fitting" / f"{key[:20]}.pt"
    began, done = time.monotonic(), 0
    with progress("Fitting the editor", len(steps)) as advance:

        def on_step(step: int, _loss: float) -> None:
            nonlocal done
            if not done:
                _announce(step, len(steps), time.monotonic() - began)
            advance(step - done)
            done = step

        pupil.fit(steps, _LEARNING_RATE, checkpoint, on_step)
    pupil.save(folder)
    for name in (BASE_CHECKSUM, CALIBRATION):
        shutil.copyfile(shipped / name, folder / name)
    shutil.copymode(folder / CALIBRATION, folder / ADAPTER_WEIGHTS)  # safetensors lets only its owner read it
    return checkpoint


def _lessons(teacher: Teacher, glossary: Glossary, style: str, text: str, rewrite: str) -> list[Lesson]:
    """One for each sentence. The editor meets a text only once its terms are replaced, so it learns from that."""
    text = apply_edits(text, glossary.edits(read_message(text, language("en"))))
    sentences = read_message(text, language("en"), longest=_LONGEST).sentences
    lessons = []
    for sentence, part in zip(
        sentences, parts_of(text, [(one.start, one.end) for one in sentences], rewrite), strict=True
    ):
        line, before = (
            teacher.as_read({"text": sentence.text, "rewrite": part}, joined),
            [*map(joined, sentence.before[-1:])],
        )
        if line["rewrite"] == line["text"]:
            lessons.append(teacher.verdict([*before, line["text"]], style, "yes"))
        elif part:
            # The pairs hold no bad rewrite, so to teach marks from them would be to teach that all rewrites are good.
            lesson = teacher.pair(before, style, line)
            lessons.append({key: weight for key, weight in lesson.items() if key[1] != teacher.marks["good"]})
    return lessons


def _steps(lessons: Sequence[Lesson], budget: int, seed: int) -> list[Lesson]:
    steps = []
    for epoch in range(_MOST_EPOCHS):
        for batch in batches(lessons, seed + epoch, _TOKENS_A_STEP):
            steps.append(batch)
            if (budget := budget - len(beginnings(batch))) <= 0:
                return steps
    return steps


def _announce(step: int, steps: int, seconds: float) -> None:
    minutes = max(math.ceil(seconds * (steps - step) / 60), 1)
    logging.getLogger("retone").info(
        "%s will take about %d min. If it is stopped, the same command goes on from there.",
        "Fitting the editor" if step == 1 else f"Resuming at step {step} of {steps}. The rest",
        minutes,
    )

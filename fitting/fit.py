"""Fit a base model's editor, a LoRA adapter in PEFT's format. A stopped run goes on from its last checkpoint."""

import argparse
import math
import random
import time
from itertools import chain, repeat
from pathlib import Path

import torch
from course import Course

from examples import messages, stages
from retone.cache_folder import cache_folder
from retone.models.editors import BASE_CHECKSUM, base_checksum, folder_for, pinned_revision
from retone.models.locating import CONFIG, model_file
from retone.training.lessons import batches, beginnings
from retone.training.lora import RANK, Pupil


def sample_of(lessons, most_tokens):
    tokens = 0
    for lesson in lessons:
        if (tokens := tokens + len(beginnings(lesson))) > most_tokens:
            return
        yield lesson


def staged_lessons(encode, data, caps, revision_cap):
    """Each stage's lessons. The last also revises each earlier file, beginning with lessons that its cap left out."""
    found, revised = [], []
    for files, cap in zip(stages(), caps, strict=False):
        lessons = [Course(encode).lessons(messages(path, data)) for path in files]
        shuffled = [random.Random(0).sample(own, len(own)) for own in lessons]
        found.append([lesson for own in shuffled for lesson in sample_of(own, cap)])
        revised.append([lesson for own in shuffled for lesson in sample_of(own[::-1], revision_cap)])
    found[-1] += chain.from_iterable(revised[:-1])
    return [lessons for lessons in found if lessons]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="the base model's name on the hub")
    parser.add_argument("--revision", help="its commit. By default, the one that its editor is pinned to")
    parser.add_argument("--data", type=Path, default=Path("data"), help="the folder from `retone data`")
    beginning = parser.add_mutually_exclusive_group()
    beginning.add_argument("--start", type=Path, help="an adapter to go on from")
    beginning.add_argument("--rank", type=int, default=RANK, help="of a new adapter")
    parser.add_argument("--first-layer", type=float, default=1 / 3, help="the lowest to fit, or a share of the depth")
    parser.add_argument("--tokens", type=float, nargs="+", help="for each stage, the most to take from one file")
    parser.add_argument("--revise", type=int, default=0, help="tokens of each earlier file to mix into the last stage")
    parser.add_argument("--learning-rate", type=float, default=6e-4)
    parser.add_argument("--processes", type=int, default=1, help="on a CPU under Linux, one for each core is fastest")
    parser.add_argument("--output", type=Path, help="by default, the editor's folder in the package")
    given = parser.parse_args()
    if not (revision := given.revision or pinned_revision(given.model)):
        parser.error(f"{given.model} has no editor yet, so name the commit to pin it to, with --revision")
    output = given.output or folder_for(given.model)
    torch.manual_seed(0)
    if given.processes > 1:
        torch.set_num_threads(1)
    shape = {"rank": given.rank, "first_layer": given.first_layer}
    pupil = Pupil(given.model, revision, given.start, **shape, gpu=torch.cuda.is_available())
    staged = staged_lessons(pupil.encode, given.data, given.tokens or repeat(math.inf), given.revise)
    steps = [batch for lessons in staged for batch in batches(lessons)]
    print(f"{sum(map(len, staged))} messages, {sum(len(beginnings(batch)) for batch in steps)} tokens", flush=True)
    checkpoint, began, losses = cache_folder() / "fitting" / f"{output.name}.pt", time.monotonic(), []

    def report(step, loss):
        losses.append(loss)
        if len(losses) % 10 == 0:
            seconds = time.monotonic() - began
            print(f"step {step} of {len(steps)}: loss {sum(losses[-10:]) / 10:.3f}, {seconds:.0f} s", flush=True)

    pupil.fit(steps, given.learning_rate, checkpoint, report, given.processes)
    pupil.save(output)
    (output / BASE_CHECKSUM).write_text(f"{base_checksum(model_file(given.model, CONFIG, revision).parent)}\n")
    checkpoint.unlink(missing_ok=True)


if __name__ == "__main__":
    main()

"""Fit a base model's editor, a LoRA adapter in PEFT's format. A stopped run goes on from its last checkpoint."""

import argparse
import math
import random
import time
from itertools import repeat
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
    for lesson in random.Random(0).sample(lessons, len(lessons)):
        if (tokens := tokens + len(beginnings(lesson))) > most_tokens:
            return
        yield lesson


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
    steps = []
    for files, most in zip(stages(), given.tokens or repeat(math.inf), strict=False):
        samples = (sample_of(Course(pupil.encode).lessons(messages(path, given.data)), most) for path in files)
        steps += filter(None, batches([lesson for sample in samples for lesson in sample]))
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

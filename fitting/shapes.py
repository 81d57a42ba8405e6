"""Compare an adapter's rank, layers and epochs on a small model, by the loss on lessons that it was not fitted on."""

import argparse
import random
import tempfile
import time
from pathlib import Path
from statistics import fmean

import torch
from fit import staged_lessons

from retone.training.lessons import batches
from retone.training.lora import RANK, Pupil

MODEL, LEARNING_RATE = "HuggingFaceTB/SmolLM2-135M-Instruct", 1e-3
TOKENS = (0, 900, 900)  # of each file, in each stage
HELD_OUT = 0.2
SHAPES = [(RANK, 1 / 3, 1), (4 * RANK, 1 / 3, 1), (RANK, 0, 1), (RANK, 1 / 3, 2)]  # rank, first layer, epochs


def held_out_loss(data, rank, first_layer, epochs):
    torch.manual_seed(0)
    pupil = Pupil(MODEL, None, rank=rank, first_layer=first_layer, gpu=torch.cuda.is_available())
    lessons = [lesson for stage in staged_lessons(pupil.encode, data, TOKENS, 0) for lesson in stage]
    random.Random(0).shuffle(lessons)
    held = round(HELD_OUT * len(lessons))
    steps, began = [batch for epoch in range(epochs) for batch in batches(lessons[held:], epoch)], time.process_time()
    with tempfile.TemporaryDirectory() as folder:
        pupil.fit(steps, LEARNING_RATE, Path(folder, "checkpoint.pt"), lambda *_: None)
    seconds = time.process_time() - began
    with torch.no_grad():
        return fmean(pupil.loss(batch).item() for batch in batches(lessons[:held])), seconds


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"), help="the folder from `retone data`")
    given = parser.parse_args()
    for shape in SHAPES:
        loss, seconds = held_out_loss(given.data, *shape)
        print("rank {}, from layer {:.2f}, {} epochs:".format(*shape), f"loss {loss:.3f}, {seconds:.0f} s", flush=True)

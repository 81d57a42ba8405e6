"""Fit a base model's editor, a LoRA adapter in PEFT's format. A stopped run goes on from its last checkpoint."""

import argparse
import math
import random
import time
from itertools import repeat
from pathlib import Path

import peft
import torch
from course import Course
from int8_layers import quantise
from peft.helpers import disable_input_dtype_casting
from torch import nn

from examples import messages, stages
from retone.cache_folder import cache_folder
from retone.models import int8
from retone.models.editor_lines import PREAMBLE
from retone.models.editors import BASE_CHECKSUM, base_checksum, folder_for, pinned_revision
from retone.models.loading import load_pretrained
from retone.models.locating import CONFIG, model_file
from retone.models.tokens import Tokens

RANK = 16
TOKENS_A_STEP = 320
LAYERS = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]


def beginnings(lesson):
    return dict.fromkeys(row[:size] for row, _ in lesson for size in range(1, len(row) + 1))


def sample_of(lessons, most_tokens):
    tokens = 0
    for lesson in random.Random(0).sample(lessons, len(lessons)):
        if (tokens := tokens + len(beginnings(lesson))) > most_tokens:
            return
        yield lesson


def batches(lessons):
    batch, tokens = {}, {}
    for lesson in random.Random(0).sample(lessons, len(lessons)):
        if batch and len(tokens | beginnings(lesson)) > TOKENS_A_STEP:
            yield batch
            batch, tokens = {}, {}
        batch, tokens = batch | lesson, tokens | beginnings(lesson)
    yield batch


def loss_of(model, preamble, batch):
    """The batch goes through the model as one tree of tokens."""
    batch = {(preamble + row, token): weight for (row, token), weight in batch.items()}
    nodes = {row: node for node, row in enumerate(beginnings(batch))}
    visible = torch.eye(len(nodes), dtype=torch.bool)
    for row, node in nodes.items():
        visible[node] |= visible[nodes.get(row[:-1], node)]
    tokens, positions, asked, answers, weights = (
        torch.tensor(values, device=model.device)
        for values in (
            [[row[-1] for row in nodes]],
            [[len(row) - 1 for row in nodes]],
            [nodes[row] for row, _ in batch],
            [token for _, token in batch],
            list(batch.values()),
        )
    )
    mask = torch.where(visible, 0.0, -1e9)[None, None].to(model.device)
    has_bfloat16 = torch.cuda.is_available() or torch.cpu._is_avx512_bf16_supported()
    with torch.autocast(model.device.type, torch.bfloat16, enabled=has_bfloat16), disable_input_dtype_casting(model):
        found = model(tokens, attention_mask=mask, position_ids=positions, logits_to_keep=asked, use_cache=False)
    return nn.functional.cross_entropy(found.logits[0].float(), answers, reduction="none") @ weights / weights.sum()


def adapted_model(name, revision, start):
    """The upper two thirds of the layers are adapted, which spares the rest their backward pass."""
    # On a CPU, plain attention in bfloat16 is twice as fast as the fused kernel.
    base, tokenizer = load_pretrained(
        "causal", name, revision=revision, dtype=torch.bfloat16, attn_implementation="eager"
    )
    upper = list(range(base.config.num_hidden_layers // 3, base.config.num_hidden_layers))
    if start:
        model = peft.PeftModel.from_pretrained(base, start, is_trainable=True)
    else:
        config = peft.LoraConfig(r=RANK, lora_alpha=RANK, target_modules=LAYERS, layers_to_transform=upper)
        model = peft.get_peft_model(base, config)
    model.active_peft_config.base_model_name_or_path, model.active_peft_config.revision = name, revision
    if torch.cuda.is_available():
        model.to("cuda")
    elif int8.available():
        quantise(base)
    return model.float(), tokenizer


def fit(model, preamble, steps, learning_rate, checkpoint, processes):
    """Several processes take the steps in turn, and update one shared copy of the weights without waiting."""
    weights = nn.ParameterList(weight for weight in model.parameters() if weight.requires_grad).share_memory()
    optimizer = torch.optim.AdamW(weights, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    done = 0
    if checkpoint.exists():
        done, *states = torch.load(checkpoint)
        weights.load_state_dict(states[0])
        optimizer.load_state_dict(states[1])

    def take_steps(turn):
        began, losses = time.monotonic(), []
        for step in range(done + 1 + turn, len(steps) + 1, processes):
            optimizer.param_groups[0]["lr"] = learning_rate * min(step / 10, 1, 1.6 * (1.01 - step / len(steps)))
            loss = loss_of(model, preamble, steps[step - 1])
            loss.backward()
            nn.utils.clip_grad_norm_(weights, 1.0)
            optimizer.step()
            optimizer.zero_grad()
            losses.append(loss.item())
            if turn == 0 and len(losses) % 10 == 0:
                seconds = time.monotonic() - began
                print(f"step {step} of {len(steps)}: loss {sum(losses[-10:]) / 10:.3f}, {seconds:.0f} s", flush=True)
                torch.save((step, weights.state_dict(), optimizer.state_dict()), checkpoint.with_suffix(".new"))
                checkpoint.with_suffix(".new").replace(checkpoint)

    if processes == 1:
        take_steps(0)
    else:
        torch.multiprocessing.start_processes(take_steps, nprocs=processes, start_method="fork")


def save(model, folder):
    for weight in model.parameters():
        if weight.requires_grad:
            weight.data = weight.data.half()
    model.save_pretrained(folder, save_embedding_layers=False)
    (folder / "README.md").unlink()  # an empty model card


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="the base model's name on the hub")
    parser.add_argument("--revision", help="its commit. By default, the one that its editor is pinned to")
    parser.add_argument("--data", type=Path, default=Path("data"), help="the folder from `retone data`")
    parser.add_argument("--start", type=Path, help="an adapter to go on from")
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
    model, tokenizer = adapted_model(given.model, revision, given.start)

    def encode(text):
        return tuple(tokenizer.encode(text, add_special_tokens=False))

    steps = []
    for files, most in zip(stages(), given.tokens or repeat(math.inf), strict=False):
        samples = (sample_of(Course(encode).lessons(messages(path, given.data)), most) for path in files)
        steps += batches([lesson for sample in samples for lesson in sample])
    checkpoint = cache_folder() / "fitting" / f"{output.name}.pt"
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    fit(
        model,
        (Tokens(tokenizer, model.config).start_id, *encode(PREAMBLE)),
        steps,
        given.learning_rate,
        checkpoint,
        given.processes,
    )
    save(model, output)
    (output / BASE_CHECKSUM).write_text(f"{base_checksum(model_file(given.model, CONFIG, revision).parent)}\n")
    checkpoint.unlink(missing_ok=True)


if __name__ == "__main__":
    main()

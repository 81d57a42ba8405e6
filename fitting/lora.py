"""Fitting a low-rank adapter on lessons. A stopped run goes on from its last checkpoint.

A lesson is {(tokens so far, the right next token): weight}, for one text, whose rows share their beginnings.
"""

import argparse
import csv
import functools
import random
import time
from pathlib import Path

import torch
from torch import nn

from retone.cache_folder import cache_folder
from retone.models import int8
from retone.models.adapter import Adapter
from retone.models.engines.rotation import rotated
from retone.models.loading import load_pretrained, load_tokenizer

RANK = 8
TOKENS_A_STEP = 340
ANSWER_WEIGHT = 2.0  # of a verdict or a mark, beside one token of a rewrite


@functools.cache
def read(path):
    if not path.exists():
        return []
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def edited(text, edits):
    for start, end, new in reversed(edits):
        text = text[:start] + new + text[end:]
    return text


def beginnings(lesson):
    return dict.fromkeys(row[:size] for row, _ in lesson for size in range(1, len(row) + 1))


def batches(all_lessons, epochs):
    rng, batch = random.Random(0), {}
    for _ in range(epochs):
        for lesson in rng.sample(all_lessons, len(all_lessons)):
            batch |= lesson
            if len(beginnings(batch)) >= TOKENS_A_STEP:
                yield batch
                batch = {}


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
    logits = model(tokens, attention_mask=mask, position_ids=positions, logits_to_keep=asked, use_cache=False).logits
    return nn.functional.cross_entropy(logits[0], answers, reduction="none") @ weights / weights.sum()


class Int8Product(torch.autograd.Function):
    """A frozen layer in rotated int8, forward and backward, which on a CPU is far faster than float32."""

    @staticmethod
    def forward(context, inputs, forward, backward):
        context.backward_layer = backward
        return forward(rotated(inputs))

    @staticmethod
    def backward(context, gradient):
        return context.backward_layer(rotated(gradient)), None, None


class Frozen(nn.Module):
    def __init__(self, layer, *, needs_gradient):
        super().__init__()
        weights = [layer.weight, layer.weight.T] if needs_gradient else [layer.weight]
        self.layers = [int8.Int8Linear(rotated(weight), None) for weight in weights]
        for packed, weight in zip(self.layers, weights, strict=True):
            packed(weight[:1])  # packs it now, which frees the float32 copy

    def forward(self, inputs):
        return Int8Product.apply(inputs, self.layers[0], self.layers[-1])


class Adapted(nn.Module):
    def __init__(self, layer, shape):
        super().__init__()
        self.layer = layer
        self.down = nn.Parameter(torch.randn(RANK, shape[1]) / shape[1] ** 0.5)
        self.up = nn.Parameter(torch.zeros(shape[0], RANK))

    def forward(self, inputs):
        return torch.addmm(self.layer(inputs)[0], inputs[0] @ self.down.T, self.up.T)[None]


def adapt(model, quantise):
    """Adapt the upper two thirds of the layers, which spares the rest their backward pass."""
    adapted, lowest = {}, model.config.num_hidden_layers // 3
    for name in [name for name, layer in model.named_modules() if isinstance(layer, nn.Linear)]:
        layer, is_head = model.get_submodule(name), name == "lm_head"
        shape, upper = layer.weight.shape, is_head or int(name.split(".")[2]) >= lowest
        layer = Frozen(layer, needs_gradient=upper) if quantise else layer
        if upper and not is_head:
            layer = adapted[name] = Adapted(layer, shape)
        model.set_submodule(name, layer)
    return adapted


def parser_for(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--learning-rate", type=float, default=1e-3)
    parser.add_argument("--output", type=Path)
    return parser


def encoder(model):
    tokenizer = load_tokenizer(model)
    return lambda text: tuple(tokenizer.encode(text, add_special_tokens=False))


def fit(arguments, preamble, course, output, *, again=False):
    """With `again`, start from the adapter that is at `output`."""
    torch.manual_seed(0)
    model, tokenizer = load_pretrained("causal", arguments.model)
    gpu = torch.cuda.is_available()
    adapted = adapt(model, quantise=not gpu and int8.available())
    model.to("cuda" if gpu else "cpu")
    preamble = (tokenizer.bos_token_id, *tokenizer.encode(preamble, add_special_tokens=False))
    if again:
        for name, (down, up) in Adapter.read(output).factors.items():
            size = down.norm(dim=1)
            adapted[name].down.data.copy_(down / size[:, None])
            adapted[name].up.data.copy_(up * size)
    steps = list(batches(course, arguments.epochs))
    weights = nn.ParameterList(weight for layer in adapted.values() for weight in (layer.down, layer.up))
    optimizer = torch.optim.AdamW(weights, betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    checkpoint, done = cache_folder() / "fitting" / f"{output.parent.name}-{output.stem}.pt", 0
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    if checkpoint.exists():
        done, *states = torch.load(checkpoint)
        weights.load_state_dict(states[0])
        optimizer.load_state_dict(states[1])
    began, losses = time.monotonic(), []
    for step, batch in enumerate(steps[done:], done + 1):
        optimizer.param_groups[0]["lr"] = arguments.learning_rate * min(step / 10, 1, 1.5 * (1.01 - step / len(steps)))
        loss = loss_of(model, preamble, batch)
        loss.backward()
        nn.utils.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
        if step % 20 == 0:
            print(
                f"step {step} of {len(steps)}: loss {sum(losses[-20:]) / 20:.3f}, {time.monotonic() - began:.0f} s",
                flush=True,
            )
            torch.save((step, weights.state_dict(), optimizer.state_dict()), checkpoint.with_suffix(".new"))
            checkpoint.with_suffix(".new").replace(checkpoint)
    output.parent.mkdir(parents=True, exist_ok=True)
    Adapter({name: (layer.down.data.cpu(), layer.up.data.cpu()) for name, layer in adapted.items()}).write(output)
    checkpoint.unlink(missing_ok=True)

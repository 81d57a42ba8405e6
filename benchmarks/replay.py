"""Speed on a GPU that cannot fetch the model: random weights of its shape do the work of a run recorded elsewhere.

    python benchmarks/replay.py record data/yelp/dev.tsv run.pt --preset fast --limit 256
    python benchmarks/replay.py replay data/yelp/dev.tsv run.pt --preset fast --limit 256

Every pass is computed, and its logits are then replaced by the recorded ones, so the run makes the same drafts and
checks. The prompt writes as many tokens as its source has. With the real weights at hand, use `retone bench speed`.
"""

import argparse
import time
from collections import defaultdict
from itertools import groupby
from pathlib import Path

import torch
import transformers

from retone import Request, Retoner
from retone.evaluation.bench import rival
from retone.evaluation.datasets import read_sources
from retone.models.engines import onnx_runtime, transformers_model
from retone.models.loading import load_config, load_tokenizer

KEPT, PRIME = 48, 2**31 - 1  # log-probabilities for each node


def wrap_passes(wrapper):
    """`wrapper` is given each pass's logits, its tokens, and a checksum of the path to each, with and without it."""

    def wrapped(opened):
        def open_pass(engine, adapter):
            real, sums = opened(engine, adapter), torch.zeros(engine.sizes.tree, dtype=torch.long, device=engine.device)

            def run(tokens, positions, visible, wanted):
                mixed, total = tokens * 4099 + positions + 1, visible.shape[1]
                sums[total - len(tokens) : total] = own = mixed * mixed % PRIME * mixed % PRIME
                paths = (visible * sums[:total]).sum(1)
                logits = real(tokens, positions, visible, wanted)
                return wrapper(logits, tokens[wanted], paths[wanted], (paths - own)[wanted])

            return run

        return open_pass

    for engine in (onnx_runtime.OnnxEngine, transformers_model.TransformersEngine):
        engine.open = wrapped(engine.open)


def record(arguments, requests):
    after, children = {}, defaultdict(set)

    def note(logits, tokens, paths, parents):
        after.update(zip(paths.tolist(), logits.log_softmax(1).half(), strict=True))
        for parent, token in zip(parents.tolist(), tokens.tolist(), strict=True):
            children[parent].add(token)
        return logits

    wrap_passes(note)
    retoner = Retoner(preset=arguments.preset, device="cpu")
    outputs, paths = [result.output for result in retoner.run(requests)], sorted(after)
    answers = retoner.setup_for(()).editor_guides[0].editor.model.answers
    listed = [[*{*answers, *children[path]}, *after[path].float().topk(KEPT).indices.tolist()][:KEPT] for path in paths]
    values = torch.stack([after[path][tokens] for path, tokens in zip(paths, listed, strict=True)])
    torch.save((outputs, torch.tensor(paths), torch.tensor(listed, dtype=torch.int32), values), arguments.run)


def random_model(_kind, name, dtype):
    with torch.device("cuda"):
        model = transformers.AutoModelForCausalLM.from_config(load_config(name), dtype=dtype)
    return model.eval(), load_tokenizer(name)


def play_back(run):
    """From now on, models are random and passes give the recorded logits. Returns the recorded outputs."""
    outputs, *tables = torch.load(run)
    known, listed, values = (table.cuda() for table in tables)

    def recall(logits, _tokens, paths, _parents):
        rows = torch.searchsorted(known, paths).clamp(max=len(known) - 1)
        tokens, own = listed[rows].long(), values[rows].float()
        rest = 1 - logits.zero_().scatter_(1, tokens, own.exp()).sum(1, keepdim=True)
        return logits.copy_((rest.clamp(min=1e-9) / logits.shape[1]).log()).scatter_(1, tokens, own)

    wrap_passes(recall)
    transformers_model.load_pretrained = rival.load_pretrained = random_model
    return outputs


def time_run(number, arguments, requests, together):
    """The first third of the rows warms up, and the rest are timed."""
    outputs, first = play_back(arguments.run), len(requests) // 3
    retoner = Retoner(preset=arguments.preset, device="cuda")
    list(retoner.run(requests[:first]))
    together.wait()
    began, requests = time.perf_counter(), requests[first:]
    same = sum(result.output == old for result, old in zip(retoner.run(requests), outputs[first:], strict=True))
    together.wait()
    rate = together.parties * len(requests) / (time.perf_counter() - began)
    if number == 0:
        print(f"{arguments.preset}, {together.parties} at once: {rate:.1f} sentences a second")
        print(f"{same} of {len(requests)} as recorded, in {torch.cuda.max_memory_reserved() / 1e9:.1f} GB each")
    if together.parties == 1:
        time_rival(retoner.settings.models.guide, requests)


def replay(arguments, requests):
    """Each process does all the rows."""
    together = torch.multiprocessing.get_context("spawn").Barrier(arguments.processes, timeout=600)
    torch.multiprocessing.spawn(time_run, (arguments, requests, together), arguments.processes)


def time_rival(name, requests):
    prompted = rival.Rival(name, "cuda")
    rival._SPARE_TOKENS, prompted._stops = 1 - len(prompted._tokenizer.encode("\nPositive:")), None
    for rival._BATCH in (128, 128, 512, 512):  # the second of each has met its shapes before
        began = time.perf_counter()
        for target, own in groupby(sorted(requests, key=lambda one: one.to), lambda one: one.to):
            prompted.rewrite([request.text for request in own], target)
        rate = len(requests) / (time.perf_counter() - began)
        print(f"the prompt, {rival._BATCH} at once: {rate:.1f} sentences a second")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=["record", "replay"])
    parser.add_argument("table", type=Path)
    parser.add_argument("run", type=Path)
    parser.add_argument("--preset", default="default")
    parser.add_argument("--limit", type=int)
    parser.add_argument("--processes", type=int, default=1, help="that share the GPU")
    given = parser.parse_args()
    sources = read_sources(given.table)[: given.limit]
    {"record": record, "replay": replay}[given.step](given, [Request(s.text, s.target, s.row) for s in sources])

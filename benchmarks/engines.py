"""One model, one prompt and greedy decoding on each engine: seconds a sentence, and the outputs for reading.

    python benchmarks/engines.py ENGINE SPLIT.tsv EXAMPLES.tsv OUTPUTS.txt

SPLIT.tsv has `text` and `target`, and EXAMPLES.tsv has negative `text`s with a positive `rewrite`. retone needs none of
the other engines: install ctranslate2, torchao or gguf for their rows, and put llama.cpp's programs on the PATH.

llama.cpp was build 6191's server, with its CPU kernels compiled for the processor. `llama-cpp-python` offers pip no
wheel, so it would need a compiler on each user's machine, as compiled torchao would.
"""

import copy
import csv
import json
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import torch
import transformers

from retone.cache_folder import cache_folder
from retone.drafters.beams import Order, write_lines
from retone.models.engines import load_engine
from retone.models.engines.transformers_model import cache_name
from retone.models.language_model import LanguageModel
from retone.models.runtime import Runtime

MODEL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
BATCH, SPARE_TOKENS, PORT = 16, 16, 8791
SLOTS = 4  # of llama.cpp's server, each of which reads the examples for itself
TOKENIZER = transformers.AutoTokenizer.from_pretrained(MODEL, padding_side="left")


def read(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def prompt(examples, target):
    """What all rows share, and the form of a row's own part."""
    old, sides = ("negative", ("text", "rewrite")) if target == "positive" else ("positive", ("rewrite", "text"))
    shown = "".join(f"\n\n{old.title()}: {row[sides[0]]}\n{target.title()}: {row[sides[1]]}" for row in examples)
    task = f"Each {old} sentence is rewritten to be {target}, changing as few words as possible."
    return f"{task}{shown}\n\n{old.title()}:", f" {{}}\n{target.title()}:"


def longest(owns):
    return max(len(TOKENIZER.encode(own)) for own in owns) + SPARE_TOKENS


@contextmanager
def retone_engine(precision):
    engine = load_engine(MODEL, Runtime.choose("cpu", precision))

    def write(shared, owns):
        model = LanguageModel(engine, preamble=shared)
        orders = [Order(model.encode(own), longest([own])) for own in owns]
        return ["".join(lines) for lines in write_lines(model, orders)]

    yield write


@contextmanager
def transformers_engine(torchao_config=None):
    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32).eval()
    if torchao_config:
        from torchao import quantization

        quantization.quantize_(model, getattr(quantization, torchao_config)())
    stops = [token for token in range(len(TOKENIZER)) if "\n" in TOKENIZER.decode(token)] + [TOKENIZER.eos_token_id]

    @torch.no_grad()
    def write(shared, owns):
        lead = TOKENIZER(shared, return_tensors="pt").input_ids
        first, lines = model(lead, logits_to_keep=1)[cache_name(model)], []
        for start in range(0, len(owns), BATCH):
            own = TOKENIZER(owns[start : start + BATCH], padding=True, return_tensors="pt")
            leads, cache = lead.expand(len(own.input_ids), -1), copy.deepcopy(first)
            cache.batch_repeat_interleave(len(leads))
            ids, mask = torch.cat([leads, own.input_ids], 1), torch.cat([torch.ones_like(leads), own.attention_mask], 1)
            limits = {"eos_token_id": stops, "max_new_tokens": own.input_ids.shape[1] + SPARE_TOKENS}
            done = model.generate(ids, attention_mask=mask, do_sample=False, **limits, **{cache_name(model): cache})
            lines += TOKENIZER.batch_decode(done[:, ids.shape[1] :], skip_special_tokens=True)
        return lines

    yield write


@contextmanager
def ctranslate2_engine():
    import ctranslate2

    folder = cache_folder() / "engines" / "ctranslate2"
    if not folder.exists():
        ctranslate2.converters.TransformersConverter(MODEL).convert(str(folder), quantization="int8")
    generator = ctranslate2.Generator(str(folder), compute_type="int8", intra_threads=torch.get_num_threads())
    stops = [token for token in range(len(TOKENIZER)) if "\n" in TOKENIZER.decode(token)] + [TOKENIZER.eos_token_id]

    def write(shared, owns):
        results = generator.generate_batch(
            [TOKENIZER.tokenize(own) for own in owns],
            static_prompt=TOKENIZER.tokenize(shared),
            max_batch_size=BATCH,
            max_length=longest(owns),
            end_token=stops,
            include_prompt_in_result=False,
        )
        return [TOKENIZER.decode(result.sequences_ids[0]) for result in results]

    yield write


def write_gguf(path):
    import gguf

    model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float16)
    config, writer = model.config, gguf.GGUFWriter(path, "llama")
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(TOKENIZER.convert_ids_to_tokens(list(range(config.vocab_size))))
    ids = range(config.vocab_size)
    writer.add_token_types([gguf.TokenType(3 if i in TOKENIZER.added_tokens_decoder else 1) for i in ids])  # 3: control
    writer.add_token_merges([" ".join(m) for m in json.loads(TOKENIZER.backend_tokenizer.to_str())["model"]["merges"]])
    writer.add_eos_token_id(TOKENIZER.eos_token_id)
    writer.add_add_bos_token(False)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, weight in model.named_parameters():
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates neighbouring features, not a head's two halves
            weight = weight.view(config.num_attention_heads, 2, -1, weight.shape[1]).transpose(1, 2).flatten(0, 2)
        values = weight.detach() if weight.dim() > 1 else weight.detach().float()
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)), values.numpy())
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def ask(route, body=None):
    request = urllib.request.Request(f"http://127.0.0.1:{PORT}/{route}", body and json.dumps(body).encode())
    return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).read().decode()


@contextmanager
def llama_server(kind, flags):
    with tempfile.TemporaryDirectory() as folder:
        whole, small, log = (Path(folder, name) for name in ("f16.gguf", "small.gguf", "log"))
        write_gguf(whole)
        subprocess.run(["llama-quantize", whole, small, kind], check=True, capture_output=True)
        command = f"--port {PORT} {flags} --device none -t {torch.get_num_threads()}".split()
        with log.open("w") as file, subprocess.Popen(["llama-server", "-m", small, *command], stderr=file) as server:
            try:
                while "model loaded" not in log.read_text() and server.poll() is None:
                    time.sleep(0.5)
                time.sleep(1)
                yield
            finally:
                server.terminate()


@contextmanager
def llama_cpp_engine(kind):
    def write(shared, owns):
        body = {"temperature": 0, "stop": ["\n"], "n_predict": longest(owns)}
        for slot in range(SLOTS):
            ask("completion", {**body, "prompt": shared, "n_predict": 1, "id_slot": slot})
        replies = json.loads(ask("completion", {**body, "prompt": [shared + own for own in owns]}))
        return [reply["content"] for reply in replies]

    with llama_server(kind, f"-np {SLOTS} -c {SLOTS * 256}"):
        yield write


ENGINES = {
    "transformers": transformers_engine,
    "torchao-int8": partial(transformers_engine, "Int8DynamicActivationInt8WeightConfig"),
    "ctranslate2-int8": ctranslate2_engine,
    "llama.cpp-q8": partial(llama_cpp_engine, "Q8_0"),
    "llama.cpp-q4": partial(llama_cpp_engine, "Q4_0"),
    "retone-fp32": partial(retone_engine, "fp32"),
    "retone-onnx": partial(retone_engine, "auto"),
}


def main(engine, split, examples, destination):
    rows, pairs = read(split), [row for row in read(examples) if row.get("target", "positive") == "positive"]
    with ENGINES[engine]() as write:
        began = time.perf_counter()
        for target in ("positive", "negative"):
            group = sorted((row for row in rows if row["target"] == target), key=lambda row: len(row["text"]))
            shared, own = prompt(pairs, target)
            for row, line in zip(group, write(shared, [own.format(row["text"]) for row in group]), strict=True):
                row["output"] = line.split("\n")[0].strip()
        print(f"{engine}: {(time.perf_counter() - began) / len(rows):.2f} s a sentence")
    Path(destination).write_text("".join(row["output"] + "\n" for row in rows), "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])

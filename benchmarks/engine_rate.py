"""Tokens a second through the transformers engine, for a model of the default drafter's shape with random weights.

python benchmarks/engine_rate.py cuda
"""

import random
import sys
import tempfile
import time

import torch
import transformers
from tokenizers import Tokenizer, models

from retone.models.engines import load_engine
from retone.models.language_model import LanguageModel
from retone.models.runtime import Runtime

SHAPE = {"hidden_size": 2048, "intermediate_size": 8192, "num_hidden_layers": 24, "num_attention_heads": 32}
VOCABULARY, LENGTH, BEAMS = 49152, 24, 32


def main(device):
    with tempfile.TemporaryDirectory() as folder:
        config = transformers.LlamaConfig(vocab_size=VOCABULARY, tie_word_embeddings=True, **SHAPE)
        with torch.device(device):
            transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)
        words = Tokenizer(models.WordLevel({str(token): token for token in range(VOCABULARY)}, unk_token="0"))
        transformers.PreTrainedTokenizerFast(tokenizer_object=words, bos_token="1").save_pretrained(folder)
        model = LanguageModel(load_engine(folder, Runtime.choose(device)))
    rng = random.Random(0)
    for label in ("warm-up", "timed"):
        rows = [tuple(rng.choices(range(VOCABULARY), k=LENGTH)) for _ in range(256)]
        began = time.perf_counter()
        model.score(rows)
        scored = time.perf_counter()
        model.clear()
        for size in range(1, LENGTH + 1):
            model.following([row[:size] for row in rows[:BEAMS]]).cpu()
        scoring, decoding = len(rows) * LENGTH / (scored - began), BEAMS * LENGTH / (time.perf_counter() - scored)
        print(f"{label}: {scoring:,.0f} tokens a second scored, {decoding:,.0f} decoded in {BEAMS} beams")


if __name__ == "__main__":
    main(sys.argv[1])

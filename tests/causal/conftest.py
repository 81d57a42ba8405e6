"""Fixtures for what runs on a causal LM's own tokens: MuCoLa and generation."""

import random
import shutil

import pytest
import tiny
import torch
import transformers

from retone.models.style_folder import MUCOLA_FOLDER, StyleFolder
from retone.training.bases import embedding_reader
from retone.training.fit import fit


@pytest.fixture(scope="session")
def writer(tmp_path_factory, tiny_models):
    """The folder of a tiny GPT-2 that has learnt the language of reviews."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny_models["causal"])
    dropout = dict.fromkeys(("resid_pdrop", "embd_pdrop", "attn_pdrop"), 0.0)
    model = transformers.AutoModelForCausalLM.from_pretrained(tiny_models["causal"], **dropout)
    rng = random.Random(0)
    texts = [text for label in tiny.WORDS for text in tiny.sentences(label, 100, rng) if text.endswith(".")]
    optimizer = torch.optim.Adam(model.parameters(), 1e-2)
    for _ in range(100):
        rows = tokenizer([" ".join(rng.sample(texts, 4)) for _ in range(8)], truncation=True, max_length=19).input_ids
        ids = torch.tensor([[tokenizer.bos_token_id, *row] for row in rows])
        model(input_ids=ids, labels=ids).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    return tiny.save(tmp_path_factory.mktemp("writer"), model, tokenizer)


@pytest.fixture(scope="session")
def mucola_style(tmp_path_factory, tiny_style, writer):
    """`tiny_style`, with what `retone train --mucola` adds."""
    folder = shutil.copytree(tiny_style, tmp_path_factory.mktemp("mucola") / "style")
    torch.manual_seed(0)
    model, tokenizer = embedding_reader(writer, ["negative", "positive"], "cpu")
    rng = random.Random(0)
    rows = [(text, n) for n, label in enumerate(["negative", "positive"]) for text in tiny.sentences(label, 200, rng)]
    ids = tokenizer([text for text, _ in rows]).input_ids
    fit(model, ids, [label for _, label in rows], pad_id=0, epochs=2, learning_rate=1e-3)
    tiny.save(folder / MUCOLA_FOLDER, model, tokenizer)
    StyleFolder(path=folder, mucola_lm=writer).write()
    return str(folder)

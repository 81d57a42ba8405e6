"""The untrained classifiers that training starts from."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import transformers

from retone.models.loading import load_pretrained, load_tokenizer, while_loading
from retone.models.locating import cache_first, locate
from retone.training.fit import freeze_lower_layers

FROZEN_SHARE = 1 / 3


def pretrained_classifier(base: str, names: Sequence[str], device: str, *, whole: bool = False) -> tuple[Any, Any]:
    """(model, tokenizer): `base` with an output layer for these labels. Its lowest layers train only if `whole`."""
    tokenizer, load = _tokenizer(base), transformers.AutoModelForSequenceClassification.from_pretrained
    with while_loading(base, "a model to train from"):
        labels = _label_config(names, tokenizer)
        model = cache_first(load, locate(base), **labels, ignore_mismatched_sizes=True, dtype="float32")
    if not whole:
        freeze_lower_layers(model, FROZEN_SHARE)
    return model.to(device), tokenizer


def embedding_reader(lm: str, names: Sequence[str], device: str) -> tuple[Any, Any]:
    """(model, tokenizer): a small encoder over a causal LM's frozen input embeddings, which is what MuCoLa needs.

    ELECTRA's architecture projects wide embeddings down to a narrow encoder, so a pass and its gradient cost about a
    fiftieth of the LM's own.
    """
    tokenizer, table = _tokenizer(lm), load_pretrained("encoder", lm)[0].get_input_embeddings().weight
    config = transformers.ElectraConfig(
        vocab_size=table.shape[0],
        embedding_size=table.shape[1],
        hidden_size=192,
        intermediate_size=384,
        num_hidden_layers=2,
        num_attention_heads=4,
        type_vocab_size=1,
        **_label_config(names, tokenizer),
    )
    model = transformers.ElectraForSequenceClassification(config)
    model.get_input_embeddings().requires_grad_(False).weight.copy_(table)
    return model.to(device), tokenizer


def _tokenizer(name: str) -> Any:
    tokenizer = load_tokenizer(name)
    if tokenizer.pad_token is None:
        tokenizer.pad_token = tokenizer.eos_token
    return tokenizer


def _label_config(names: Sequence[str], tokenizer: Any) -> dict[str, Any]:
    return {
        "id2label": dict(enumerate(names)),
        "label2id": {name: index for index, name in enumerate(names)},
        "problem_type": "single_label_classification",
        "pad_token_id": tokenizer.pad_token_id,
    }

"""The untrained classifiers that training starts from."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import transformers

from retone.errors import ModelError
from retone.training.fit import freeze_lower_layers

FROZEN_SHARE = 1 / 3


def pretrained_classifier(base: str, names: Sequence[str], device: str, *, whole: bool = False) -> tuple[Any, Any]:
    """(model, tokenizer): `base` with an output layer for these labels. Its lowest layers train only if `whole`."""
    with _loading(base):
        tokenizer = _tokenizer(base)
        model = transformers.AutoModelForSequenceClassification.from_pretrained(
            base, **_label_config(names, tokenizer), ignore_mismatched_sizes=True, dtype="float32"
        )
    if not whole:
        freeze_lower_layers(model, FROZEN_SHARE)
    return model.to(device), tokenizer


def embedding_reader(lm: str, names: Sequence[str], device: str) -> tuple[Any, Any]:
    """(model, tokenizer): a small encoder over a causal LM's frozen input embeddings, which is what MuCoLa needs.

    ELECTRA's architecture projects wide embeddings down to a narrow encoder, so a pass and its gradient cost about a
    fiftieth of the LM's own.
    """
    with _loading(lm):
        tokenizer = _tokenizer(lm)
        table = transformers.AutoModel.from_pretrained(lm, dtype="float32").get_input_embeddings().weight.detach()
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
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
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


@contextmanager
def quietly() -> Iterator[None]:
    """Hide transformers' progress bars, and its warning about an untrained output layer, which is expected here."""
    logging = transformers.utils.logging
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars:
            logging.enable_progress_bar()


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        with quietly():
            yield
    except (OSError, ValueError, RuntimeError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"Cannot load '{name}' to train from: {cause}") from error

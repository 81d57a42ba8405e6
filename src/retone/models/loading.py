"""Loading a model from the hub or a folder, with errors that say what to do."""

from __future__ import annotations

import copy
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import torch

from retone.errors import NO_MEMORY, ModelError, RetoneError, lacks_memory
from retone.models.locating import cache_first, is_adapter, locate, model_file, safetensors_of
from retone.models.peft_adapters import PeftAdapter
from retone.progress import loading

Kind = Literal["classifier", "masked", "causal", "encoder"]

_AUTO_CLASSES = {
    "classifier": ("AutoModelForSequenceClassification", "a text classifier"),
    "masked": ("AutoModelForMaskedLM", "a masked language model"),
    "causal": ("AutoModelForCausalLM", "a causal language model"),
    "encoder": ("AutoModel", "a text encoder"),
}


def load_pretrained(
    kind: Kind,
    name: str | Path,
    *,
    revision: str | None = None,
    trust_remote_code: bool = False,
    dtype: torch.dtype = torch.float32,
    **overrides: Any,
) -> tuple[Any, Any]:
    """A frozen model and its tokenizer. `overrides` change the model's configuration."""
    import transformers

    class_name, description = _AUTO_CLASSES[kind]
    name = locate(str(name), revision)
    with while_loading(name, description):
        adapter = PeftAdapter.find(name, revision) if is_adapter(name, revision) else None
        if adapter and kind == "classifier":
            overrides = {**adapter.labels(), "ignore_mismatched_sizes": True, **overrides}
        model, report = cache_first(
            getattr(transformers, class_name).from_pretrained,
            adapter.base if adapter else name,
            revision=adapter.base_revision if adapter else revision,
            trust_remote_code=trust_remote_code,
            dtype=dtype,
            output_loading_info=True,
            **overrides,
        )
        model = adapter.merged_into(model) if adapter else model
    absent = {*report["missing_keys"], *(key for key, *_ in report["mismatched_keys"] if adapter)}
    absent -= adapter.whole_layers.keys() if adapter else set()
    if missing := sorted(key for key in absent if kind != "encoder" or "pooler" not in key):
        remedy = " Fit one with `retone train --base`." if kind == "classifier" else ""
        raise ModelError(f"{name} is not {description}: it has no weights for {missing[0]}.{remedy}")
    return model.eval().requires_grad_(False), load_tokenizer(name, revision, trust_remote_code)


def own_copy(model: Any, tokenizer: Any) -> tuple[Any, Any]:
    """A frozen float32 copy of a model that the user has loaded, so that their own object is never changed."""
    model = copy.deepcopy(model)
    model = model.merge_and_unload() if hasattr(model, "merge_and_unload") else model
    if tokenizer is None and not model.name_or_path:
        raise ModelError("The model does not say where its tokenizer is. Pass the pair (model, tokenizer).")
    tokenizer = load_tokenizer(model.name_or_path) if tokenizer is None else copy.deepcopy(tokenizer)
    return model.float().eval().requires_grad_(False), tokenizer


def load_config(name: str) -> Any:
    """A causal language model's configuration. This downloads no weights."""
    import transformers

    name = locate(name)
    with while_loading(name, _AUTO_CLASSES["causal"][1]):
        source = PeftAdapter.find(name, None).base if is_adapter(name) else name
        return cache_first(transformers.AutoConfig.from_pretrained, source, trust_remote_code=False)


def load_tokenizer(name: str, revision: str | None = None, trust_remote_code: bool = False) -> Any:
    import transformers

    def load(name: str, **options: Any) -> Any:
        return _checked(name, transformers.AutoTokenizer.from_pretrained(name, **options))

    name = locate(name, revision)
    with while_loading(name, "a model with a tokenizer"):
        if is_adapter(name, revision) and not model_file(name, "tokenizer_config.json", revision):
            adapter = PeftAdapter.find(name, revision)
            name, revision = adapter.base, adapter.base_revision
        return cache_first(load, name, revision=revision, trust_remote_code=trust_remote_code)


def weight_files(name: str) -> list[Path]:
    """A causal language model's safetensors, if it has them. The hub's bar shows the size of any download."""
    name = locate(name)
    with _explained(name, _AUTO_CLASSES["causal"][1]):
        return [] if is_adapter(name) else safetensors_of(name)


def _checked(name: str, tokenizer: Any) -> Any:
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ModelError(f"{name} has no tokenizer files. Save the tokenizer beside the model.")
    return tokenizer


@contextmanager
def while_loading(name: str, description: str) -> Iterator[None]:
    # Otherwise transformers asks a hosted service to convert .bin files.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    with _explained(name, description), quietly():
        yield


@contextmanager
def _explained(name: str, description: str) -> Iterator[None]:
    try:
        with loading(name):
            yield
    except RetoneError:
        raise
    except Exception as error:  # transformers, the hub client and safetensors each raise their own kinds
        raise ModelError(f"Cannot load {name} as {description}: {_explain(name, error)}") from error


@contextmanager
def quietly() -> Iterator[None]:
    """Hide transformers' load report and weights bar. The hub's download bars stay."""
    from huggingface_hub.utils.tqdm import are_progress_bars_disabled, enable_progress_bars
    from transformers.utils import logging as hf

    verbosity, bars, hub_bars = hf.get_verbosity(), hf.is_progress_bar_enabled(), not are_progress_bars_disabled()
    hf.set_verbosity_error()
    if bars:
        hf.disable_progress_bar()
        if hub_bars:
            enable_progress_bars()
    try:
        yield
    finally:
        hf.set_verbosity(verbosity)
        if bars and hub_bars:
            hf.enable_progress_bar()


def _explain(name: str, error: Exception) -> str:
    if lacks_memory(error):
        return NO_MEMORY
    cause = " ".join(str(error).split())
    if "trust_remote_code" in cause:
        return "it needs code from its own repository. If you trust that code, pass --trust-remote-code."
    if Path(name).is_dir() or not isinstance(error, OSError):
        return cause[:300]
    return (
        f"{cause[:200].rstrip('. ')}. Check the name, the revision and your connection; set HF_TOKEN for a private "
        "model; or download it elsewhere and pass its folder."
    )

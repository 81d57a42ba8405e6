"""Loading a model from the hub or a folder, with errors that say what to do."""

from __future__ import annotations

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import torch

from retone.errors import ModelError
from retone.settings.presets import built_in_models

Kind = Literal["classifier", "masked", "causal", "encoder"]

_AUTO_CLASSES = {
    "classifier": ("AutoModelForSequenceClassification", "a text classifier"),
    "masked": ("AutoModelForMaskedLM", "a masked language model"),
    "causal": ("AutoModelForCausalLM", "a causal language model"),
    "encoder": ("AutoModel", "a text encoder"),
}
log = logging.getLogger("retone")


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

    name = _locate(str(name), revision)
    class_name, description = _AUTO_CLASSES[kind]
    hub = {"revision": revision, "trust_remote_code": trust_remote_code}
    with _loading(name, description):
        model, report = getattr(transformers, class_name).from_pretrained(
            name, dtype=dtype, output_loading_info=True, **hub, **overrides
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, **hub)
    missing = sorted(key for key in report["missing_keys"] if kind != "encoder" or "pooler" not in key)
    if missing:
        remedy = " Fit one with `retone train --base`." if kind == "classifier" else ""
        raise ModelError(f"{name} is not {description}: it has no weights for {missing[0]}.{remedy}")
    return model.eval().requires_grad_(False), _checked(name, tokenizer)


def load_config(name: str) -> Any:
    """A causal language model's configuration. This downloads no weights."""
    import transformers

    name = _locate(name, None)
    with _loading(name, _AUTO_CLASSES["causal"][1]):
        return transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)


def load_tokenizer(name: str) -> Any:
    import transformers

    name = _locate(name, None)
    with _loading(name, _AUTO_CLASSES["causal"][1]):
        return _checked(name, transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False))


def weight_files(name: str) -> list[Path]:
    """A causal language model's safetensors, if it has them. The hub's bar shows the size of any download."""
    name = _locate(name, None)
    with _loading(name, _AUTO_CLASSES["causal"][1]):
        index = model_file(name, "model.safetensors.index.json")
        parts = set(json.loads(index.read_bytes())["weight_map"].values()) if index else {"model.safetensors"}
        return [file for part in sorted(parts) if (file := model_file(name, part))]


def model_file(name: str, file: str, revision: str | None = None) -> Path | None:
    """One file of a model, from its folder or the hub."""
    from transformers.utils import cached_file

    lenient = {"_raise_exceptions_for_missing_entries": False, "_raise_exceptions_for_connection_errors": False}
    found = cached_file(_locate(name, revision), file, revision=revision, **lenient)
    return Path(found) if found else None


def _checked(name: str, tokenizer: Any) -> Any:
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise ModelError(f"{name} has no tokenizer files. Save the tokenizer beside the model.")
    return tokenizer


@contextmanager
def _loading(name: str, description: str) -> Iterator[None]:
    try:
        with _quietly():
            yield
    except Exception as error:  # transformers, the hub client and safetensors each raise their own kinds
        raise ModelError(f"Cannot load {name} as {description}: {_explain(name, error)}") from error


def _locate(name: str, revision: str | None) -> str:
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    path = Path(name).expanduser()
    if path.exists() and name in built_in_models():  # transformers would take whatever lies at that path
        with _loading(name, "a model"):
            return str(snapshot_download(name, revision=revision, allow_patterns=["*.json", "*.txt", "*.safetensors"]))
    if path.is_dir():
        if not (path / "config.json").is_file():
            raise ModelError(f"The folder {name} holds no model: it has no config.json.")
        return str(path)
    if path.exists() or path.is_absolute() or name.startswith((".", "~")) or name.count("/") > 1 or not name.strip():
        raise ModelError(f"There is no model folder {name!r}.")
    try:
        cached = try_to_load_from_cache(name, "config.json", revision=revision)
    except ValueError as error:
        raise ModelError(f"{name!r} is neither a folder nor a model's name on the Hugging Face hub.") from error
    if not cached:
        log.info("Downloading %s (first use only)", name)
    return name


@contextmanager
def _quietly() -> Iterator[None]:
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
    cause = " ".join(str(error).split())
    if "trust_remote_code" in cause:
        return "it needs code from its own repository. If you trust that code, pass --trust-remote-code."
    if Path(name).is_dir() or not isinstance(error, OSError):
        return cause[:300]
    return (
        f"{cause[:200].rstrip('. ')}. Check the name, the revision and your connection; set HF_TOKEN for a private "
        "model; or download it elsewhere and pass its folder."
    )

"""The editors that ship with retone: for each base model, one LoRA adapter in PEFT's format."""

from __future__ import annotations

import json
from pathlib import Path

ADAPTER_CONFIG, ADAPTER_WEIGHTS = "adapter_config.json", "adapter_model.safetensors"
PEFT_PREFIX = "base_model.model."  # before the name of each weight

_FOLDER = Path(__file__).parent.parent / "editors"


def editor_folder(model: str) -> Path:
    return _FOLDER / model.replace("/", "--")


def has_editor(model: str) -> bool:
    return any(folder == editor_folder(model) for folder in _FOLDER.iterdir())


def pinned_revision(model: str) -> str | None:
    """The commit of a base model that its editor was fitted on. On other weights, the adapter would be wrong."""
    if not has_editor(model):
        return None
    revision: str = json.loads((editor_folder(model) / ADAPTER_CONFIG).read_bytes())["revision"]
    return revision

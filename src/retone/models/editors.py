"""The editors that ship with retone. Each is a folder, with a LoRA adapter in PEFT's format and its calibration."""

from __future__ import annotations

import hashlib
import json
from functools import cache
from pathlib import Path

from safetensors import safe_open

ADAPTER_CONFIG, ADAPTER_WEIGHTS = "adapter_config.json", "adapter_model.safetensors"
BASE_CHECKSUM = "base.sha256"
PEFT_PREFIX = "base_model.model."  # before the name of each weight

_FOLDER = Path(__file__).parent.parent / "editors"
_SAMPLED_WEIGHT = "model.layers.1.self_attn.v_proj.weight"  # small, and changed by almost any fine-tuning


def folder_for(hub_name: str) -> Path:
    return _FOLDER / hub_name.replace("/", "--")


def find_editor(model: str) -> Path | None:
    """The folder of the editor for a base model, which is given by its hub name or as a local copy."""
    folders = list(_FOLDER.iterdir())
    if folder_for(model) in folders:
        return folder_for(model)
    checksum = base_checksum(Path(model).expanduser())
    return next((folder for folder in folders if fitted_on(folder) == checksum), None)


def base_model(checksum: str) -> str | None:
    """The hub name of the base model with this checksum, if an editor ships for it."""
    own = (folder for folder in _FOLDER.iterdir() if fitted_on(folder) == checksum)
    return next((json.loads((folder / ADAPTER_CONFIG).read_bytes())["base_model_name_or_path"] for folder in own), None)


def fitted_on(editor: Path) -> str:
    """The checksum of an editor's base model."""
    return (editor / BASE_CHECKSUM).read_text().strip()


def base_checksum(folder: Path) -> str | None:
    """Tells one model from another by one of its weights, since to read them all would take many seconds."""
    checksums = (_checksum(file, file.stat().st_mtime_ns) for file in sorted(folder.glob("model*.safetensors")))
    return next(filter(None, checksums), None)


@cache
def _checksum(file: Path, _modified: int) -> str | None:
    with safe_open(file, "pt") as weights:
        if _SAMPLED_WEIGHT not in weights.keys():  # noqa: SIM118
            return None
        return hashlib.sha256(weights.get_tensor(_SAMPLED_WEIGHT).float().numpy().tobytes()).hexdigest()


def pinned_revision(hub_name: str) -> str | None:
    """The commit of a base model that its editor was fitted on. On other weights, the adapter would be wrong."""
    if folder_for(hub_name) not in _FOLDER.iterdir():
        return None
    revision: str = json.loads((folder_for(hub_name) / ADAPTER_CONFIG).read_bytes())["revision"]
    return revision

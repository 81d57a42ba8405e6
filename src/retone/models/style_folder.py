"""A style folder: a plain transformers classifier, with `retone.json` beside it for what else the presets want.

The file holds data only. It never names code to import or a path to open, so a stranger's folder is safe to read.
"""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from retone.errors import ModelError
from retone.models.locating import locate, model_file
from retone.settings.presets import built_in_models
from retone.settings.styles import Pairs, first_that_fit

FORMAT_VERSION = 1
MANIFEST = "retone.json"
MUCOLA_FOLDER = "mucola"


@dataclass(frozen=True)
class StyleFolder:
    """What `retone train` stores beside the classifier."""

    path: Path
    language: str = "en"
    cues: dict[str, str] = field(default_factory=dict)  # by label: a typical sentence for the masked LM to read first
    mucola_lm: str | None = None  # the causal LM whose tokenizer and input embeddings `mucola` reads
    training: dict[str, Any] = field(default_factory=dict)  # how the folder was made; for people to read
    examples: dict[str, Pairs] = field(default_factory=dict)  # by label: texts, each with its rewrite toward it

    @property
    def mucola(self) -> Path | None:
        """The folder of the classifier over the causal LM's embeddings, if one was fitted."""
        return self.path / MUCOLA_FOLDER if self.mucola_lm else None

    def write(self) -> None:
        manifest = {
            "format_version": FORMAT_VERSION,
            "language": self.language,
            "cues": self.cues,
            "examples": self.examples,
            "mucola_lm": self.mucola_lm,
            "training": self.training,
        }
        (self.path / MANIFEST).write_text(json.dumps(manifest, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


def read_style_folder(name: str | Path, revision: str | None = None) -> StyleFolder | None:
    """The extras of a style from `retone train`, in a folder or on the hub. None for any other model."""
    if str(name) in built_in_models():
        return None
    path = Path(name).expanduser()
    file = path / MANIFEST if path.is_dir() else model_file(locate(str(name), revision), MANIFEST, revision)
    if file is None or not file.is_file():
        return None
    manifest = _read_manifest(file)
    for name, kind in {"language": str, "cues": dict, "mucola_lm": str, "training": dict, "examples": dict}.items():
        if not isinstance(manifest.get(name), kind | None):
            raise ModelError(f"{file}: '{name}' must be {'text' if kind is str else 'an object'}.")
    folder = StyleFolder(
        file.parent,
        language=manifest.get("language") or "en",
        cues=manifest.get("cues") or {},
        mucola_lm=manifest.get("mucola_lm"),
        training=manifest.get("training") or {},
        examples={label: _pairs(file, pairs) for label, pairs in (manifest.get("examples") or {}).items()},
    )
    if not all(isinstance(cue, str) for cue in folder.cues.values()):
        raise ModelError(f"{file}: every cue must be text.")
    return folder


def _pairs(file: Path, stored: Any) -> Pairs:
    def is_pair(pair: Any) -> bool:
        return isinstance(pair, list) and [*map(type, pair)] == [str, str]

    if not isinstance(stored, list) or not all(map(is_pair, stored)):
        raise ModelError(f"{file}: every example must be a list of two texts.")
    return first_that_fit([(text, rewrite) for text, rewrite in stored])


def _read_manifest(file: Path) -> dict[str, Any]:
    try:
        manifest = json.loads(file.read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise ModelError(f"Cannot read {file}: {error}") from error
    if not isinstance(manifest, dict) or not isinstance(manifest.get("format_version"), int):
        raise ModelError(f"{file} has no format_version, so `retone train` did not write it.")
    if manifest["format_version"] > FORMAT_VERSION:
        raise ModelError(
            f"{file} has format version {manifest['format_version']}, and this retone reads up to {FORMAT_VERSION}. "
            "Upgrade retone, or train the style again."
        )
    return manifest

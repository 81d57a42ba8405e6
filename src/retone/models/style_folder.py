"""A style folder: a plain transformers classifier, with `retone.json` beside it for what else the presets want.

The file holds data only. It never names code to import or a path to open, so a stranger's folder is safe to read.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError, field_validator

from retone.errors import ModelError
from retone.models.calibration import CALIBRATION
from retone.models.editors import ADAPTER_CONFIG, ADAPTER_WEIGHTS, BASE_CHECKSUM, base_model, find_editor, fitted_on
from retone.models.locating import locate, model_file
from retone.settings.presets import built_in_models
from retone.settings.styles import Habits, Pairs, first_that_fit

FORMAT_VERSION = 1
MANIFEST = "retone.json"
MUCOLA_FOLDER, EDITOR_FOLDER = "mucola", "editor"
EDITOR_FILES = (ADAPTER_CONFIG, ADAPTER_WEIGHTS, BASE_CHECKSUM, CALIBRATION)


class _Version(BaseModel):
    format_version: int


class StyleFolder(BaseModel, frozen=True):
    """What `retone train` stores beside the classifier."""

    path: Path = Field(default=Path(), exclude=True)
    format_version: int = FORMAT_VERSION
    language: str = "en"
    cues: dict[str, str] = {}  # by label: a typical sentence for the masked LM to read first
    examples: dict[str, Pairs] = {}  # by label: texts, each with its rewrite toward it
    fitted_label: str | None = None  # the label that the folder's own editor writes, if it has one
    terms: tuple[tuple[str, str, Literal["NOUN", "VERB"] | None], ...] = ()  # which that label's pairs always replace
    habits: Habits = Habits()  # and what else they always do
    mucola_lm: str | None = None  # the causal LM whose tokenizer and input embeddings `mucola` reads
    training: dict[str, Any] = {}  # how the folder was made, for people to read

    @field_validator("examples")
    @classmethod
    def _only_those_that_fit(cls, examples: dict[str, Pairs]) -> dict[str, Pairs]:
        return {label: first_that_fit(pairs) for label, pairs in examples.items()}

    @property
    def mucola(self) -> Path | None:
        """The folder of the classifier over the causal LM's embeddings, if one was fitted."""
        return self.path / MUCOLA_FOLDER if self.mucola_lm else None

    def editor_for(self, model: str) -> tuple[Path, str]:
        """The folder of its own editor, and the base model to run it on: `model`, unless it was fitted on another."""
        folder, shipped = self.path / EDITOR_FOLDER, find_editor(model)
        if missing := next((name for name in EDITOR_FILES if not (folder / name).is_file()), None):
            raise ModelError(f"{folder} has no {missing}. Copy the whole style folder, or train the style again.")
        base = model if shipped and fitted_on(shipped) == fitted_on(folder) else base_model(fitted_on(folder))
        if base is None:
            raise ModelError(
                f"The editor in {folder} was fitted on a model that this retone does not know. "
                "Train the style again, or pass --preset words to use its classifier alone."
            )
        return folder, base

    def write(self) -> None:
        (self.path / MANIFEST).write_text(self.model_dump_json(indent=2) + "\n", encoding="utf-8")


def read_style_folder(name: str | Path, revision: str | None = None) -> StyleFolder | None:
    """The extras of a style from `retone train`, in a folder or on the hub. None for any other model."""
    if str(name) in built_in_models():
        return None
    path = Path(name).expanduser()
    file = path / MANIFEST if path.is_dir() else model_file(locate(str(name), revision), MANIFEST, revision)
    if file is None or not file.is_file():
        return None
    try:
        stored = file.read_bytes()
        if (version := _Version.model_validate_json(stored).format_version) > FORMAT_VERSION:
            raise ModelError(
                f"{file} has format version {version}, and this retone reads up to {FORMAT_VERSION}. "
                "Upgrade retone, or train the style again."
            )
        folder = StyleFolder.model_validate_json(stored).model_copy(update={"path": file.parent})
        for part in EDITOR_FILES if folder.fitted_label and not path.is_dir() else ():
            model_file(str(name), f"{EDITOR_FOLDER}/{part}", revision)  # downloads it
        return folder
    except OSError as error:
        raise ModelError(f"Cannot read {file}: {error.strerror}.") from error
    except ValidationError as error:
        fault = error.errors()[0]
        raise ModelError(
            f"Cannot read {file}: {'.'.join(map(str, fault['loc'])) or 'its text'}: {fault['msg']}."
        ) from None

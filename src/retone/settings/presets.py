"""Reading settings: a preset, then the language's models, then the user's config."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from retone.errors import FileError, UsageError
from retone.settings.request import Task
from retone.settings.schema import Settings

PRESETS = Path(__file__).parent.parent / "presets"

Config = str | Path | Mapping[str, Any]


def preset_names(folder: Path = PRESETS) -> list[str]:
    return sorted(path.stem for path in folder.glob("*.toml"))


def load_settings(
    preset: str | Path = "default",
    config: Config | None = None,
    *,
    language: str = "en",
    default_style: bool = False,
    task: Task = "transfer",
) -> Settings:
    """`preset` is a name or a file. Each layer's tables `default_style` and `generate` apply only in that case."""
    layers: list[Mapping[str, Any]] = [read_preset(preset)]
    if language in preset_names(PRESETS / "languages"):
        layers.append(read_toml(PRESETS / "languages" / f"{language}.toml"))
    if config is not None:
        layers.append(config if isinstance(config, Mapping) else read_toml(Path(config)))
    values: dict[str, Any] = {}
    for layer in layers:
        values = merged(values, layer)
        for case, applies in {"default_style": default_style, "generate": task == "generate"}.items():
            changes = values.pop(case, {})
            if not isinstance(changes, Mapping):
                raise UsageError(f"The setting {case!r} must be a table.")
            values = merged(values, changes) if applies else values
    return Settings.of(**values)


def read_preset(preset: str | Path, folder: Path = PRESETS) -> dict[str, Any]:
    """A preset's values. It may start from a built-in one, by `extends = "name"`."""
    built_in = str(preset) in preset_names(folder)
    if not built_in and Path(preset).suffix != ".toml":
        raise UsageError(
            f"Unknown preset {str(preset)!r}. Choose from {', '.join(preset_names(folder))}, or a .toml file."
        )
    values = read_toml(folder / f"{preset}.toml" if built_in else Path(preset))
    parent = values.pop("extends", None)
    if parent is not None and parent not in preset_names(folder):
        raise UsageError(f"{preset} extends {parent!r}, which is not one of {', '.join(preset_names(folder))}.")
    return values if parent is None else merged(read_preset(parent, folder), values)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise FileError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise FileError(f"{path} is not valid TOML in UTF-8: {error}.") from error


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        result[key] = merged(base[key], value) if nested else value
    return result

"""Reading settings: a built-in preset, the language's models, then the user's own preset and config."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from retone.errors import FileError, UsageError
from retone.settings.gone import CASES, dotted, is_gone
from retone.settings.request import Task
from retone.settings.schema import WORDS, Models, Settings
from retone.settings.styles import DEFAULT_STYLE

PRESETS = Path(__file__).parent.parent / "presets"

Layer = Mapping[str, Any]
Config = str | Path | Layer


def preset_names(folder: Path = PRESETS) -> list[str]:
    return sorted(path.stem for path in folder.glob("*.toml"))


def load_settings(
    preset: str | Path = "default",
    config: Config | None = None,
    *,
    language: str = "en",
    default_style: bool = False,
    task: Task = "transfer",
    gpu: bool = False,
    drafters: str | Path | Sequence[str | Path] | None = None,
    drafter_model: str | None = None,
) -> Settings:
    """`preset` is a name or a file. A layer's tables `default_style`, `gpu` and `generate` apply only in that case."""
    cases = dict(zip(CASES, (default_style, gpu, task == "generate"), strict=True))
    built_in, own = _preset_layers(preset)
    if config is not None:
        own.append(config if isinstance(config, Mapping) else read_toml(Path(config)))
    if drafters is not None:
        own.append({"drafters": [*map(str, [drafters] if isinstance(drafters, str | Path) else drafters)]})
    if drafter_model is not None:
        own.append({"remote": {"model": drafter_model}})
    if gone := [key for layer in own for key in dotted(layer) if is_gone(key)]:
        raise UsageError(
            f"Unknown setting {', '.join(map(repr, gone))}. "
            "If it was in an earlier release, CHANGELOG.md says what replaces it."
        )
    values = _folded(built_in, cases)
    if language in preset_names(PRESETS / "languages"):
        values = merged(values, read_toml(PRESETS / "languages" / f"{language}.toml"))
    settings = Settings.of(**merged(values, _folded(own, cases)))
    _check_search_runs(settings, _folded(own, cases | {"generate": False}))
    return settings


def _check_search_runs(settings: Settings, own: Layer) -> None:
    """Refuse a setting of the word search if the preset's language model drafts first, since it would do little."""
    tuned = [key for key in dotted(own) if key.startswith(("search.", "sampler.", "units", "models.masked"))]
    if tuned and "drafters" not in own and settings.drafters[0] != WORDS:
        raise UsageError(
            f"{tuned[0]} is a setting of the word search, but {settings.drafters[0]} drafts first. "
            "Add --preset words, or name the drafters. See CHANGELOG.md."
        )


@cache
def built_in_models() -> frozenset[str]:
    """The hub models that the schema and the presets name."""
    tables = [read_toml(path).get("models", {}) for path in PRESETS.rglob("*.toml")]
    return frozenset({DEFAULT_STYLE, *(name for table in (Models().model_dump(), *tables) for name in table.values())})


def _preset_layers(preset: str | Path) -> tuple[list[Layer], list[Layer]]:
    """The built-in layers, oldest first, and the user's own. A preset starts from a built-in one by `extends`."""
    names = preset_names()
    if str(preset) not in names and Path(preset).suffix != ".toml":
        raise UsageError(f"Unknown preset {str(preset)!r}. Choose from {', '.join(names)}, or a .toml file.")
    values = read_toml(PRESETS / f"{preset}.toml" if str(preset) in names else Path(preset))
    parent = values.pop("extends", None)
    if parent is not None and parent not in names:
        raise UsageError(f"{preset} extends {parent!r}, which is not one of {', '.join(names)}.")
    older = [] if parent is None else _preset_layers(parent)[0]
    return ([*older, values], []) if str(preset) in names else (older, [values])


def _folded(layers: Sequence[Layer], cases: Mapping[str, bool]) -> dict[str, Any]:
    """Merge the layers in order, each with its `cases` that apply. So a plain key overrides an older layer's case."""
    values: dict[str, Any] = {}
    for layer in layers:
        values = merged(values, {key: value for key, value in layer.items() if key not in cases})
        for case, applies in cases.items():
            if not isinstance(changes := layer.get(case, {}), Mapping):
                raise UsageError(f"The setting {case!r} must be a table.")
            values = merged(values, changes) if applies else values
    return values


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
        old = base.get(key)
        result[key] = merged(old if isinstance(old, Mapping) else {}, value) if isinstance(value, Mapping) else value
    return result

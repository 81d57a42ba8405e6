"""Reading settings: a built-in preset, the language's models, then the user's own preset and config."""

from __future__ import annotations

import logging
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from retone.errors import FileError, UsageError
from retone.settings.request import Task
from retone.settings.schema import WORDS, Models, Settings
from retone.settings.styles import DEFAULT_STYLE

PRESETS = Path(__file__).parent.parent / "presets"

# Keys of earlier releases, which still load.
RETIRED = (
    "experts.facts",
    "experts.kinship",
    "experts.fluency.skip_listed",
    "experts.fit.skip_listed",
    "search.opposites",
    "words.kin",
)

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
) -> Settings:
    """`preset` is a name or a file. A layer's tables `default_style`, `gpu` and `generate` apply only in that case."""
    cases = {"default_style": default_style, "gpu": gpu, "generate": task == "generate"}
    built_in, own = _preset_layers(preset)
    if config is not None:
        own.append(config if isinstance(config, Mapping) else read_toml(Path(config)))
    values = _folded(built_in, cases)
    if language in preset_names(PRESETS / "languages"):
        values = merged(values, read_toml(PRESETS / "languages" / f"{language}.toml"))
    chosen = _folded(own, cases)
    retired = [key for key in RETIRED if _pop(chosen, key) is not None]
    if retired and task == "transfer":  # a `Retoner` loads both tasks' settings
        logging.getLogger("retone").warning("These settings are retired, and do nothing: %s.", ", ".join(retired))
    if "drafters" not in chosen and _tunes_the_word_search(chosen):
        chosen["drafters"] = [WORDS]
    if "drafters" in chosen:
        chosen = merged({"tone": {"drafters": chosen["drafters"]}}, chosen)
    if (margin := _pop(chosen, "experts.classifier.margin")) is not None:  # only one form of the energy has it
        chosen = merged({"experts": {"classifier": {"energy": "margin", "margin": margin}}}, chosen)
    return Settings.of(**merged(values, chosen))


@cache
def built_in_models() -> frozenset[str]:
    """The hub models that retone names of its own accord."""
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
    """Each layer with the cases that apply, and then the next: so a layer's plain key beats an older one's case."""
    values: dict[str, Any] = {}
    for layer in layers:
        values = merged(values, {key: value for key, value in layer.items() if key not in cases})
        for case, applies in cases.items():
            if not isinstance(changes := layer.get(case, {}), Mapping):
                raise UsageError(f"The setting {case!r} must be a table.")
            values = merged(values, changes) if applies else values
    return values


def _tunes_the_word_search(values: Layer) -> bool:
    models = values.get("models")
    return bool(values.keys() & {"search", "sampler", "units"}) or (isinstance(models, Mapping) and "masked" in models)


def _pop(values: dict[str, Any], key: str) -> Any:
    """Take out a dotted key's value, or None."""
    name, _, rest = key.partition(".")
    if not rest:
        return values.pop(name, None)
    return _pop(values[name], rest) if isinstance(values.get(name), dict) else None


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

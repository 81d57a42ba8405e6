"""Everything that a user can set. Importing this does not import torch."""

from retone.settings.presets import load_settings, preset_names
from retone.settings.request import DEFAULT_STYLE, MAX_SAMPLES, MAX_TEXT_CHARACTERS, Options, Request, Style
from retone.settings.schema import Settings

__all__ = [
    "DEFAULT_STYLE",
    "MAX_SAMPLES",
    "MAX_TEXT_CHARACTERS",
    "Options",
    "Request",
    "Settings",
    "Style",
    "load_settings",
    "preset_names",
]

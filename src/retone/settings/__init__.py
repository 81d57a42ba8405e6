"""Everything that a user can set. Importing this does not import torch."""

from retone.settings.presets import load_settings, preset_names
from retone.settings.request import MAX_SAMPLES, MAX_TEXT_CHARACTERS, Options, Request
from retone.settings.schema import Settings
from retone.settings.styles import DEFAULT_STYLE, Style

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

"""Recognising a key that today's settings lack: one of an earlier release, or a misspelt one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from retone.settings.base import Schema
from retone.settings.schema import Settings

CASES = ("default_style", "gpu", "generate")  # tables that may hold any key, and apply only in that case


def dotted(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables as one, whose keys are like `sampler.steps`."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= dotted(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return flat


def is_gone(key: str) -> bool:
    """Whether the schema lacks this dotted key of a preset or config, or lacks a table that it is in."""
    first, *rest = key.split(".")
    table: Any = Settings()
    for name in rest if first in (*CASES, "extends") else (first, *rest):
        if not isinstance(table, Schema):  # users choose the keys of such a table, as in `experts.custom`
            return False
        if name not in type(table).model_fields:
            return True
        table = getattr(table, name)
    return False
